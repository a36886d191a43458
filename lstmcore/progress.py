"""Progress of a long step: a bar on a terminal, and a plain line now and then in logs."""

import logging
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from types import TracebackType
from typing import TextIO

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 15.0
SECONDS_BETWEEN_DRAWS = 0.2
BAR_WIDTH = 10
_ERASE_LINE = "\r\x1b[K"


class Console(logging.StreamHandler[TextIO]):
    """Sends messages to stderr. On a terminal it keeps a status line below them."""

    def __init__(self, label: str = "", status_line: bool = True) -> None:
        super().__init__(sys.stderr)
        self.label = label
        self.has_status_line = status_line and self.stream.isatty()
        self._status = ""

    def emit(self, record: logging.LogRecord) -> None:
        if not (self.has_status_line and record.name == log.name):
            self._write(f"{self.label}{self.format(record)}\n")

    def show(self, status: str) -> None:
        """Replace the status line; the empty string removes it."""
        if self.has_status_line and self.lock:
            with self.lock:
                self._status = status[: shutil.get_terminal_size().columns - 1]
                self._write("")

    def _write(self, lines: str) -> None:
        if self.has_status_line:
            lines = _ERASE_LINE + lines + self._status
        try:
            self.stream.write(lines)
            self.stream.flush()
        except OSError:
            # A closed terminal or pipe must not end a training.
            self.has_status_line = False


class Progress:
    """Counts work towards `total`, from any thread. `done` is the work of an earlier start."""

    def __init__(self, description: str, total: int, unit: str = "lines", done: int = 0) -> None:
        self.description, self.total, self.unit, self.done = description, total, unit, done
        # The rate is measured from the second of these: the first work may compile kernels.
        self._marks = [(monotonic(), done)]
        self._figures: dict[str, object] = {}
        self._logged = self._drawn = self._marks[0][0]
        self._lock = threading.Lock()
        handlers = logging.getLogger("lstmcore").handlers
        self._consoles = [handler for handler in handlers if isinstance(handler, Console)]

    def __enter__(self) -> "Progress":
        self._show(f"{self.description} {self._bar()}")
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self._show("")

    def advance(self, amount: int, **figures: object) -> None:
        """Add finished work. Figures show as "name value", floats with two decimals."""
        with self._lock:
            self.done += amount
            self._figures.update(figures)
            now = monotonic()
            if now - self._logged >= SECONDS_BETWEEN_LINES:
                self._logged = now
                count = f"{self.done:,} of {self.total:,} {self.unit}"
                log.info("%s: %s, %s", self.description, count, self._details(now))
            if now - self._drawn >= SECONDS_BETWEEN_DRAWS:
                self._drawn = now
                self._show(f"{self.description} {self._bar()} {self._details(now)}")
            if len(self._marks) == 1:
                self._marks.append((now, self.done))

    def _show(self, status: str) -> None:
        for console in self._consoles:
            console.show(status)

    def _bar(self) -> str:
        share = min(self.done / max(self.total, 1), 1.0)
        return f"[{'#' * round(share * BAR_WIDTH):.<{BAR_WIDTH}}] {share:.0%}"

    def _details(self, now: float) -> str:
        since, done_before = self._marks[-1]
        rate = (self.done - done_before) / max(now - since, 1e-9)
        parts = [f"{rate:,.0f} {self.unit}/s"]
        if rate > 0:
            parts.append(f"{duration(max(self.total - self.done, 0) / rate)} left")
        for name, value in self._figures.items():
            if value is not None:
                parts.append(
                    f"{name} {value:.2f}" if isinstance(value, float) else f"{name} {value}"
                )
        return ", ".join(parts)


def log_detail(line: str) -> None:
    """Write a line of statistics to logs and pipes, but not to a terminal that shows the bar."""
    log.info("%s", line)


def duration(seconds: float) -> str:
    """Write a time span as 4:05 or 1:04:05."""
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


@contextmanager
def quietly() -> Iterator[None]:
    """Drop the messages of work that is only a means to something else."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def log_to(*handlers: logging.Handler) -> None:
    """Send the package's messages to these handlers, in place of any before."""
    package = logging.getLogger("lstmcore")
    package.setLevel(logging.INFO)
    package.handlers = list(handlers)
