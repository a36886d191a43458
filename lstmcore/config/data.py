"""The `data` section of the settings."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from lstmcore.config.base import Section


class DataSettings(Section):
    """How lines are read, checked and split."""

    validation_share: float = Field(
        0.08, gt=0, lt=1, description="Share of ground_truth that chooses the model."
    )
    split_by: Literal["line", "page", "folder"] = Field(
        "line", description="What stays together in the split: line, page or folder."
    )
    max_rejected_share: float = Field(
        0.1, ge=0, le=1, description="Stop if more than this share of the lines is unusable."
    )
    keep_overlap: bool = Field(
        False, description="Train on images that are also validation or test lines."
    )
    cut: Literal["polygon", "box"] = Field(
        "polygon", description="Cut PAGE and ALTO lines by polygon, or by the box around it."
    )
    invert: bool = Field(
        True, description="Train for Tesseract's turning light text round; off learns it as given."
    )
    vertical: bool | None = Field(
        None,
        description="Turn tall lines to the left. Unset: if start_model has _vert in its name.",
    )
    cache_mb: int = Field(400, ge=0, description="Megabytes of decoded images kept in memory.")

    def for_model(self, start_model: str | None) -> "DataSettings":
        """Return these settings with `vertical` decided."""
        if self.vertical is not None:
            return self
        return self.model_copy(update={"vertical": "_vert" in Path(start_model or "").name})
