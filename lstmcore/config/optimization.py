"""The options of the compiler: Kaldi's NnetOptimizeOptions, with its names and defaults.

This is a plain dataclass, so that recognition can use it without importing pydantic.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar

INT32_MIN = -(2**31)
INT32_MAX = 2**31 - 1


def _option(default: Any, description: str) -> Any:
    return field(default=default, metadata={"description": description})


@dataclass(frozen=True)
class OptimizeOptions:
    """Which passes rewrite the plan. Equality and hashing cover all twenty fields."""

    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}

    optimize: bool = _option(True, "False runs the naive plan; the window and looping still apply.")
    consolidate_model_update: bool = _option(
        True, "Sum a recurrent weight gradient in one product, not one per step."
    )
    propagate_in_place: bool = _option(True, "Let activations and gates overwrite their inputs.")
    backprop_in_place: bool = _option(True, "Let derivatives overwrite what they are made from.")
    optimize_row_ops: bool = _option(True, "Turn a gather of consecutive rows into a block add.")
    split_row_ops: bool = _option(True, "Split a gather from two sources into two gathers.")
    extend_matrices: bool = _option(True, "Grow a buffer by a step where that lets a copy merge.")
    convert_addition: bool = _option(True, "Let the first sum into a zeroed buffer overwrite it.")
    remove_assignments: bool = _option(True, "Give a copy's two sides one storage and drop it.")
    allow_left_merge: bool = _option(True, "A merge may make the result a view of the source.")
    allow_right_merge: bool = _option(True, "A merge may make the source a view of the result.")
    initialize_undefined: bool = _option(True, "Do not zero what is overwritten before it is read.")
    move_sizing_commands: bool = _option(True, "Hold a buffer only from its first to its last use.")
    allocate_from_other: bool = _option(True, "Reuse the memory of buffers that are dead.")
    min_deriv_time: int = _option(INT32_MIN, "Derivatives before this frame count as zero.")
    max_deriv_time: int = _option(INT32_MAX, "Derivatives after this frame count as zero.")
    max_deriv_time_relative: int = _option(
        INT32_MAX, "If set, replaces max_deriv_time by the last padded frame plus this value."
    )
    snip_row_ops: bool = _option(True, "Trim the rows without a source from a gather's ends.")
    memory_compression_level: int = _option(
        1, "1 keeps no full-size map for the backward pass; 2 also keeps gates as int16 (lossy)."
    )
    optimize_looped_computation: bool = _option(
        False, "Recognise the front end in column tiles, in memory that the width does not change."
    )

    def __post_init__(self) -> None:
        for name in ("min_deriv_time", "max_deriv_time", "max_deriv_time_relative"):
            if not INT32_MIN <= getattr(self, name) <= INT32_MAX:
                raise ValueError(f"{name} must fit into 32 bits")
        if self.memory_compression_level < 0:
            raise ValueError("memory_compression_level cannot be negative")
        relative = self.max_deriv_time_relative != INT32_MAX
        if not relative and self.max_deriv_time < max(self.min_deriv_time, 0):
            raise ValueError("min_deriv_time and max_deriv_time leave no frame to learn from")


DEFAULT = OptimizeOptions()
LOOPED = OptimizeOptions(optimize_looped_computation=True)
