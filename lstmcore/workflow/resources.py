"""The threads, memory and run time that a job asks for, from the size of the data."""

import math
from contextlib import suppress
from pathlib import Path

from lstmcore import hdf5
from lstmcore.config.settings import Settings
from lstmcore.errors import LstmcoreError
from lstmcore.runfolder.digests import Contents

# All of these are cautious: a slow core, a large network, and kernels that must be compiled first.
BASE_MB = 1000
MB_PER_THREAD = 150
MB_PER_LINE = 0.005
MB_PER_DECODED_LINE = 0.1
START_MINUTES = 5
LINES_TRAINED_PER_CORE_MINUTE = 1200
LINES_READ_PER_CORE_MINUTE = 1200
LINES_PER_MB_OF_PAGES = 50
LINES_OF_A_WHOLE_TEXT = 20_000


def estimated_lines(settings: Settings, contents: Contents) -> float:
    """A line is two files, or one of many in a page image."""
    rendered = (settings.render.lines or LINES_OF_A_WHOLE_TEXT) if settings.render.wanted else 0
    on_pages = contents.source_bytes / 1e6 * LINES_PER_MB_OF_PAGES
    return max(contents.source_files / 2, on_pages) + rendered


def cluster_threads(settings: Settings, minibatches: str | None) -> int:
    """Ask for as many cores as a full minibatch keeps busy."""
    size = _merged(minibatches)[1] or settings.merge.largest_minibatch
    return math.ceil(size / settings.merge.lines_per_task)


def memory_mb(settings: Settings, lines: float, threads: int, attempt: int) -> int:
    """Ask for a quarter more on each new attempt."""
    images = min(lines * MB_PER_DECODED_LINE, settings.data.cache_mb)
    needed = math.ceil(BASE_MB + MB_PER_THREAD * threads + MB_PER_LINE * lines + images)
    return needed + needed * min(attempt - 1, 4) // 4


def minutes(
    settings: Settings, lines: float, threads: int, minibatches: str | None, jobs: int
) -> int:
    """Give the time to read the lines, or to train on one of so many `jobs`' share of them."""
    to_train = _merged(minibatches)[0] / jobs
    core_minutes = to_train / LINES_TRAINED_PER_CORE_MINUTE or lines / LINES_READ_PER_CORE_MINUTE
    return min(math.ceil(START_MINUTES + core_minutes / threads), settings.cluster.max_minutes)


def _merged(minibatches: str | None) -> tuple[int, int]:
    """Count the lines to train on and those of a full minibatch, or give zeros before `merge`.

    Snakemake asks again when the job's inputs are there.
    """
    with suppress(LstmcoreError), hdf5.open_file(Path(minibatches or ""), "minibatches") as file:
        return len(file["lines"]), int(file.attrs["full_size"])
    return 0, 0
