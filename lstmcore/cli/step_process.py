"""What surrounds every step: its logs, its lock, and its end when nobody wants its result."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from lstmcore.corpus.pool import WATCHER
from lstmcore.errors import LstmcoreError
from lstmcore.files import write_atomically
from lstmcore.progress import Console, log_to
from lstmcore.runfolder.locking import try_lock

log = logging.getLogger(__name__)

SECONDS_BETWEEN_CHECKS = 0.2
LOG_LINE = "{asctime} {source}{message}"
ALIKE_IN_ALL_RUNS = ("initialise", "merge")  # Each run of a sweep would repeat their messages.


def start_logs(
    step: str, files: Sequence[Path], label: str | None, verbose: bool
) -> list[logging.Handler]:
    """Send messages to stderr and append them to `files`. Return the handlers of the files."""
    # On a full disk, the step's own error is the one to show.
    logging.raiseExceptions = False
    prefix = f"[{label}] " if label else ""
    defaults = {"source": f"{step}: {prefix}"}
    layout = logging.Formatter(LOG_LINE, "%Y-%m-%d %H:%M:%S", style="{", defaults=defaults)
    handlers: list[logging.Handler] = []
    for file in files:
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            handlers.append(logging.FileHandler(file, encoding="utf-8", errors="replace"))
            handlers[-1].setFormatter(layout)
    console = Console(f"  {prefix}", status_line=not label, verbose=verbose)
    if label and not verbose and step in ALIKE_IN_ALL_RUNS:
        console.setLevel(logging.WARNING)
    log_to(console, *handlers)
    return handlers


@contextmanager
def logged_failure(files: list[logging.Handler], label: str | None = None) -> Iterator[None]:
    """Put the reason why a step failed in its log files, and in plain words where that can be."""
    try:
        yield
    except (LstmcoreError, OSError, MemoryError) as error:
        message = _in_plain_words(error)
        for file in files:
            file.handle(logging.makeLogRecord({"msg": f"Error: {message}"}))
        raise LstmcoreError(f"[{label}] {message}" if label else message) from error
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)  # The workflow says so, once for all jobs.
    except Exception:
        log.exception("This is a fault in lstmcore.")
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


def end_when(unwanted: Callable[[], bool]) -> None:
    """Stop, as on SIGTERM, once nobody would take this process's result."""

    def watch() -> None:
        while not unwanted():
            time.sleep(SECONDS_BETWEEN_CHECKS)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, name=WATCHER, daemon=True).start()


@contextmanager
def sole_job(folder: Path, key: str) -> Iterator[None]:
    """Keep other jobs out of a folder. On a cluster, one of an earlier start may still be in it.

    That job goes on if it has the same key, since its checkpoint serves this one. Else it stops.
    """
    wanted = folder / "wanted-key"

    def superseded() -> bool:
        with suppress(OSError):
            return wanted.read_text() != key
        return False

    if (lock := try_lock(folder / "lock")) is None:
        log.info("Waiting for a job of an earlier start to end.")
        write_atomically(wanted, key)
        lock = try_lock(folder / "lock", wait=True)
    assert lock is not None
    with lock:
        wanted.unlink(missing_ok=True)
        end_when(superseded)
        yield
