"""Reading Tesseract's .box files: one symbol a record, or one line as WordStr."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lstmcore.corpus.records import Region
from lstmcore.errors import LstmcoreError
from lstmcore.files import read_text
from lstmcore.text.bidi import to_logical

MAX_FILE_BYTES = 64 * 2**20

_NUMBER = r"[ \t]+(-?[0-9]{1,7})"
# The first character always belongs to the symbol, which can thus be a space or a tab.
_RECORD = re.compile(rf"(.[^ \t]*){_NUMBER * 4}(?:{_NUMBER})?[ \t]*(?:#(.*))?")


class _Box(NamedTuple):
    row: int
    text: str
    page: int
    edges: tuple[int, ...]


def read_boxes(path: Path) -> dict[int, list[Region]]:
    """Return the lines of each page, with y measured from the bottom and text in reading order."""
    pages = defaultdict(list)
    for boxes in _lines(path):
        lefts, bottoms, rights, tops = zip(*(box.edges for box in boxes), strict=True)
        corners = [(float(min(lefts)), float(min(bottoms))), (float(max(rights)), float(max(tops)))]
        text = to_logical("".join(box.text for box in boxes))
        pages[boxes[0].page].append(Region(f"{path}:{boxes[0].row}", text, corners))
    return pages


def _lines(path: Path) -> Iterator[list[_Box]]:
    """Group the records. A tab, a new page and a WordStr record each end a line."""
    line: list[_Box] = []
    for row, record in enumerate(re.split("\r\n?|\n", read_text(path, MAX_FILE_BYTES)), 1):
        if not record.strip():
            continue
        found = _RECORD.fullmatch(record)
        if not found or (found[1] == "WordStr") != (found[7] is not None):
            raise LstmcoreError(
                f"{path}: row {row} is not a box. Write `symbol left bottom right top page`, "
                "or `WordStr left bottom right top page #text`."
            )
        symbol, whole = found[1], found[7]
        box = _Box(row, symbol, int(found[6] or 0), tuple(map(int, found.groups()[1:5])))
        if line and (symbol == "\t" or whole is not None or box.page != line[0].page):
            yield line
            line = []
        if whole is not None:
            yield [box._replace(text=whole)]
        elif symbol != "\t" and (line or symbol != " "):
            line.append(box)
    if line:
        yield line
