"""The few records in which the readers of all formats end."""

from typing import NamedTuple

IMAGE_SUFFIXES = (
    *(".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp"),
    *(".pbm", ".pgm", ".ppm", ".pnm", ".gif", ".webp", ".jp2"),
)

Point = tuple[float, float]


class Entry(NamedTuple):
    """A file that holds text, as the scan found it.

    A table gives one entry per row, with its `text`. For a page, `text` is the image that it names.
    """

    kind: str
    file: str
    image: str | None = None
    text: str = ""


class Single(NamedTuple):
    """A line with an image of its own: a file's name or its content."""

    kind: str
    where: str
    text: str
    image: str | bytes
    page: str


class Region(NamedTuple):
    """A line on a page. An outline of two points is a box, and an empty one is faulty."""

    where: str
    text: str
    outline: list[Point]


class Sheet(NamedTuple):
    """A page image with its lines. Outlines are measured on a page of `size`, if that is known."""

    kind: str
    image: str
    regions: list[Region]
    page: str
    size: Point | None = None
    frame: int = 0
    from_bottom: bool = False
