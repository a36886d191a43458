"""`lstmcore inspect`: describe a model, a checkpoint or a corpus."""

import json
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from lstmcore.cli.output import print_result

_WIDTH = 100
_ITEMS_SHOWN = 200


@click.command("inspect")
@click.argument("file")
@click.option(
    "--starter",
    type=click.Path(path_type=Path),
    help="The .traineddata that an lstmtraining checkpoint or .lstm file was trained with.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with no list cut short.")
def command(file: str, starter: Path | None, as_json: bool) -> None:
    """Describe a .traineddata, an installed language, a checkpoint or a corpus."""
    from lstmcore.inspection import describe_file

    facts = describe_file(file, starter)
    if as_json:
        print_result(json.dumps(facts, indent=2, ensure_ascii=False))
    else:
        print_result("\n".join(_lines(facts, "")))


def _lines(facts: Mapping[str, Any], indent: str) -> Iterator[str]:
    width = max(len(_printable(name)) for name in facts) + 2
    for name, value in facts.items():
        label = indent + _printable(name).ljust(width)
        if isinstance(value, dict) and value:
            yield label.rstrip()
            yield from _lines(value, indent + "  ")
        else:
            yield textwrap.fill(
                _shown(value),
                _WIDTH,
                initial_indent=label,
                subsequent_indent=" " * len(label),
                break_long_words=False,
                break_on_hyphens=False,
            )


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    if not value:
        return "none"
    if not isinstance(value, list):
        return _printable(str(value))
    if isinstance(value[0], dict | list):
        return f"{len(value):,} (see --json)"
    more = f" and {len(value) - _ITEMS_SHOWN:,} more" * (len(value) > _ITEMS_SHOWN)
    return " ".join(map(_shown, value[:_ITEMS_SHOWN])) + more


def _printable(text: str) -> str:
    """Show invisible characters, and keep a file's control codes away from the terminal."""
    return "".join(each if each.isprintable() else f"<U+{ord(each):04X}>" for each in text)
