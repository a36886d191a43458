"""Pages whose lines have their texts: as a file between steps, as ground truth, and as pairs."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lstmcore.corpus.cutting import MARGIN
from lstmcore.corpus.faults import NOT_ALIGNED, Fault, counted
from lstmcore.corpus.filenames import TEXT_SUFFIX
from lstmcore.corpus.records import PAGE_TEXT, Aligned, Found, Region, Sheet
from lstmcore.documents import read_document, write_document
from lstmcore.engine.workers import Workers
from lstmcore.errors import InputError
from lstmcore.images.decode import encode_png
from lstmcore.pages import trust
from lstmcore.pages.alignment import PageLine
from lstmcore.pages.finding import LineBox, cut_line
from lstmcore.pages.memory import with_room
from lstmcore.pages.scans import Page
from lstmcore.pages.texts import TextPage

_REMEDY = "Nothing to do. To train on such lines, make the text follow the print more closely."
_NAME = re.compile(r"(.+)#(?:page=(\d+)&)?xywh=(\d+),(\d+),(\d+),(\d+)", re.DOTALL)


class AlignedPage(NamedTuple):
    """The lines of a page, or the `fault` that kept it from being read. `key` is for its pixels."""

    source: TextPage
    key: str
    lines: list[PageLine]
    fault: Fault | None = None

    @property
    def kept(self) -> list[PageLine]:
        return [line for line in self.lines if line.text]

    def name_of(self, line: PageLine) -> str:
        """Name a line by its page and its box, as a media fragment does."""
        page, box = self.source.page, line.box
        frame = f"page={page.frame + 1}&" if page.frames > 1 else ""
        return f"{page.file}#{frame}xywh={box.left},{box.top},{box.width},{box.height}"


class Alignment(NamedTuple):
    """All pages of a run, and the model that first read them."""

    model: str
    pages: list[AlignedPage]

    def write(self, path: Path) -> None:
        """Leave out where the pages lie, so that the file stays right if they are moved."""
        pages = [[one.key, one.lines, one.fault and astuple(one.fault)] for one in self.pages]
        write_document(path, {"model": self.model, "pages": pages})

    @classmethod
    def read(cls, path: Path, sources: Sequence[TextPage]) -> Alignment:
        document, pages = read_document(path), []
        if len(document["pages"]) != len(sources):
            raise InputError(path, "these are the lines of other pages", "Align the pages again.")
        for source, (key, rows, fault) in zip(sources, document["pages"], strict=True):
            lines = [PageLine(LineBox(*box), *rest) for box, *rest in rows]
            pages.append(AlignedPage(source, key, lines, fault and Fault(*fault)))
        return cls(document["model"], pages)

    def verdict(self) -> str:
        found = sum(len(page.lines) for page in self.pages)
        kept = sum(len(page.kept) for page in self.pages)
        empty = sum(not page.kept for page in self.pages)
        return (
            f"{kept:,} of the {counted(found, 'line')} on {counted(len(self.pages), 'page')} have "
            f"their text.{f' On {empty:,} of the pages none has.' if empty else ''}"
        )

    def ground_truth(self) -> Aligned:
        """Give the readers of a corpus the lines and faults of each text and image."""
        found: dict[tuple[str, str], list[Found]] = defaultdict(list)
        for page in self.pages:
            found[page.source.text.name, page.source.image] += _records(page)
        return lambda text, image: found[text, image]


def named_place(name: str) -> tuple[str, int, LineBox] | None:
    """Return the file, the frame and the box that `AlignedPage.name_of` has put into a name."""
    if not (found := _NAME.fullmatch(name)):
        return None
    number, left, top, width, height = map(int, found.groups("1")[1:])
    return found[1], number - 1, LineBox(left, top, left + width, top + height)


def write_lines(
    pages: Sequence[AlignedPage], folder: Path, workers: Workers, with_text: bool
) -> None:
    """Write the lines that have a text as ordinary pairs, or else the images of the others."""
    folder.mkdir(parents=True, exist_ok=True)
    are_unique = len({page.source.page.stem for page in pages}) == len(pages)

    def write(page: Page, stem: str, lines: list[tuple[int, PageLine]]) -> None:
        image = page.open()
        for number, line in lines:
            name = f"{stem}_{number:03}"
            (folder / f"{name}.png").write_bytes(encode_png(cut_line(image, line.box)))
            if with_text:
                (folder / f"{name}{TEXT_SUFFIX}").write_bytes(f"{line.text}\n".encode())

    def visit(place: int) -> None:
        page = pages[place].source.page
        stem = page.stem if are_unique else f"{place + 1:04}-{page.stem}"
        numbered = enumerate(pages[place].lines, 1)
        if lines := [(number, line) for number, line in numbered if bool(line.text) == with_text]:
            with_room(page, partial(write, page, stem, lines))

    workers.map(visit, range(len(pages)))


def _records(aligned: AlignedPage) -> Iterator[Found]:
    source, page = aligned.source, aligned.source.page
    if aligned.fault:
        yield aligned.fault
    elif not aligned.lines:
        remedy = "If it shows text, check that it is upright and has enough contrast."
        yield Fault("no lines", str(page), "Tesseract finds no line of text", remedy, False)
    elif all(line.doubt == trust.OTHER_PAGE for line in aligned.lines):
        cause = f"what the model reads on this page is not in {source.text.name}"
        remedy = "Check that the page is upright and the text is its own, or try another model."
        yield Fault(NOT_ALIGNED, str(page), cause, remedy, lines=len(aligned.lines))
    else:
        regions = []
        for line in aligned.lines:
            if line.text:
                left, top, right, bottom = line.box
                outline = [(left + MARGIN, top + MARGIN), (right - MARGIN, bottom - MARGIN)]
                regions.append(Region(aligned.name_of(line), line.text, [*outline]))
            else:
                yield Fault(NOT_ALIGNED, aligned.name_of(line), line.doubt, _REMEDY)
        if regions:
            name = str(page.file.with_name(page.stem))
            yield Sheet(PAGE_TEXT, source.text.name, source.image, regions, name, frame=page.frame)
