"""Tab-separated tables in which text stays text when a spreadsheet opens them."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from lstmcore.errors import LstmcoreError
from lstmcore.files import read_text, write_atomically

MAX_BYTES = 64 << 20

# Apostrophes before a formula count too, or reading could not tell them from the one we add.
_FORMULA = re.compile(r"'*\s*[=+@-]")


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write UTF-8 TSV. Text that a spreadsheet would evaluate gets a leading apostrophe."""
    buffer = io.StringIO()
    # Quoted, a text is not cut at its commas or semicolons into cells that could be formulas.
    writer = csv.writer(buffer, delimiter="\t", lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_cell(value) for value in row] for row in (header, *rows))
    write_atomically(path, buffer.getvalue())


def read_table(path: Path, columns: Sequence[str]) -> dict[int, list[str]]:
    """Return these columns of each row that is not empty, by its line number."""
    text = io.StringIO(read_text(path, MAX_BYTES), newline="")
    reader = csv.DictReader(text, delimiter="\t", restval="", strict=True)
    try:
        if missing := [name for name in columns if name not in (reader.fieldnames or ())]:
            raise LstmcoreError(
                f"{path}: the first row names no column {missing[0]!r}. "
                f"It needs {', '.join(columns)}, separated by tabs."
            )
        rows = [(reader.line_num, [_text(row[name]) for name in columns]) for row in reader]
    except csv.Error as error:
        raise LstmcoreError(
            f"{path}:{reader.line_num + 1}: the row cannot be read ({error}). "
            'Put its text in quotes, and double each " inside.'
        ) from error
    return {number: row for number, row in rows if any(map(str.strip, row))}


def _cell(value: object) -> object:
    if value is None or isinstance(value, int | float):
        return value
    text = str(value)
    return "'" + text if _FORMULA.match(text) else text


def _text(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
