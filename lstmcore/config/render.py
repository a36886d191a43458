"""The `render` section of the settings."""

from pathlib import Path

from pydantic import Field

from lstmcore.config.base import Section

MAX_LINES = 1_000_000


class RenderSettings(Section):
    """Lines made from fonts and text, to train on alone or beside scans."""

    text: list[Path] = Field([], description="UTF-8 text files to render.")
    patterns: list[str] = Field(
        [], description="Patterns of random text, such as '#{5},#{3} m³'; # is any digit."
    )
    fonts: list[Path] = Field([], description="TrueType or OpenType files. Unset: DejaVu Sans.")
    lines: int | None = Field(
        None,
        ge=1,
        le=MAX_LINES,
        description="How many images. Unset: each line of text once per font, 1000 per pattern.",
    )
    max_characters: int = Field(
        60, ge=1, le=500, description="Longer lines of text are wrapped to this length."
    )
    shuffled_share: float = Field(
        0.0,
        ge=0,
        le=1,
        description="Share of the lines of text that are made of random words of it.",
    )
    size: int = Field(40, ge=12, le=200, description="Font size in pixels; each line varies it.")
    degradation: float = Field(
        1.0, ge=0, le=2, description="Blur, noise and the like: 0 is clean, 1 a scan, 2 a poor one."
    )

    @property
    def wanted(self) -> bool:
        """Whether there is anything to render."""
        return bool(self.text or self.patterns)
