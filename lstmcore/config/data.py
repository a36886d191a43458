"""The `data` section of the settings."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator

from lstmcore.config.base import Section


class DataSettings(Section):
    """How lines are read, checked and split."""

    validation_share: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="Share of ground_truth to hold out. Unset: 0.2 of few lines, 0.08 of many.",
    )
    split_by: Literal["line", "text", "page", "folder"] = Field(
        "line", description="What stays together in the split: line, text, page or folder."
    )
    max_rejected_share: float = Field(
        0.1, ge=0, le=1, description="Stop if more than this share of the lines is unusable."
    )
    keep_overlap: bool = Field(
        False, description="Train on images that are also validation or test lines."
    )
    keep_copies: bool = Field(False, description="Use a line as often as it is given, not once.")
    text_column: str | None = Field(
        None, description="The heading or number of the column that holds a table's text."
    )
    replace: dict[str, str] = Field(
        {}, description="Replacements in all transcriptions, as in {'’': \"'\", 'ﬁ': fi}."
    )
    exclude_names: list[str] = Field(
        [], description="Leave out these lines, files or folders. * and ? are wildcards."
    )
    exclude_texts: list[str] = Field(
        [], description="Leave out lines whose text contains one of these, such as '~~~'."
    )
    exclude_patterns: list[str] = Field(
        [], description="Leave out lines in whose text one of these regular expressions is found."
    )
    corrections: Path | None = Field(
        None,
        description="A table of lines to correct or exclude. Unset: the run's corrections.tsv.",
    )
    cut: Literal["polygon", "box"] = Field(
        "polygon", description="Cut lines out of pages by polygon, or by the box around it."
    )
    invert: bool = Field(
        True, description="Train for Tesseract's turning light text round; off learns it as given."
    )
    vertical: bool | None = Field(
        None,
        description="Turn tall lines to the left. Unset: if start_model has _vert in its name.",
    )
    cache_mb: int = Field(400, ge=0, description="Megabytes of decoded images kept in memory.")

    @field_validator("replace", mode="before")
    @classmethod
    def _empty_means_delete(cls, rules: object) -> object:
        if not isinstance(rules, dict):
            return rules
        return {old: "" if new is None else new for old, new in rules.items()}

    @field_validator("replace", "exclude_names", "exclude_texts", "exclude_patterns")
    @classmethod
    def _none_is_empty(cls, rules: Collection[str]) -> Collection[str]:
        if "" in rules:
            raise ValueError("an empty text would match everywhere")
        return rules

    @field_validator("exclude_patterns")
    @classmethod
    def _compile(cls, patterns: list[str]) -> list[str]:
        for pattern in patterns:
            try:
                re.compile(pattern)
            except (re.error, OverflowError, RecursionError) as error:
                raise ValueError(
                    f"{pattern!r} is no regular expression ({error}). "
                    "For plain text, use data.exclude_texts"
                ) from error
        return patterns

    def for_model(self, start_model: str | None) -> DataSettings:
        """Return these settings with `vertical` decided."""
        if self.vertical is not None:
            return self
        return self.model_copy(update={"vertical": "_vert" in Path(start_model or "").name})
