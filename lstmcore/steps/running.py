"""What surrounds every step: its logs, its key, and its end when the workflow is gone."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from lstmcore.errors import LstmcoreError
from lstmcore.progress import Console, log_to
from lstmcore.steps.identity import code_digest, digest, file_digest

log = logging.getLogger(__name__)

SECONDS_BETWEEN_CHECKS = 0.2
WRITTEN_BY_STEPS = ("output", "decisions", "metrics", "checkpoints", "cores")


def start_logs(step: str, files: Sequence[Path], label: str | None) -> list[logging.Handler]:
    """Send messages to stderr and append them to `files`. Return the handlers of the files."""
    # On a full disk, the step's own error is the one to show.
    logging.raiseExceptions = False
    prefix = f"[{label}] " if label else ""
    layout = logging.Formatter(
        "{asctime} {step}: {prefix}{message}",
        "%Y-%m-%d %H:%M:%S",
        style="{",
        defaults={"step": step, "prefix": prefix},
    )
    handlers: list[logging.Handler] = []
    for file in files:
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            handlers.append(logging.FileHandler(file, encoding="utf-8", errors="replace"))
            handlers[-1].setFormatter(layout)
    log_to(Console(prefix, status_line=not label), *handlers)
    return handlers


class LoggedFailure(AbstractContextManager[None]):
    """Puts the reason why a step failed in its log files, and in plain words where it can."""

    def __init__(self, files: list[logging.Handler]) -> None:
        self._files = files

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if isinstance(error, LstmcoreError | OSError | MemoryError):
            message = _in_plain_words(error)
            for file in self._files:
                file.handle(logging.makeLogRecord({"msg": f"Error: {message}"}))
            raise LstmcoreError(message) from error
        if isinstance(error, Exception):
            log.error("This is a fault in lstmcore.", exc_info=error)
            sys.exit(1)


def _in_plain_words(error: LstmcoreError | OSError | MemoryError) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory. Free some, or lower data.cache_mb or --cores."
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return (
            f"{place}{error.strerror or error}. "
            "Check free space and permissions, then run the same command again."
        )
    return str(error)


def end_with(parent: int) -> None:
    """Stop, as on SIGTERM, once this process has lost its parent: nobody would take its result."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(SECONDS_BETWEEN_CHECKS)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()


def key_by_hand(step: str, arguments: dict[str, Any]) -> str:
    """Make a key outside the workflow, from the code, all settings and the input files."""

    def identity(value: Any) -> Any:
        if isinstance(value, list):
            return [identity(item) for item in value]
        return file_digest(value) if isinstance(value, Path) else repr(value)

    read = {name: value for name, value in arguments.items() if name not in WRITTEN_BY_STEPS}
    return digest([code_digest(step), {name: identity(value) for name, value in read.items()}])
