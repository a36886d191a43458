"""Locks that the kernel releases when their process ends, however it ends."""

import fcntl
import logging
from pathlib import Path
from typing import BinaryIO

from lstmcore.errors import LstmcoreError

log = logging.getLogger(__name__)


def try_lock(path: Path, wait: bool = False) -> BinaryIO | None:
    """Return an open file that holds the lock until it is closed, or None if another has it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("ab")
    except OSError as error:
        raise LstmcoreError(
            f"{path.parent}: cannot be written ({error.strerror}). "
            "Check free space and permissions, or choose another output folder."
        ) from error
    try:
        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    except OSError:
        log.warning("%s: this file system has no locks. Do not start a second run.", path.parent)
    return file
