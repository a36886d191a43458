"""Reading .lstmf files: line images with their text, as tesstrain prepares them."""

from pathlib import Path
from typing import NamedTuple

from lstmcore.files import read_bytes
from lstmcore.tessformat.binary import Reader, blaming
from lstmcore.tessformat.container import MAX_FILE_BYTES

MAX_LINES = 1_000_000
MAX_BOXES = 100_000


class LstmfLine(NamedTuple):
    """A line. `image` is an encoded file, and `text` runs from left to right."""

    name: str
    page: int
    image: bytes
    text: str
    vertical: bool


def read_lstmf(path: Path) -> list[LstmfLine]:
    """Read all lines of a file."""
    reader = Reader(read_bytes(path, MAX_FILE_BYTES), "the .lstmf file")
    with blaming(path, "Make it again, or give the line images and .gt.txt files instead."):
        count = reader.count()
        if count > MAX_LINES:
            raise reader.fault(f"{count:,} lines, and the limit is {MAX_LINES:,}")
        lines = [_read_line(reader) for _ in range(count) if reader.fields("B") != (0,)]
        if reader.remaining:
            raise reader.fault("bytes after the last line")
        return lines


def _read_line(reader: Reader) -> LstmfLine:
    name = str(reader.blob(), "utf-8", "replace")  # A file name of another machine, only shown.
    (page,) = reader.fields("i")
    image = bytes(reader.blob())
    reader.blob()  # The language.
    text = reader.string()
    reader.take(8 * reader.count())  # Training ignores the boxes and their texts.
    boxes = reader.count()
    if boxes > MAX_BOXES:
        raise reader.fault(f"{boxes:,} boxes in a line")
    for _ in range(boxes):
        reader.blob()
    return LstmfLine(name, page, image, text, reader.fields("b") != (0,))
