"""The error that users see."""


class LstmcoreError(Exception):
    """A fault the user can mend. The message names the file, the cause and the remedy."""


class InputError(LstmcoreError):
    """An error in one file or line, with its parts kept apart for those who list many."""

    def __init__(self, where: object, cause: str, remedy: str) -> None:
        """`cause` is a clause and `remedy` a sentence. The caller may fill an empty `where`."""
        super().__init__(where, cause, remedy)
        self.where, self.cause, self.remedy = str(where), cause, remedy

    def __str__(self) -> str:
        message = f"{self.cause}. {self.remedy}"
        return f"{self.where}: {message}" if self.where else message
