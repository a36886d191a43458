"""Standing between Snakemake and the user's terminal."""

import io
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, TextIO

from lstmcore.errors import LstmcoreError


class _Both(io.StringIO):
    def __init__(self, *streams: TextIO) -> None:
        super().__init__()
        self._streams = streams

    def write(self, text: str) -> int:
        for stream in self._streams:
            with suppress(OSError):
                print(text, end="", file=stream, flush=True)
        return len(text)


class Hush(logging.Filter):
    """Keeps plain Snakemake's account of its jobs off the terminal, whenever it `applies`.

    Its warnings and its own errors pass. A step that fails has said why itself.
    """

    def __init__(self, applies: Callable[[], bool]) -> None:
        super().__init__()
        self.applies, self.has_failed = applies, False

    def filter(self, record: logging.LogRecord) -> bool:
        from snakemake.common import NOTHING_TO_BE_DONE_MSG
        from snakemake_interface_logger_plugins.common import LogEvent

        if not self.applies() or record.msg == NOTHING_TO_BE_DONE_MSG:
            return True
        self.has_failed |= getattr(record, "event", None) == LogEvent.JOB_ERROR
        is_of_a_step = self.has_failed or getattr(record, "exception", "") == "RuleException"
        return record.levelno >= logging.WARNING and not is_of_a_step


@contextmanager
def messages_to(path: Path, echo: bool) -> Iterator[list[logging.LogRecord]]:
    """Divert this process's stderr, but not that of the steps, and yield Snakemake's errors.

    With `echo`, it gets the messages too.
    """
    try:
        path.parent.mkdir(exist_ok=True)
        file = path.open("w", encoding="utf-8", errors="replace")
    except OSError as error:
        raise LstmcoreError(
            f"{path}: cannot be written ({error.strerror}). Check free space and permissions."
        ) from error
    errors = BufferingHandler(sys.maxsize)
    errors.setLevel(logging.ERROR)
    logging.getLogger("snakemake").addHandler(errors)
    try:
        with redirect_stderr(_Both(file, sys.stderr) if echo else file):
            yield errors.buffer
    finally:
        logging.getLogger("snakemake").removeHandler(errors)
        with suppress(OSError):
            file.close()


@contextmanager
def interrupts_noted() -> Iterator[list[int]]:
    """Yield a list that gets an entry on Ctrl-C, which Snakemake reports as a failure."""
    interrupts: list[int] = []

    def note(number: int, _frame: object) -> None:
        interrupts.append(number)
        raise KeyboardInterrupt

    before = signal.getsignal(signal.SIGINT)
    if before is signal.default_int_handler:
        signal.signal(signal.SIGINT, note)
    try:
        yield interrupts
    finally:
        signal.signal(signal.SIGINT, before)


class _MaybeUnread(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


@contextmanager
def unread_output_dropped() -> Iterator[None]:
    """Let Snakemake go on printing after `head` or a pager has closed the pipe."""

    def guarded(stream: TextIO | None) -> TextIO:
        raw = _MaybeUnread(os.dup(stream.fileno()) if stream else os.devnull, "w")
        return io.TextIOWrapper(raw, errors="backslashreplace", write_through=True)

    with redirect_stdout(guarded(sys.stdout)), redirect_stderr(guarded(sys.stderr)):
        yield
