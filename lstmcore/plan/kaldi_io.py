"""The compiler's options in Kaldi's text and binary forms."""

import re
import struct
from dataclasses import replace
from typing import Any

from lstmcore.config.optimization import DEFAULT, OptimizeOptions

BINARY_HEADER = b"\0B"
_NAME = "NnetOptimizeOptions"

# Kaldi's order. It does not store optimize_looped_computation.
_FIELDS = (
    "optimize",
    "consolidate_model_update",
    "propagate_in_place",
    "backprop_in_place",
    "optimize_row_ops",
    "split_row_ops",
    "extend_matrices",
    "convert_addition",
    "remove_assignments",
    "allow_left_merge",
    "allow_right_merge",
    "initialize_undefined",
    "move_sizing_commands",
    "allocate_from_other",
    "min_deriv_time",
    "max_deriv_time",
    "max_deriv_time_relative",
    "snip_row_ops",
    "memory_compression_level",
)
_OPTIONAL = {
    "optimize_row_ops",
    "split_row_ops",
    "extend_matrices",
    "max_deriv_time_relative",
    "snip_row_ops",
    "memory_compression_level",
}


def write_options(options: OptimizeOptions, binary: bool = False) -> bytes:
    """Return the content of a file as Kaldi writes it."""
    parts = [BINARY_HEADER * binary, _token(_NAME), b" "]
    for name in _FIELDS:
        value = getattr(options, name)
        if isinstance(value, bool):
            written = b"T" if value else b"F"
        else:
            written = struct.pack("<bi", 4, value) if binary else b"%d" % value
        parts += [_token(_camel_case(name)), b" ", written, b"" if binary else b" "]
    return b"".join([*parts, _token(f"/{_NAME}"), b" "])


def read_options(content: bytes, current: OptimizeOptions = DEFAULT) -> OptimizeOptions:
    """Read the options that a file begins with, such as a cache of Kaldi's, or raise ValueError.

    A field that the file leaves out keeps its value in `current`.
    """
    binary = content.startswith(BINARY_HEADER)
    position = len(BINARY_HEADER) * binary

    def take(pattern: bytes, what: str, needed: bool = True) -> re.Match[bytes] | None:
        nonlocal position
        found = re.compile(pattern if binary else rb"\s*" + pattern, re.S).match(content, position)
        if needed and not found:
            raise ValueError(f"expected {what} at byte {position}")
        position = found.end() if found else position
        return found

    def take_token(name: str, needed: bool = True) -> bool:
        return bool(take(_token(name) + rb"(?:\s|$)", f"<{name}>", needed))

    changes: dict[str, Any] = {}
    take_token(_NAME)
    for name in _FIELDS:
        if not take_token(_camel_case(name), needed=name not in _OPTIONAL):
            continue
        if isinstance(getattr(current, name), bool):
            found = take(b"[TF]", "T or F")
            changes[name] = bool(found and found[0].endswith(b"T"))
        elif found := take(b"\x04(....)" if binary else rb"([-+]?\d{1,10})", "an integer"):
            changes[name] = struct.unpack("<i", found[1])[0] if binary else int(found[1])
    take_token(f"/{_NAME}")
    return replace(current, **changes)


def _camel_case(name: str) -> str:
    return name.title().replace("_", "")


def _token(name: str) -> bytes:
    return f"<{name}>".encode()
