"""What the user sees: messages, and progress as a bar or else as a plain line now and then.

A message is written for someone who knows nothing of neural networks. All else is a detail.
"""

import logging
import shutil
import sys
import textwrap
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from types import TracebackType
from typing import TextIO

log = logging.getLogger(__name__)
_details = logging.getLogger("lstmcore.details")

SECONDS_BETWEEN_LINES = 15.0
SECONDS_BETWEEN_DRAWS = 0.2
BAR_WIDTH = 10
_ERASE_LINE = "\r\x1b[K"


class Console(logging.StreamHandler[TextIO]):
    """Sends messages to stderr. On a terminal it keeps a status line below them.

    Each line starts with `prefix`. Details are left out unless it is `verbose`.
    """

    def __init__(self, prefix: str = "", status_line: bool = True, verbose: bool = False) -> None:
        super().__init__(sys.stderr)
        self._prefix, self._verbose = prefix, verbose
        self.has_status_line = status_line and self.stream.isatty()
        self._status = ""

    def emit(self, record: logging.LogRecord) -> None:
        is_drawn = self.has_status_line and record.name == log.name
        if not is_drawn and (self._verbose or record.name != _details.name):
            self._write(textwrap.indent(f"{self.format(record)}\n", self._prefix))

    def show(self, status: str) -> None:
        """Replace the status line; the empty string removes it."""
        if self.has_status_line and self.lock:
            with self.lock:
                status = textwrap.indent(status, self._prefix)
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
        self._remark = self._share_logged = ""
        self._logged = self._drawn = self._marks[0][0]
        self._lock = threading.Lock()
        handlers = logging.getLogger("lstmcore").handlers
        self._consoles = [handler for handler in handlers if isinstance(handler, Console)]

    def __enter__(self) -> Progress:
        self._show(f"{self.description} {self._bar()}")
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self._show("")

    def advance(self, amount: int, remark: str = "") -> None:
        """Add finished work. A remark is shown after the time that is left."""
        with self._lock:
            self.done += amount
            self._remark = remark or self._remark
            now = monotonic()
            if now - self._logged >= SECONDS_BETWEEN_LINES:
                self._logged = now
                self._log(now)
            if now - self._drawn >= SECONDS_BETWEEN_DRAWS:
                self._drawn = now
                self._show(", ".join([f"{self.description} {self._bar()}", *self._outlook(now)]))
            if len(self._marks) == 1:
                self._marks.append((now, self.done))

    @property
    def share(self) -> float:
        return min(self.done / max(self.total, 1), 1.0)

    def _log(self, now: float) -> None:
        if (share := f"{self.share:.0%}") != self._share_logged:
            self._share_logged = share
            log.info("%s: %s", self.description, ", ".join([f"{share} done", *self._outlook(now)]))
        log_detail(f"{self.done:,} of {self.total:,} {self.unit}, {self._rate(now):,.0f} a second")

    def _show(self, status: str) -> None:
        for console in self._consoles:
            console.show(status)

    def _bar(self) -> str:
        return f"[{'#' * round(self.share * BAR_WIDTH):.<{BAR_WIDTH}}] {self.share:.0%}"

    def _rate(self, now: float) -> float:
        since, done_before = self._marks[-1]
        return (self.done - done_before) / max(now - since, 1e-9)

    def _outlook(self, now: float) -> Iterator[str]:
        if (rate := self._rate(now)) > 0:
            yield f"{duration(max(self.total - self.done, 0) / rate)} left"
        if self._remark:
            yield self._remark


def log_detail(line: str, level: int = logging.INFO) -> None:
    """Write a line for experts to the log files. The terminal shows it only with --verbose."""
    _details.log(level, "%s", line)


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
