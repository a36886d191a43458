"""Settings of the steps after training: export, evaluation and report."""

from typing import Literal

from pydantic import Field

from lstmcore.config.base import Section


class ExportSettings(Section):
    """What goes into the delivered files, and how much the report shows."""

    dictionaries: Literal["auto", "keep", "drop"] = Field(
        "auto",
        description="Dictionaries: auto keeps them unless they hurt on validation lines; "
        "keep; drop.",
    )
    keep_start_if_better: bool = Field(
        True,
        description="Deliver the start weights unless fine-tuning clearly beats them.",
    )
    worst_lines: int = Field(
        20, ge=0, le=1000, description="How many of the worst held-out lines the report shows."
    )
    suspect_lines: int = Field(
        50,
        ge=0,
        le=1000,
        description="How many probably wrong transcriptions the report shows at most.",
    )
