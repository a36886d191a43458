"""Reading text, writing files atomically, and what the operating system grants us."""

import glob
import math
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lstmcore.errors import InputError, LstmcoreError

LEFTOVER = ".lstmcore-[0-9]*.tmp"
"""Matches the end of the name of a file that was left half written."""
CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")


class NotUtf8(InputError):
    """A text file in another encoding."""

    def __init__(self, path: Path | str, sign: str) -> None:
        super().__init__(path, f"the text is not UTF-8 ({sign})", "Save it again as UTF-8.")


def read_bytes(path: Path | str, limit: int) -> bytes:
    """Return the content of a file of at most `limit` bytes."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path costs as much as a read)
            if os.fstat(file.fileno()).st_size > limit:
                cause = f"the file is larger than the limit of {limit:,} bytes"
                raise InputError(path, cause, "Check that it is the file you meant.")
            return file.readall()
    except OSError as error:
        raise unreadable(path, error) from error


def unreadable(path: str | Path, error: OSError) -> InputError:
    """Put into words why a file cannot be opened."""
    cause = f"cannot be read ({error.strerror})"
    return InputError(path, cause, "Check the path and its permissions.")


def read_text(path: Path | str, limit: int) -> str:
    """Return the text of a UTF-8 file of at most `limit` bytes, without a byte order mark."""
    try:
        text = read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise NotUtf8(path, f"byte {error.start}") from error
    if "\0" in text:
        raise NotUtf8(path, "it has zero bytes, as UTF-16 has")
    return text


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary name to write to; it replaces `path` only if the block succeeds."""
    temporary = path.parent / f".{path.name}.lstmcore-{os.getpid()}.tmp"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            with temporary.open("rb") as written:
                os.fsync(written.fileno())
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise LstmcoreError(
            f"{path}: cannot be written ({cause}). "
            "Check free space and permissions, then run the same command again."
        ) from error


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace `path` by `content` (text as UTF-8), or leave it as it was."""
    with atomic(path) as temporary:
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def new_folder(output: Path) -> Iterator[Path]:
    """Yield a folder to write into. Its files appear in `output` once they are all there."""
    try:
        exists = output.exists()
        staging = output / ".partial" if exists else output.with_name(f".{output.name}.partial")
        if exists and any(not file.name.startswith(".") for file in output.iterdir()):
            raise LstmcoreError(f"{output}: the folder is not empty. Name a new one, or empty it.")
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir(parents=True)
        try:
            yield staging
            if exists:
                for file in list(staging.iterdir()):
                    file.rename(output / file.name)
            else:
                staging.rename(output)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    except OSError as error:
        raise LstmcoreError(
            f"{output}: the lines cannot be written ({error.strerror or error}). "
            "Check the path, free space and permissions."
        ) from error


def remove_leftovers(path: Path) -> None:
    """Delete what killed processes left of their attempts to write `path`."""
    for leftover in path.parent.glob(f".{glob.escape(path.name)}{LEFTOVER}"):
        leftover.unlink(missing_ok=True)


def available_cores() -> int:
    """Count the cores that this process may run on, within a container's quota."""
    return min([os.process_cpu_count() or 1, *_quotas()])


def _quotas() -> Iterator[int]:
    """Yield the cores that each control group around this process allows."""
    groups = []
    with suppress(OSError):
        groups = [line.split(":", 2)[1:] for line in OWN_CGROUPS.read_text().splitlines()]
    for controllers, name in groups:
        if controllers and "cpu" not in controllers.split(","):
            continue
        # Version 1 has a folder for each controller, and two files in place of one.
        files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        group = Path(name.lstrip("/"))
        for folder in (CGROUPS / controllers / each for each in (group, *group.parents)):
            with suppress(OSError, ValueError):
                quota, period = map(int, " ".join((folder / f).read_text() for f in files).split())
                if quota > 0:
                    yield math.ceil(quota / period)
