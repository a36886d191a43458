"""Standing between Snakemake and the user's terminal."""

import io
import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, TextIO

from lstmcore.errors import LstmcoreError


@contextmanager
def messages_to(path: Path) -> Iterator[list[logging.LogRecord]]:
    """Divert this process's stderr, but not that of the steps, and yield Snakemake's errors."""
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
        with redirect_stderr(file):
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
