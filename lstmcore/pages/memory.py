"""One budget of memory for all pages that the threads of a process work on at the same time."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from lstmcore.images.pages import BUDGET_MB, page_pixels
from lstmcore.pages.scans import Page

# What a page in colour takes, here and in the Tesseract that works on it.
MB_PER_PAGE = 30
BYTES_TO_FIND, BYTES_TO_READ = 7, 17  # for each pixel


class _Budget:
    def __init__(self) -> None:
        self._taken = 0
        self._queue, self._changed = threading.Lock(), threading.Condition()

    @contextmanager
    def holding(self, megabytes: int) -> Iterator[None]:
        # Only one thread waits for room, so that small pages cannot keep a large one out.
        with self._queue, self._changed:
            self._changed.wait_for(lambda: not self._taken or self._taken + megabytes <= BUDGET_MB)
            self._taken += megabytes
        try:
            yield
        finally:
            with self._changed:
                self._taken -= megabytes
                self._changed.notify()


_BUDGET = _Budget()
# The allocator keeps freed pixels for the thread that had them. This pool reuses its idle threads,
# so it has about as many as there are pages in flight, however many cores wait for room.
_THREADS = ThreadPoolExecutor(BUDGET_MB // MB_PER_PAGE, "lstmcore-page")


def with_room[Result](
    page: Page, work: Callable[[], Result], bytes_per_pixel: int = BYTES_TO_FIND
) -> Result:
    """Do the work once the page fits beside the others. One that exceeds the budget goes alone.

    The work must not keep the page's pixels, nor wait for the room of another page.
    """
    pixels = page_pixels(page.file, page.frame)
    with _BUDGET.holding(MB_PER_PAGE + bytes_per_pixel * pixels // 10**6):
        return _THREADS.submit(work).result()
