"""Settings of the step that groups lines into minibatches."""

from typing import Literal, Self

from pydantic import ConfigDict, Field, field_validator

from lstmcore.config.base import Section
from lstmcore.config.size_rules import parse_size_rules

USUAL_RULE = "1:32"
# From this many lines on, a run has steps to spare, and the larger minibatch costs no accuracy.
LONG_RUN_LINES = 50_000
LONG_RUN_RULE = "1:64"
# Below this many, it needs its steps.
SHORT_RUN_LINES = 30_000
SHORT_RUN_RULE = "1:16"


class MergeSettings(Section):
    """How training lines are grouped into minibatches."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    minibatch_size: str | None = Field(
        default=None,
        description="Lines per minibatch, as Kaldi's rules such as 1:16; unset suits the length",
    )
    order: Literal["shuffled", "sequential", "round_robin"] = Field(
        default="shuffled",
        description="Lines are shuffled, read source after source, or one from each source in turn",
    )
    ladder_step: float = Field(
        default=0.2, ge=0, description="Relative range of the widths that may share a minibatch"
    )
    lines_per_task: int = Field(
        default=4, ge=1, le=64, description="Lines of a minibatch that one core takes at a time"
    )
    short_lines_first: int = Field(
        default=4000,
        ge=0,
        description="From scratch, this many lines of the first epoch run from short to long",
    )

    opening_lines: int = Field(
        default=1000,
        ge=0,
        description="From scratch, this many short lines come first, in minibatches of 4",
    )

    @field_validator("minibatch_size")
    @classmethod
    def _rules_parse(cls, text: str | None) -> str | None:
        if text is not None:
            parse_size_rules(text)
        return text

    @property
    def largest_minibatch(self) -> int:
        rules = parse_size_rules(self.minibatch_size or USUAL_RULE).rules
        return max(sizes.largest for _, sizes in rules)

    def for_length(self, lines: int, quick: bool) -> Self:
        """Choose the minibatch, if it is unset, for one job that trains on so many lines."""
        if self.minibatch_size:
            return self
        rule = USUAL_RULE if lines < LONG_RUN_LINES else LONG_RUN_RULE
        rule = SHORT_RUN_RULE if quick or (lines < SHORT_RUN_LINES) else rule
        return self.model_copy(update={"minibatch_size": rule})
