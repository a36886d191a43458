"""Reading sources of any kind as one stream of lines and faults, in bounded memory."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from lstmcore.corpus.checks import Line, examine
from lstmcore.corpus.faults import Fault
from lstmcore.corpus.pool import map_in_order
from lstmcore.corpus.readers import FORMATS
from lstmcore.corpus.records import PAGE_TEXT, Aligned, Entry, Found, Handling, Sheet
from lstmcore.corpus.rules import Rules
from lstmcore.corpus.scan import scan_all
from lstmcore.errors import LstmcoreError
from lstmcore.files import NotUtf8, available_cores
from lstmcore.images.pages import BUDGET_MB, page_pixels
from lstmcore.progress import Progress

LINES_PER_TASK = 32
LINES_PER_PROCESS = 600  # Fewer do not repay the start of a process.
LINES_PER_PAGE = 30
PAGES_MEASURED = 16
MB_PER_WORKER, BYTES_PER_PIXEL = 80, 5  # while it cuts a page in colour
AS_GIVEN = Handling()

Task = list[tuple[int, Found]]


def read_lines(
    paths: Iterable[Path],
    handling: Handling = AS_GIVEN,
    cores: int | None = None,
    rules: Rules | None = None,
) -> Iterator[Line | Fault]:
    """Yield the usable lines and the faults of folders and files. Copies are all yielded."""
    rules = rules or Rules()
    yield from (found for _, found in read_sources(paths, handling, cores, rules=rules))
    yield from rules.account()


def read_sources(
    paths: Iterable[Path],
    handling: Handling,
    cores: int | None = None,
    skip: Path | None = None,
    spawn: bool = False,
    rules: Rules | None = None,
    aligned: Aligned | None = None,
) -> Iterator[tuple[int, Line | Fault]]:
    """Yield each usable line and each fault with the number of its path, always in one order.

    With `spawn`, large sources are read by processes. Those import the main module again, so it is
    for our own commands and not for a user's script.
    """
    cores, scans = cores or available_cores(), list(scan_all(paths, skip))
    entries = [entry for scan in scans for entry in scan.entries]
    cores = min(cores, _pages_at_once(entries) or cores)
    processes = min(cores, _likely_lines(entries) // LINES_PER_PROCESS) if spawn else 0
    rules, files = rules or Rules(), sum(len(one.images) if one.table else 1 for one in entries)
    with Progress("Reading", files, "files") as progress:
        stream = (
            (source, found)
            for source, scan in enumerate(scans)
            for found in rules.apply(
                chain(scan.faults, _read_all(scan.entries, handling, aligned, progress)),
                scan.source,
            )
        )
        for results in map_in_order(
            partial(_examine_all, handling), _tasks(stream), cores, processes
        ):
            yield from results


def _read_entry(entry: Entry, handling: Handling, aligned: Aligned | None) -> Iterable[Found]:
    """Read a file by its format. The lines of a plain page text are those that were `aligned`."""
    if entry.kind == PAGE_TEXT and aligned is not None:
        return [found for image in entry.images for found in aligned(entry.file, str(image))]
    return FORMATS[entry.kind].read(entry, handling)


def _examine_all(handling: Handling, task: Task) -> list[tuple[int, Line | Fault]]:
    return [(source, result) for source, found in task for result in examine(found, handling)]


def _likely_lines(entries: list[Entry]) -> int:
    return sum(
        len(entry.images) * (LINES_PER_PAGE if FORMATS[entry.kind].is_page else 1) or 1
        for entry in entries
    )


def _pages_at_once(entries: list[Entry]) -> int | None:
    """Count the workers that can each hold the largest of a sample of the pages, if any."""
    images = (image for entry in entries if FORMATS[entry.kind].is_page for image in entry.images)
    if not (files := [Path(image) for image in images if isinstance(image, str)]):
        return None
    pixels = max(map(page_pixels, files[:: 1 + len(files) // PAGES_MEASURED]))
    return max(BUDGET_MB // (MB_PER_WORKER + BYTES_PER_PIXEL * pixels // 10**6), 1)


def _tasks(stream: Iterable[tuple[int, Found]]) -> Iterator[Task]:
    task: Task = []
    for source, found in stream:
        task.append((source, found))
        if isinstance(found, Sheet) or len(task) == LINES_PER_TASK:
            yield task
            task = []
    yield task


def _read_all(
    entries: list[Entry], handling: Handling, aligned: Aligned | None, progress: Progress
) -> Iterator[Found]:
    for entry in entries:
        # Outside the `try`, because the errors of an alignment are no file's fault.
        records = _read_entry(entry, handling, aligned)
        try:
            for found in records:
                progress.advance(entry.table is not None and not isinstance(found, Fault))
                yield found
        except LstmcoreError as error:
            kind = "not UTF-8" if isinstance(error, NotUtf8) else "unreadable file"
            yield Fault.from_error(kind, entry.file, error)
        progress.advance(entry.table is None)
