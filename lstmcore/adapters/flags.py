"""Tesseract's command-line syntax, parsed into a dataclass of flags."""

import difflib
import math
import sys
from collections import deque
from collections.abc import Sequence
from dataclasses import Field, field, fields
from typing import Any

from lstmcore.errors import LstmcoreError

BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}

LEGACY_FLAGS = frozenset(
    {
        *("debug_level", "load_images", "configfile", "output_trainer", "test_ch"),
        *("clusterconfig_min_samples_fraction", "clusterconfig_max_illegal"),
        *("clusterconfig_independence", "clusterconfig_confidence"),
        *("D", "F", "X", "U", "O", "fonts_dir", "fontconfig_tmpdir"),
    }
)
"""Flags of the legacy engine's tools, which Tesseract's LSTM programs accept as well."""


def flag(default: Any, description: str) -> Any:
    """Declare a flag by its default, or by its type if it is None unless given."""
    kind, value = (default, None) if isinstance(default, type) else (type(default), default)
    return field(default=value, metadata={"type": kind, "description": description})


def parse[Flags](program: str, kind: type[Flags], arguments: Sequence[str]) -> Flags | None:
    """Read `--flag value`, `--flag=value` and bare booleans, with one dash or two.

    Returns None after answering `--help` or `--version`.
    """
    declared = {item.name: item for item in fields(kind)}  # type: ignore[arg-type]
    if not arguments or {"-h", "-help", "--help"} & set(arguments):
        print(_usage(program, list(declared.values())))
        return None
    if arguments[0] in ("-v", "--version"):
        from importlib.metadata import version  # Slow to import.

        print(f"lstmcore {version('lstmcore')}")
        return None
    values = {}
    pending = deque(arguments)
    while pending:
        argument = pending.popleft()
        name, equals, text = argument.lstrip("-").partition("=")
        if not argument.startswith("-") or name not in declared.keys() | LEGACY_FLAGS:
            raise _unknown(program, argument, list(declared))
        expected = declared[name].metadata["type"] if name in declared else str
        if not equals:
            text = _next_value(name, expected, pending)
        if name in declared:
            values[name] = _convert(name, expected, text)
        else:
            say_unused(name, "it belongs to the legacy engine's tools")
    return kind(**values)


def require(flags: object, *names: str) -> None:
    """Insist on flags that have no usable default."""
    for name in names:
        if not getattr(flags, name):
            raise LstmcoreError(f"--{name} is missing. Give it, or see --help.")


def say_unused(name: str, why: str) -> None:
    """Tell that a flag was given which has nothing to act on."""
    say(f"--{name} has no meaning here: {why}.")


def say(line: str) -> None:
    """Print a line as Tesseract does: on stderr and with no prefix, since scripts parse it."""
    print(line, file=sys.stderr, flush=True)


def _next_value(name: str, expected: type, pending: deque[str]) -> str:
    if expected is bool:
        return pending.popleft() if pending and pending[0] in BOOLEANS else "true"
    if not pending:
        raise LstmcoreError(f"--{name} is not followed by a value. Give it {KINDS[expected]}.")
    return pending.popleft()


def _convert(name: str, expected: type, text: str) -> Any:
    try:
        value = BOOLEANS[text] if expected is bool else expected(text)
    except KeyError, ValueError:
        value = math.nan
    if isinstance(value, float) and not math.isfinite(value):
        raise LstmcoreError(f"--{name} takes {KINDS[expected]}, but was given {text!r}.")
    return value


def _unknown(program: str, argument: str, names: list[str]) -> LstmcoreError:
    nearest = difflib.get_close_matches(argument.lstrip("-").partition("=")[0], names, n=1)
    remedy = f"Did you mean --{nearest[0]}?" if nearest else "--help lists the flags."
    return LstmcoreError(f"{argument} is not a flag of {program}. {remedy}")


def _usage(program: str, declared: list[Field[Any]]) -> str:
    lines = [f"Usage: lstmcore {program} [--flag value | --flag=value]...", ""]
    for item in declared:
        default = "" if item.default in ("", None) else f"; default {str(item.default).lower()}"
        lines.append(f"  --{item.name} ({KINDS[item.metadata['type']]}{default})")
        lines.append(f"      {item.metadata['description']}")
    return "\n".join(lines)
