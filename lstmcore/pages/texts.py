"""The pages of some sources that come with plain text."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lstmcore.config.settings import Settings
from lstmcore.corpus.filenames import stem_of
from lstmcore.corpus.page_texts import MAX_BOOK_BYTES
from lstmcore.corpus.records import PAGE_TEXT, Scan
from lstmcore.corpus.scan import scan_all
from lstmcore.corpus.scan_files import natural_order
from lstmcore.corpus.splitting import TEST, TRAIN, VALIDATION
from lstmcore.errors import LstmcoreError
from lstmcore.files import read_text
from lstmcore.pages.excerpts import Book
from lstmcore.pages.scans import Page, pages_of


@dataclass(eq=False)
class TextFile:
    """A text that one page or many share. It is read when the first of them needs it."""

    name: str
    is_for_one_page: bool = False

    @cached_property
    def book(self) -> Book:
        return Book(read_text(Path(self.name), MAX_BOOK_BYTES))


@dataclass(frozen=True)
class TextPage:
    """A page and its text. `image` is its file as the scan of its source spells it."""

    page: Page
    image: str
    text: TextFile
    role: int = TRAIN


def scans_of_run(settings: Settings) -> list[tuple[int, Scan]]:
    """Scan the sources that have text, each with its role."""
    sources = settings.ground_truth, settings.validation_data, settings.test_data
    roles = zip((TRAIN, VALIDATION, TEST), sources, strict=True)
    return [(role, scan) for role, paths in roles for scan in scan_all(paths, settings.folder)]


def pages_of_run(settings: Settings) -> list[TextPage]:
    """List the pages of all sources, always in one order. One in two roles has the later."""
    pages = [page for role, scan in scans_of_run(settings) for page in text_pages([scan], role)]
    return list({(one.text.name, one.page): one for one in pages}.values())


def text_pages(scans: Iterable[Scan], role: int = TRAIN) -> list[TextPage]:
    found = []
    for entry in (entry for scan in scans for entry in scan.entries if entry.kind == PAGE_TEXT):
        images = sorted(map(str, entry.images), key=natural_order)
        pages = [(page, image) for image in images for page in _pages_of(Path(image))]
        is_own = len(pages) == 1 and stem_of(entry.file).startswith(stem_of(images[0]))
        text = TextFile(entry.file, is_own)
        found += [TextPage(page, image, text, role) for page, image in pages]
    return found


def _pages_of(file: Path) -> list[Page]:
    try:
        return pages_of(file)
    except LstmcoreError:
        return [Page(file)]  # Opening it will say why, as a fault of this file alone.
