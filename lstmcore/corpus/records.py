"""The few records in which the readers of all formats end."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lstmcore.corpus.faults import Fault

IMAGE_SUFFIXES = (
    *(".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp"),
    *(".pbm", ".pgm", ".ppm", ".pnm", ".gif", ".webp", ".jp2"),
)

PAGE_TEXT = "page text"
"""The kind of a plain text for one page or many. It has lines only once it is aligned."""

Point = tuple[float, float]
Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""


class Table(NamedTuple):
    """The numbered rows of a table, all of one width. Which column is the text is still open.

    With `literal_quotes`, the file quotes nothing, so quotes around a cell belong to it.
    """

    heading: list[str] | None
    image_at: int
    rows: list[tuple[int, list[str]]]
    faults: list[Fault]
    literal_quotes: bool = False


class Head(NamedTuple):
    """What the start of a page file tells: its format, and the image that each page names."""

    kind: str
    names: list[str]
    has_index_zero: bool = False


@dataclass(slots=True)
class Entry:
    """A file that holds text, as the scan found it.

    `images` has one item for each line, page or row: the image, or why there is none.
    With `truth_at_zero`, the PAGE files of its folder keep the truth at index 0.
    """

    kind: str
    file: str
    images: list[str | Fault]
    table: Table | None = None
    truth_at_zero: bool = False


@dataclass(eq=False)
class Scan:
    """The entries of one source in a fixed order, and the faults that show without reading them.

    `consulted` are the files that decide on entries without being one.
    """

    source: Path
    entries: list[Entry] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    consulted: list[str] = field(default_factory=list)

    def files(self) -> list[str]:
        """List every file whose content matters."""
        images = (one for entry in self.entries for one in entry.images if isinstance(one, str))
        return sorted({*self.consulted, *(entry.file for entry in self.entries), *images})


class Handling(NamedTuple):
    """The settings of `data` that a reader needs, without the import time of pydantic."""

    cut: str = "polygon"
    vertical: bool = False
    text_column: str | None = None


class Single(NamedTuple):
    """A line with an image of its own: a file's name or its content."""

    kind: str
    where: str
    text: str
    image: str | bytes
    page: str


class Region(NamedTuple):
    """A line on a page. An outline of two points is a box, and an empty one is faulty.

    A clockwise turn by `angle` degrees sets it upright.
    """

    where: str
    text: str
    outline: list[Point]
    angle: float = 0.0


class Layout(NamedTuple):
    """The lines of a page, and its size in the units of their outlines.

    `recognised` is set if every text has the confidence of an OCR program.
    """

    regions: list[Region]
    size: Point | None
    recognised: bool = False


class Sheet(NamedTuple):
    """A page image with its lines. Outlines are measured on a page of `size`, if that is known."""

    kind: str
    file: str
    image: str
    regions: list[Region]
    page: str
    size: Point | None = None
    frame: int = 0
    from_bottom: bool = False


Found = Single | Sheet | Fault

Aligned = Callable[[str, str], list[Found]]
"""From the files of a plain text and of an image to what their alignment has found."""
