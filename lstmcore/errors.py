"""The error that users see."""


class LstmcoreError(Exception):
    """A fault the user can mend. The message names the file, the cause and the remedy."""
