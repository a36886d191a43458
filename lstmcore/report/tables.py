"""Tab-separated tables in which text stays text when a spreadsheet opens them."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from lstmcore.files import write_atomically

FORMULA_STARTS = ("=", "+", "-", "@")


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write UTF-8 TSV. Text that a spreadsheet would evaluate gets a leading apostrophe."""
    buffer = io.StringIO()
    # Quoted, a text is not cut at its commas or semicolons into cells that could be formulas.
    writer = csv.writer(buffer, delimiter="\t", lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_cell(value) for value in row] for row in (header, *rows))
    write_atomically(path, buffer.getvalue())


def _cell(value: object) -> object:
    if value is None or isinstance(value, int | float):
        return value
    text = str(value)
    return "'" + text if text.lstrip().startswith(FORMULA_STARTS) else text
