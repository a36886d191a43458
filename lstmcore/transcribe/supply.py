"""Cutting and drafting in the background, only as far ahead as the transcriber needs."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from lstmcore.corpus.pool import map_in_order
from lstmcore.engine.workers import Workers
from lstmcore.errors import LstmcoreError
from lstmcore.images.decode import read_image
from lstmcore.model.model import Model
from lstmcore.pages.memory import with_room
from lstmcore.pages.scans import Page
from lstmcore.transcribe.cuts import Cut, CutCache
from lstmcore.transcribe.drafts import Draft, Drafter, read_by_tesseract

log = logging.getLogger(__name__)

LINES_AHEAD, LINES_FOR_EACH_TAKEN = 500, 10
LINES_AT_A_TIME = 16
SECONDS_TO_END = 2
SECONDS_TO_LOAD_KERNELS = 2
LINES_WHILE_COMPILING = 4


class Supply:
    """The lines that are cut so far, and their drafts. `problems` tells of unreadable sources."""

    def __init__(self, pages: Sequence[Page], cache: CutCache, model: Model, cores: int) -> None:
        stored = cache.stored(pages)
        self.cuts = {cut.key: cut for cuts in stored.values() for cut in cuts}
        self.problems: list[str] = []
        self.pages, self.pages_done = len(pages), len(stored)
        self._uncut = [page for page in pages if page not in stored]
        self._cache, self._cores, self._wanted = cache, cores, LINES_AHEAD
        self._drafts: dict[str, Draft] = {}
        self._undrafted = dict.fromkeys(self.cuts)
        self._workers = Workers(1)  # The other cores are for finding lines, and for the page.
        self._model = model
        self._drafter: Drafter | None = None
        self._reading, self._changed = threading.Lock(), threading.Condition()
        self._closed = self._failed = False
        self._has_kernels = threading.Event()
        self._threads: list[threading.Thread] = []

    def start(self, model_file: Path) -> None:
        for work in self._cut_pages, self._draft_lines, partial(self._stand_in, model_file):
            self._threads.append(threading.Thread(target=self._guarded, args=[work], daemon=True))
            self._threads[-1].start()

    def close(self) -> None:
        """Begin no further page or line."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join(SECONDS_TO_END)

    @property
    def is_exhausted(self) -> bool:
        """Whether no further draft will come."""
        with self._changed:
            return self._failed or (self.pages_done == self.pages and not self._undrafted)

    def complain(self, problem: str) -> None:
        log.warning("%s", problem)
        self.problems.append(problem)

    def keep_ahead_of(self, decided: int) -> None:
        """Add several lines to the choice for each that is taken, so that all pages get a turn."""
        with self._changed:
            self._wanted = max(self._wanted, LINES_AHEAD + LINES_FOR_EACH_TAKEN * decided)
            self._changed.notify_all()

    def drafts(self) -> dict[str, Draft]:
        """Return the drafts that are ready."""
        with self._changed:
            return dict(self._drafts)

    def draft(self, key: str) -> Draft:
        """Return the draft of a line, and make it now if need be."""
        ready = self._drafts.get(key)
        return self._read([key])[0] if ready is None else ready

    def use(self, model: Model) -> None:
        """Forget all drafts, and make them again with another model."""
        with self._reading, self._changed:
            self._model, self._drafter = model, None
            self._drafts, self._undrafted = {}, dict.fromkeys(self.cuts)
            self._changed.notify_all()

    def _guarded(self, work: Callable[[], None]) -> None:
        """Let the page say so if a thread ends by a fault, or it would wait for ever."""
        try:
            work()
        except Exception as error:
            if not self._closed:
                log.exception("This is a fault in lstmcore.")
                self.problems.append(f"No further lines can be prepared: {error}")
                self._failed = True

    def _wait_for(self, condition: Callable[[], object]) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or condition())
        return not self._closed

    def _cut_pages(self) -> None:
        found = map_in_order(self._cut, self._uncut, max(1, self._cores - 1), 0)
        while self._wait_for(lambda: len(self.cuts) < self._wanted):
            if (cuts := next(found, None)) is None:
                break
            with self._changed:
                new = {cut.key: cut for cut in cuts if cut.key not in self.cuts}
                self.cuts.update(new)
                self._undrafted.update(dict.fromkeys(new))
                self.pages_done += 1
                self._changed.notify_all()
        found.close()

    def _cut(self, page: Page) -> list[Cut]:
        try:
            return [] if self._closed else with_room(page, partial(self._cache.cut, page))
        except LstmcoreError as error:
            if not self._closed:  # Ctrl-C reaches Tesseract too.
                self.complain(str(error))
            return []

    def _draft_lines(self) -> None:
        with self._workers:
            with self._reading:  # Load the kernels while the first page is being cut.
                self._current_drafter().read([255 * np.tri(32, 64, dtype=np.uint8)])
            self._has_kernels.set()
            while self._wait_for(lambda: self._undrafted):
                with self._changed:
                    keys = list(islice(self._undrafted, LINES_AT_A_TIME))
                self._read(keys)

    def _stand_in(self, model_file: Path) -> None:
        """A machine's first start compiles the kernels. Meanwhile, Tesseract drafts a few lines."""
        if self._has_kernels.wait(SECONDS_TO_LOAD_KERNELS) or not self._wait_for(lambda: self.cuts):
            return
        with self._changed:
            keys = list(self.cuts)[len(self.cuts) // 2 :]  # A page starts with its heading.
        with suppress(LstmcoreError):  # Without Tesseract, or with a checkpoint, the user waits.
            for key in keys[:LINES_WHILE_COMPILING]:
                draft = read_by_tesseract(self._cache.image(key), model_file)
                with self._changed:
                    if self._has_kernels.is_set() or self._closed:
                        return
                    self._drafts[key] = draft

    def _current_drafter(self) -> Drafter:
        self._drafter = self._drafter or Drafter(self._model, self._workers)
        return self._drafter

    def _read(self, keys: list[str]) -> list[Draft]:
        with self._reading:
            images = [partial(read_image, self._cache.image(key)) for key in keys]
            drafts = self._current_drafter().read(images)
            with self._changed:
                self._drafts.update(zip(keys, drafts, strict=True))
                for key in keys:
                    self._undrafted.pop(key, None)
        return drafts
