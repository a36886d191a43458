"""Reading tables of image paths and text: TSV and CSV, also as spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lstmcore.corpus.faults import Fault
from lstmcore.corpus.records import IMAGE_SUFFIXES
from lstmcore.errors import LstmcoreError

MAX_FILE_BYTES = 256 * 2**20
TEXT_HEADINGS = ("text", "transcription", "transcript", "groundtruth", "gt", "label", "words")

# An image's name that a separator follows or precedes on its row.
_IMAGE_END = "(?:" + "|".join(map(re.escape, IMAGE_SUFFIXES)) + r')"? *'
_SEPARATOR_AFTER = re.compile(_IMAGE_END + r"([\t,;|])", re.IGNORECASE)
_LAST_CELL = re.compile(_IMAGE_END + "$", re.IGNORECASE)
_QUOTED_CELL = re.compile(r'(?<![^\t\r\n]) *("(?:[^"]|"")*+") *(?![^\t\r\n])')
_ROWS_SEARCHED = 50

_Record = tuple[int, list[str]]


class Row(NamedTuple):
    """One line of the ground truth."""

    where: str
    image: str
    text: str


def find_separator(content: str) -> str | None:
    """Return what separates the cells, or None if no early row has an image and a second cell."""
    for row in content[:65536].splitlines()[:_ROWS_SEARCHED]:
        if found := _SEPARATOR_AFTER.search(row):
            return found[1]
        if _LAST_CELL.search(row) and (marks := re.findall(r"[\t,;|]", row)):
            return "\t" if "\t" in marks else marks[-1]
    return None


def read_table(path: Path, content: str) -> Iterator[Row | Fault]:
    """Yield the rows. Above the first that names an image there may be titles and headings."""
    separator = find_separator(content)
    quoted = separator != "\t" or _has_quoted_cells(content)
    records = list(_records(path, content, separator, quoted)) if separator else []
    first = next((at for at, (_, cells) in enumerate(records) if any(map(_is_image, cells))), None)
    if first is None:
        raise LstmcoreError(
            f"{path}: no row has both an image's name and a text. Write the name with its suffix, "
            "then a tab, comma or semicolon, then the text."
        )
    above, body = records[:first], records[first:]
    heading = next((row for row in reversed(above) if _text_heading(row[1]) is not None), None)
    image_at, text_at, width = _columns(path, heading[1] if heading else None, body)
    for number, _ in above:
        if not heading or number != heading[0]:
            cause = "this row names no image and is taken for a heading"
            yield Fault("not read", f"{path}:{number}", cause, "Check that it is one.", False)
    for number, cells in body:
        where = f"{path}:{number}"
        if heading and cells == heading[1]:
            continue
        if len(cells) > width:
            cause = f"the row has {len(cells)} cells, but the table has {width} columns"
            remedy = "Put a text that contains the separator in double quotes."
            yield Fault("bad row", where, cause, remedy)
            continue
        cells += [""] * (width - len(cells))
        if not quoted and _QUOTED_CELL.fullmatch(cells[text_at]):
            cause = "the quotes around this text are taken as part of it"
            remedy = "If the image shows none, remove them or save the table as CSV."
            yield Fault("quotes", where, cause, remedy, False)
        yield Row(where, cells[image_at].strip(), cells[text_at])


def _records(path: Path, content: str, separator: str, quoted: bool) -> Iterator[_Record]:
    """Yield the number and the cells of each row that is not empty."""
    reader = csv.reader(
        io.StringIO(re.sub(r'(?<=") +(?=\r|\n|\Z)', "", content), newline=""),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    number = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise LstmcoreError(
            f"{path}: row {number} cannot be read ({error}). Put a text that contains quotes in "
            "double quotes and write each inner one twice, or separate the cells by tabs."
        ) from error


def _has_quoted_cells(content: str) -> bool:
    """Tell a spreadsheet's TSV, which quotes as CSV does, from one whose quotes are text."""
    cells = _QUOTED_CELL.findall(content)
    if sum(cell.count('"') for cell in cells) < content.count('"'):
        return False
    return any('""' in cell or _is_image(cell[1:-1]) for cell in cells)


def _columns(path: Path, heading: list[str] | None, body: list[_Record]) -> tuple[int, int, int]:
    """Return the column of the images, that of the texts, and the number of columns."""
    images = Counter(at for _, cells in body for at, cell in enumerate(cells) if _is_image(cell))
    image_at = images.most_common(1)[0][0]
    if heading and (text_at := _text_heading(heading)) is not None and text_at != image_at:
        return image_at, text_at, max(len(heading), image_at + 1)
    widths = (
        len(cells) for _, cells in body if len(cells) > image_at and _is_image(cells[image_at])
    )
    width = min((width for width in widths if width > 1), default=2)
    filled = {at for _, cells in body for at, cell in enumerate(cells[:width]) if cell.strip()}
    others = sorted(filled - {image_at}) or [int(image_at == 0)]
    if len(others) > 1:
        raise LstmcoreError(
            f"{path}: any of {len(others)} columns could hold the transcription. "
            "Add a row of headings that names its column `text`."
        )
    return image_at, others[0], max(width, image_at + 1)


def _text_heading(cells: list[str]) -> int | None:
    names = [re.sub(r"[\W_]", "", cell).lower() for cell in cells]
    found = (names.index(name) for name in TEXT_HEADINGS if name in names)
    return next(found, None) if len(cells) > 1 else None


def _is_image(cell: str) -> bool:
    return cell.strip().lower().endswith(IMAGE_SUFFIXES)
