"""Settings for learning from lines without text."""

from pydantic import Field

from lstmcore.config.base import Section


class TeachingSettings(Section):
    """Further stages in which the model learns from its own drafts of the untranscribed lines."""

    rounds: int = Field(4, ge=1, le=20, description="Times that the lines are drafted anew")
    kept_share: float = Field(
        0.7, gt=0, le=1, description="Share of the drafts that is trained on, the surest first"
    )
