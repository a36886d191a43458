"""The table of formats: the files of each, and the reader that turns one into records."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lstmcore.corpus.faults import Fault
from lstmcore.corpus.filenames import TEXT_SUFFIX, stem_of
from lstmcore.corpus.formats import alto, columns, hocr, pagexml, xmlfile
from lstmcore.corpus.formats.boxes import read_boxes
from lstmcore.corpus.formats.markup import with_printed_hyphen
from lstmcore.corpus.formats.tables import QUOTED_CELL
from lstmcore.corpus.formats.visual import in_reading_order
from lstmcore.corpus.records import PAGE_TEXT, Entry, Found, Handling, Head, Layout, Sheet, Single
from lstmcore.errors import InputError
from lstmcore.files import read_bytes, read_text
from lstmcore.tessformat.lstmf import read_lstmf

MAX_TEXT_BYTES = 2**20
METS = "METS"

_LAST_NUMBER = re.compile(r"[-_. ](?:l|line)?[-_ ]?[0-9][0-9a-f]*$", re.IGNORECASE)
_XML_HEADS = {"PcGts": pagexml.head, "alto": alto.head, "mets": lambda *_: Head(METS, [])}


class Format(NamedTuple):
    """A kind of file that holds text.

    Where one line is given in several formats, the one with the lowest `rank` is believed.
    """

    read: Callable[[Entry, Handling], Iterator[Found]]
    rank: int
    is_page: bool = False


def read_head(path: Path) -> Head | None:
    """Tell the format of an XML or HTML file by its content. None stands for a foreign one."""
    data = read_bytes(path, xmlfile.MAX_FILE_BYTES)
    if hocr.is_hocr(data):
        return hocr.head(path)
    if path.suffix.lower() != ".xml":
        return None
    root = xmlfile.parse_xml(path, data, until=("Page", "Layout", "fileSec"))
    return _XML_HEADS[root.tag](root, data) if root.tag in _XML_HEADS else None


def _read_text(entry: Entry, handling: Handling) -> Iterator[Found]:
    (image,) = entry.images
    text = read_text(entry.file, MAX_TEXT_BYTES)
    if entry.kind == "txt" and (what := columns.annotation_in(text.splitlines())):
        remedy = f"{columns.PLAIN_TEXT_WANTED} If this is one, rename it to {TEXT_SUFFIX}."
        yield Fault("not a transcription", entry.file, f"the file holds {what}", remedy)
    else:
        yield _single(entry.kind, entry.file, text, image)


def _read_table(entry: Entry, handling: Handling) -> Iterator[Found]:
    table, file, wanted = entry.table, entry.file, handling.text_column
    assert table is not None
    at = columns.chosen_column(table, wanted) if wanted else None
    if at is None:
        if wanted:
            cause, remedy = f"the table has no column {wanted!r}", "Check data.text_column."
            yield Fault("unused setting", file, cause, remedy, rejected=False)
        try:
            at = columns.text_column(table, file)
        except InputError as error:
            yield replace(Fault.from_error("unclear column", file, error), lines=len(table.rows))
            return
    if what := columns.annotation_in(
        [cells[at] for _, cells in table.rows[: columns.ROWS_SAMPLED]]
    ):
        cause, remedy = f"the column of texts holds {what}", columns.PLAIN_TEXT_WANTED
        yield Fault("not a transcription", file, cause, remedy, lines=len(table.rows))
        return
    for (number, cells), image in zip(table.rows, entry.images, strict=True):
        where = f"{file}:{number}"
        if table.literal_quotes and QUOTED_CELL.fullmatch(cells[at]):
            cause = "the quotes around the text are taken as part of it"
            remedy = "If the image shows none, remove them or save the table as CSV."
            yield Fault("quotes", where, cause, remedy, rejected=False)
        yield _single(entry.kind, where, cells[at], image)


def _read_pages(
    read: Callable[[Entry], list[Layout]], entry: Entry, handling: Handling
) -> Iterator[Found]:
    file, frames = entry.file, Counter[str]()
    layouts = read(entry)
    for number, (layout, image) in enumerate(zip(layouts, entry.images, strict=False), 1):
        transcribed = []
        for region in layout.regions:
            if region.text.strip():
                transcribed.append(region._replace(text=with_printed_hyphen(region.text)))
        if left := len(layout.regions) - len(transcribed):
            yield _not_transcribed(entry, left)
        if not layout.regions:
            remedy = "If it shows text, export it with its lines and not only its regions."
            yield Fault("no lines", file, "the page has no text line", remedy, rejected=False)
        if isinstance(image, Fault):
            yield from [replace(image, lines=len(transcribed))] if transcribed else []
            continue
        if transcribed and layout.recognised:
            cause = "every text has the confidence of an OCR program"
            remedy = "Use the page only if its text has been corrected."
            yield Fault("perhaps uncorrected", file, cause, remedy, rejected=False)
        if transcribed:
            page = _beside(file, stem_of(file) + (f"#{number}" if len(layouts) > 1 else ""))
            yield Sheet(entry.kind, file, image, transcribed, page, layout.size, frames[image])
        frames[image] += 1


def _not_transcribed(entry: Entry, lines: int) -> Fault:
    cause, remedy = "lines have no text", "Transcribe those that should be trained on."
    if entry.truth_at_zero:
        cause += " at index 0, and other indexes are taken for uncorrected OCR"
    return Fault("not transcribed", entry.file, cause, remedy, lines=lines)


def _read_boxes(entry: Entry, handling: Handling) -> Iterator[Found]:
    file, (image,) = entry.file, entry.images
    assert isinstance(image, str)
    pages, faults = read_boxes(Path(file))
    yield from faults if pages or faults else [_no_line(file)]
    is_line = sum(map(len, pages.values())) == 1
    for frame, regions in pages.items():
        page = _beside(file, _page_of(file) if is_line else f"{stem_of(file)}#{frame}")
        yield Sheet(entry.kind, file, image, regions, page, frame=frame, from_bottom=True)


def _read_lstmf(entry: Entry, handling: Handling) -> Iterator[Found]:
    file = entry.file
    lines = read_lstmf(Path(file))
    texts = in_reading_order([line.text for line in lines])
    for number, (line, text) in enumerate(zip(lines, texts, strict=True), 1):
        if len(lines) == 1:
            where, page = file, _page_of(file)
        else:
            where, page = f"{file}#{number}", f"{stem_of(file)}#{line.page}"
        yield Single(entry.kind, where, text, line.image, _beside(file, page))
    if not lines:
        yield _no_line(file)


def _refuse_unaligned(entry: Entry, handling: Handling) -> Iterator[Found]:
    cause = "this is the text of whole pages, and lines are needed here"
    remedy = "Score pages with `lstmcore evaluate --pages`, or cut them with `lstmcore align`."
    yield Fault("whole page", entry.file, cause, remedy)


def _single(kind: str, where: str, text: str, image: str | Fault) -> Single | Fault:
    if isinstance(image, Fault):
        return image
    return Single(kind, where, text, image, _beside(image, _page_of(image)))


def _no_line(file: str) -> Fault:
    return Fault("empty text", file, "the file holds no line", "Make it again or remove it.")


def _page_of(file: str) -> str:
    """Guess the page of a line from its file's name: `book_0012_03` is on `book_0012`."""
    return _LAST_NUMBER.sub("", stem_of(file))


def _beside(file: str, page: str) -> str:
    return file[: file.rfind(os.sep) + 1] + page


FORMATS = {
    "gt.txt": Format(_read_text, 0),
    "table": Format(_read_table, 1),
    "txt": Format(_read_text, 1),
    "PAGE": Format(partial(_read_pages, pagexml.read), 2, is_page=True),
    "ALTO": Format(partial(_read_pages, alto.read), 3, is_page=True),
    "box": Format(_read_boxes, 4),
    "lstmf": Format(_read_lstmf, 5),
    "hOCR": Format(partial(_read_pages, hocr.read), 6, is_page=True),
    PAGE_TEXT: Format(_refuse_unaligned, 7, is_page=True),
}
WHAT_IS_READ = (
    "Give line images with .gt.txt or .txt files or with a table of their texts, pages with plain "
    "text or with PAGE, ALTO, hOCR or .box files, or .lstmf files."
)
