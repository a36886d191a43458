"""Telling pages with plain text from lines, by the texts and the headers of the images.

A page that is missed here is still refused as a line, by its pixels (`shapes`). Paths are strings,
as in `filenames`.
"""
# ruff: noqa: PTH100, PTH118, PTH120, PTH202

import heapq
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from lstmcore.corpus.filenames import images_of, stem_of
from lstmcore.corpus.gathering import Gathering, Waiting
from lstmcore.corpus.records import PAGE_TEXT, Entry, Scan
from lstmcore.errors import LstmcoreError
from lstmcore.files import read_text
from lstmcore.images.decode import stored_size
from lstmcore.images.pages import is_pdf

MAX_BOOK_BYTES = 16 * 2**20
PROBES = 3  # A folder is searched for pages if one of its longest texts is a page's.

# A block of text has some rows, or far more characters than a line of its proportions could hold.
MIN_ROWS, MIN_CHARACTERS, CHARACTERS_PER_SQUARE = 3, 100, 10
MIN_BLOCK_SIDE, MAX_BLOCK_ASPECT = 200, 8
# Among pages, an image of this shape is one too, however short its text.
MIN_PAGE_SIDE, MAX_PAGE_ASPECT = 400, 3

_LINE_KINDS = ("gt.txt", "txt")
_ABOUT_THE_FOLDER = re.compile(
    r"read.?me|licen[cs]e|copying|copyright|changelog|citation|notes?|metadata", re.IGNORECASE
)


def mark_pages(scans: Iterable[Scan]) -> None:
    """Change the kind of the pairs that are a page with its text."""
    folders = defaultdict(list)
    for scan in scans:
        for entry in scan.entries:
            if entry.kind in _LINE_KINDS and isinstance(entry.images[0], str):
                folders[entry.file[: entry.file.rfind(os.sep) + 1]].append(entry)
    for entries in folders.values():
        longest = heapq.nlargest(PROBES, entries, key=lambda entry: _bytes_in(entry.file))
        for entry in entries if any(map(_is_block, longest)) else ():
            if _has_page_shape(str(entry.images[0])) or _is_block(entry):
                entry.kind = PAGE_TEXT


def pair_books(found: Gathering, lone: list[Waiting]) -> list[Waiting]:
    """Give a PDF the text of its name, and other pages the one text that is left for them.

    Return the texts that are still without images.
    """
    if not lone:
        return lone
    pdfs = {file: scan for scan, file in found.others if is_pdf(file)}
    by_stem = {file[: -len(".pdf")]: file for file in pdfs}
    left = []
    for one in lone:
        pdf = by_stem.get(os.path.join(one.folder, stem_of(one.entry.file)))
        if pdf is None:
            left.append(one)
        elif owner := pdfs.pop(pdf, None):  # The user may have named both files.
            one.scan.entries.append(Entry(PAGE_TEXT, one.entry.file, [pdf]))
            found.gave_images.add(owner)
    texts = defaultdict(list)
    for one in left:
        is_named = one.scan not in found.inventories
        if is_named or not _ABOUT_THE_FOLDER.fullmatch(stem_of(one.entry.file)):
            texts[one.scan, one.folder].append(one)
    books = [one for one, *rivals in texts.values() if not rivals]
    # The text in a subfolder comes before one that lies above it.
    for one in sorted(books, key=lambda one: (one.scan not in found.inventories, -len(one.folder))):
        if _bytes_in(one.entry.file) >= MIN_CHARACTERS and (pages := _take_pages(found, one, pdfs)):
            one.scan.entries.append(Entry(PAGE_TEXT, one.entry.file, [*pages]))
            left.remove(one)
    return left


def _take_pages(found: Gathering, text: Waiting, pdfs: dict[str, Scan]) -> list[str]:
    """A text in a folder is for the pages below it. One that is named is for all that have none."""
    is_named = text.scan not in found.inventories
    if not is_named and any(entry.kind != PAGE_TEXT for entry in text.scan.entries):
        return []
    inside = os.path.join(text.folder, "")

    def is_offered(scan: Scan, file: str) -> bool:
        if found.paired_images[os.path.abspath(os.path.dirname(file))]:
            return False
        return is_named or (scan is text.scan and file.startswith(inside))

    spare = {images_of(kin.files)[0]: (scan, kin) for scan, kin in found.spare}
    offered = [file for file, (scan, _) in spare.items() if is_offered(scan, file)]
    probes = offered[:: max(len(offered) // PROBES, 1)]
    pages = [*filter(_has_page_shape, offered)] if any(map(_has_page_shape, probes)) else []
    owners = [spare.pop(file)[0] for file in pages]
    found.spare = list(spare.values())
    if not pages:  # A PDF beside the images would be the same pages again.
        pages = [file for file, scan in pdfs.items() if is_offered(scan, file)]
        owners = [pdfs.pop(file) for file in pages]
    found.gave_images.update(owners)
    return pages


def _is_block(entry: Entry) -> bool:
    """Whether the text is more than one line of the image's shape can show."""
    short, long = _sides(str(entry.images[0]))
    if short < MIN_BLOCK_SIDE or long > MAX_BLOCK_ASPECT * short:
        return False
    try:
        text = read_text(Path(entry.file), MAX_BOOK_BYTES).strip()
    except LstmcoreError:
        return False  # Reading it will say why.
    rows = sum(bool(row.strip()) for row in text.splitlines())
    too_many = max(MIN_CHARACTERS, CHARACTERS_PER_SQUARE * long / short)
    return rows >= MIN_ROWS or len(text) >= too_many


def _has_page_shape(image: str) -> bool:
    short, long = _sides(image)
    return short >= MIN_PAGE_SIDE and long <= MAX_PAGE_ASPECT * short


def _sides(image: str) -> list[int]:
    try:
        return sorted(stored_size(Path(image)))
    except LstmcoreError:
        return [0, 0]  # Reading it will say why.


def _bytes_in(file: str) -> int:
    try:
        return os.path.getsize(file)
    except OSError:
        return 0
