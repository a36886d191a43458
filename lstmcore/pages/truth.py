"""The true lines of whole pages, from outlined lines or from plain text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from lstmcore.corpus.faults import Fault
from lstmcore.corpus.readers import FORMATS
from lstmcore.corpus.records import PAGE_TEXT, Handling, Scan, Sheet
from lstmcore.errors import InputError, LstmcoreError
from lstmcore.pages import trust
from lstmcore.pages.alignment import label
from lstmcore.pages.placing import place_lines
from lstmcore.pages.scans import Page
from lstmcore.pages.texts import TextPage
from lstmcore.text.normalise import clean

MAX_PAGE_SYMBOLS = 100_000  # A longer text is a book.
MAX_GAP_IN_BOOK = 400  # symbols. Beyond that, text between a page's lines is of other pages.

Readings = Sequence[list[str]]
"""The lines of one page, as several models or modes read them."""


class TruePage(NamedTuple):
    """A page, the names that its lines have in a corpus, and a way to its true lines."""

    page: Page
    names: list[str]
    lines: Callable[[Readings], list[str]]


def outlined_sheets(scans: Iterable[Scan]) -> Iterator[Sheet | Fault]:
    """Read the pages of PAGE, ALTO, hOCR and .box files, the best formats first."""
    entries = [entry for scan in scans for entry in scan.entries if has_outlines(entry.kind)]
    for entry in sorted(entries, key=lambda entry: FORMATS[entry.kind].rank):
        try:
            records = list(FORMATS[entry.kind].read(entry, Handling()))
        except LstmcoreError as error:
            records = [Fault.from_error("unreadable file", entry.file, error)]
        for found in records:
            if isinstance(found, Fault) or (
                isinstance(found, Sheet) and not (found.from_bottom and len(found.regions) == 1)
            ):
                yield found


def outlined_pages(scans: Iterable[Scan]) -> Iterator[TruePage | Fault]:
    """Yield each outlined page once."""
    seen = set()
    for found in outlined_sheets(scans):
        if isinstance(found, Fault):
            yield found
        elif (page := Page(Path(found.image), found.frame, found.frame + 1)) not in seen:
            seen.add(page)
            yield _outlined(page, found)


def text_page(source: TextPage, hyphen: str | None, names: Iterable[str] = ()) -> TruePage:
    return TruePage(source.page, [*names], lambda readings: _broken(source, readings, hyphen))


def has_outlines(kind: str) -> bool:
    return kind == "box" or (FORMATS[kind].is_page and kind != PAGE_TEXT)


def _outlined(page: Page, sheet: Sheet) -> TruePage:
    texts = [clean(region.text) for region in sheet.regions]
    return TruePage(page, [region.where for region in sheet.regions], lambda _: texts)


def _broken(source: TextPage, readings: Readings, hyphen: str | None) -> list[str]:
    """Break a text into the page's lines, where the reading that fits it best breaks it.

    Text that no line claims stays in the truth, but of a book only that between the page's lines.
    """
    book = source.text.book
    is_own = source.text.is_for_one_page and len(book.symbols) <= MAX_PAGE_SYMBOLS
    hyphen = book.hyphen if hyphen is None else hyphen
    text = book.symbols if is_own else book.excerpt(max(map(" ".join, readings), key=len))
    tried = [(place_lines(lines, text, bool(hyphen)), lines) for lines in readings]
    fitting = [
        placements for placements, lines in tried if trust.is_its_text(placements, lines, text)
    ]
    best = max(fitting, key=trust.symbols_found, default={})
    if is_own and (trust.follows_print(best) if best else "\n" in text.text):
        return text.text.splitlines()
    if not best:
        cause = f"what is read on this page is not in {source.text.name}"
        raise InputError(source.page, cause, "Check that the text is that of this page.")
    places = [edge.place for one in best.values() for edge in (one.start, one.end)]
    bounds = [0, *places, len(text)] if is_own else places[1:-1]
    gaps = [text.between(start, end) for start, end in [*pairwise(bounds)][::2]]
    missed = [gap for gap in gaps if is_own or len(gap) <= MAX_GAP_IN_BOOK]
    lines = [label(placement, text, hyphen) for placement in best.values()]
    return lines + [row.strip() for gap in missed for row in gap.splitlines() if row.strip()]
