"""The `pages` section of the settings."""

from pydantic import Field

from lstmcore.config.base import Section


class PageSettings(Section):
    """Whole pages: aligning plain text with their lines, and scoring them."""

    hyphen: str | None = Field(
        None,
        max_length=1,
        description="Ends a line that divides a word; '' if none does. Unset: the text's own.",
    )
    realign: bool = Field(
        True, description="Fine-tune briefly on the aligned lines, and then align again."
    )
    scored: int = Field(
        12, ge=0, description="Score at most so many whole validation pages, and test pages."
    )
