"""Reading sources of any kind as one stream of lines and faults, in bounded memory."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from lstmcore.corpus.boxes import read_boxes
from lstmcore.corpus.faults import Fault
from lstmcore.corpus.filenames import stem_of
from lstmcore.corpus.layouts import read_layout
from lstmcore.corpus.lines import Found, Handling, Line, examine
from lstmcore.corpus.pool import map_in_order
from lstmcore.corpus.records import Entry, Sheet, Single
from lstmcore.corpus.scan import scan_all
from lstmcore.errors import LstmcoreError
from lstmcore.files import NotUtf8, available_cores, read_text
from lstmcore.progress import Progress
from lstmcore.tessformat.lstmf import read_lstmf
from lstmcore.text.bidi import to_logical

MAX_TEXT_BYTES = 2**20
LINES_PER_TASK = 32
LINES_PER_PROCESS = 600  # Fewer do not repay the start of a process.
LINES_PER_PAGE = 30
PAGE_KINDS = ("PAGE", "ALTO")
AS_GIVEN = Handling()

Task = list[tuple[int, Found]]

_LAST_NUMBER = re.compile(r"[-_. ](?:l|line)?[-_ ]?[0-9][0-9a-f]*$", re.IGNORECASE)


def read_lines(
    paths: Iterable[Path], handling: Handling = AS_GIVEN, cores: int | None = None
) -> Iterator[Line | Fault]:
    """Yield the usable lines and the faults of folders and files."""
    return (found for _, found in read_sources(paths, handling, cores))


def read_sources(
    paths: Iterable[Path],
    handling: Handling,
    cores: int | None = None,
    skip: Path | None = None,
    spawn: bool = False,
) -> Iterator[tuple[int, Line | Fault]]:
    """Yield each usable line and each fault with the number of its path, always in one order.

    With `spawn`, large sources are read by processes. Those import the main module again, so it is
    for our own commands and not for a user's script.
    """
    cores, scans = cores or available_cores(), list(scan_all(paths, skip))
    entries = [entry for scan in scans for entry in scan.entries]
    processes = min(cores, _likely_lines(entries) // LINES_PER_PROCESS) if spawn else 0
    with Progress("Reading", len(entries), "files") as progress:
        stream = (
            (source, found)
            for source, scan in enumerate(scans)
            for found in chain(scan.faults, _read_all(scan.entries, progress))
        )
        for results in map_in_order(
            partial(_examine_all, handling), _tasks(stream), cores, processes
        ):
            yield from results


def _examine_all(handling: Handling, task: Task) -> list[tuple[int, Line | Fault]]:
    return [(source, result) for source, found in task for result in examine(found, handling)]


def _likely_lines(entries: list[Entry]) -> int:
    return sum(LINES_PER_PAGE if entry.kind in PAGE_KINDS else 1 for entry in entries)


def _tasks(stream: Iterable[tuple[int, Found]]) -> Iterator[Task]:
    task: Task = []
    for source, found in stream:
        task.append((source, found))
        if isinstance(found, Sheet) or len(task) == LINES_PER_TASK:
            yield task
            task = []
    yield task


def _read_all(entries: list[Entry], progress: Progress) -> Iterator[Found]:
    for entry in entries:
        try:
            yield from _read(entry)
        except LstmcoreError as error:
            undecodable = isinstance(error, NotUtf8)
            kind = "not UTF-8" if undecodable else "unreadable file"
            yield Fault.from_error(kind, entry.file, error)
        progress.advance(1)


def _read(entry: Entry) -> Iterator[Found]:
    kind, file, image, text = entry
    if kind == "lstmf":
        lines = read_lstmf(Path(file))
        for number, line in enumerate(lines, 1):
            if len(lines) == 1:
                where, page = file, _page_of(file)
            else:
                where, page = f"{file}#{number}", f"{stem_of(file)}#{line.page}"
            yield Single(kind, where, to_logical(line.text), line.image, _beside(file, page))
        yield from _unless(bool(lines), file)
    elif kind in PAGE_KINDS or image is None:
        yield from _read_page(entry)
    elif kind == "box":
        pages = read_boxes(Path(file))
        is_line = sum(map(len, pages.values())) == 1
        for frame, regions in pages.items():
            page = _page_of(file) if is_line else f"{stem_of(file)}#{frame}"
            yield Sheet(kind, image, regions, _beside(file, page), frame=frame, from_bottom=True)
        yield from _unless(bool(pages), file)
    else:
        text = text if kind == "table" else read_text(Path(file), MAX_TEXT_BYTES)
        yield Single(kind, file, text, image, _beside(image, _page_of(image)))


def _read_page(entry: Entry) -> Iterator[Found]:
    regions, size = read_layout(Path(entry.file))
    transcribed = []
    for region in regions:
        if not region.text.strip():
            remedy = "Transcribe it if it should be trained on."
            yield Fault("not transcribed", region.where, "the line has no text", remedy)
        elif entry.image is None:
            cause = f"the page's image {entry.text!r} is not found"
            remedy = "Put it beside the XML or in the folder above, or name it like the XML."
            yield Fault("missing partner", region.where, cause, remedy)
        else:
            transcribed.append(region)
    if transcribed and entry.image:
        page = _beside(entry.file, stem_of(entry.file))
        yield Sheet(entry.kind, entry.image, transcribed, page, size)
    if not regions:
        remedy = "If it shows text, export it with its lines and not only its regions."
        yield Fault("no lines", entry.file, "the page has no TextLine", remedy, rejected=False)


def _unless(has_lines: bool, file: str) -> list[Fault]:
    fault = Fault("empty text", file, "the file holds no line", "Make it again or remove it.")
    return [] if has_lines else [fault]


def _page_of(file: str) -> str:
    """Guess the page of a line from its file's name: `book_0012_03` is on `book_0012`."""
    return _LAST_NUMBER.sub("", stem_of(file))


def _beside(file: str, page: str) -> str:
    return os.path.join(os.path.dirname(file), page)  # noqa: PTH118, PTH120 (see filenames.py)
