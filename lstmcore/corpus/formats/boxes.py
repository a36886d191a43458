"""Reading Tesseract's .box files: one symbol a record, or one line as WordStr."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from lstmcore.corpus.faults import Fault
from lstmcore.corpus.formats.box_geometry import Symbol, spaced, split_rows
from lstmcore.corpus.formats.visual import in_reading_order
from lstmcore.corpus.records import Region
from lstmcore.errors import InputError
from lstmcore.files import read_text

MAX_FILE_BYTES = 64 * 2**20

_NUMBER = r"[ \t]+(-?[0-9]{1,7})"
# The first character always belongs to the symbol, which can thus be a space or a tab.
_RECORD = re.compile(rf"(.[^ \t]*){_NUMBER * 4}(?:{_NUMBER})?[ \t]*(?:#(.*))?")
_ONLY_NUMBERS = re.compile(rf"{_NUMBER * 4}(?:{_NUMBER})?[ \t]*")
# The symbols that stand for the end of a line, and for a space or tab that an editor has trimmed.
_LINE_END, _TRIMMED = "\t", ""


def read_boxes(path: Path) -> tuple[dict[int, list[Region]], list[Fault]]:
    """Return the lines of each page, with y measured from the bottom and text in reading order."""
    symbols = list(_symbols(path))
    kinds = {symbol.text for symbol in symbols}
    lines = list(_lines(symbols))
    if _LINE_END not in kinds:
        lines = [row for line in lines for row in split_rows(line)]
    texts: list[str | None] = ["".join(one.text or " " for one in line) for line in lines]
    faults = []
    if kinds.isdisjoint((" ", _TRIMMED)):
        written, texts = texts, [spaced(line) for line in lines]
        if changed := sum(new not in (old, None) for old, new in zip(written, texts, strict=True)):
            cause = "the file has no records for spaces, so they are taken from the gaps"
            remedy = "If some are wrong, give the lines as .gt.txt files."
            faults.append(Fault("spaces from gaps", str(path), cause, remedy, False, changed))
    pages = defaultdict(list)
    ordered = in_reading_order([text or "" for text in texts])
    for line, text, logical in zip(lines, texts, ordered, strict=True):
        where = f"{path}:{line[0].row}"
        if text is None:
            cause = "the file has no records for spaces, and the gaps of this line leave them open"
            remedy = "Add a record for each space: a space as the symbol, then its box."
            faults.append(Fault("unclear spaces", where, cause, remedy))
            continue
        boxes = [one for one in line if one.text != _TRIMMED]
        corners = [
            (float(min(one.left for one in boxes)), float(min(one.bottom for one in boxes))),
            (float(max(one.right for one in boxes)), float(max(one.top for one in boxes))),
        ]
        pages[line[0].page].append(Region(where, logical, corners))
    return pages, faults


def _symbols(path: Path) -> Iterator[Symbol]:
    """Yield the records. A WordStr record is one symbol between two ends of lines."""
    last_page: str | None = None  # as the record before has written it
    for row, record in enumerate(re.split("\r\n?|\n", read_text(path, MAX_FILE_BYTES)), 1):
        if not record.strip():
            continue
        bare = _ONLY_NUMBERS.fullmatch(f" {record}")
        # Five numbers could also be a digit and its box, but not where records have a page.
        if bare and bare[5] == last_page and not record[0].isspace():
            yield Symbol(row, _TRIMMED, int(bare[5] or 0), *map(int, bare.groups()[:4]))
            continue
        found = _RECORD.fullmatch(record)
        if not found or (found[1] == "WordStr") != (found[7] is not None):
            remedy = (
                "Write `symbol left bottom right top page`, "
                "or `WordStr left bottom right top page #text`."
            )
            raise InputError(path, f"row {row} is not a box", remedy)
        last_page = found[6]
        symbol = Symbol(row, found[1], int(found[6] or 0), *map(int, found.groups()[1:5]))
        if found[7] is None:
            yield symbol
        else:
            end = symbol._replace(text=_LINE_END)
            yield from (end, symbol._replace(text=found[7] or "  "), end)


def _lines(symbols: list[Symbol]) -> Iterator[list[Symbol]]:
    """Group the symbols. A tab and a new page each end a line."""
    line: list[Symbol] = []
    for symbol in symbols:
        if line and (symbol.text == _LINE_END or symbol.page != line[0].page):
            yield line
            line = []
        if symbol.text != _LINE_END and (line or symbol.text not in (" ", _TRIMMED)):
            line.append(symbol)
    if line:
        yield line
