"""The envelope of every HDF5 file: its kind, its format version and its id."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import h5py

from lstmcore.errors import LstmcoreError
from lstmcore.files import atomic

FORMAT_VERSIONS = {"corpus": 1, "model": 1, "minibatches": 1, "evaluation": 1}


class DamagedFile(LstmcoreError):
    """A file whose content is lost, unlike one that is out of reach or too new."""


@contextmanager
def create(path: Path, kind: str, key: str) -> Iterator[h5py.File]:
    """Write a file atomically. `key` identifies the settings and inputs that made it."""
    # Through a Python file, a full disk is an ordinary OSError and HDF5 takes no lock of its own.
    with atomic(path) as temporary, temporary.open("w+b") as raw, h5py.File(raw, "w") as file:
        file.attrs.update(
            kind=kind, format_version=FORMAT_VERSIONS[kind], id=key, lstmcore=version("lstmcore")
        )
        yield file


@contextmanager
def open_file(path: Path, kind: str | None = None) -> Iterator[h5py.File]:
    """Read one of our files, of the given kind if one is named."""
    try:
        with h5py.File(path, "r", locking=False) as file:
            _check_envelope(path, file, kind)
            yield file
    except FileNotFoundError as error:
        raise LstmcoreError(f"{path}: there is no such file. Check the path.") from error
    except IsADirectoryError as error:
        raise LstmcoreError(f"{path}: this is a folder. Name the file in it.") from error
    except PermissionError as error:
        raise LstmcoreError(f"{path}: cannot be read. Check its permissions.") from error
    except (OSError, KeyError, RuntimeError) as error:
        raise DamagedFile(
            f"{path}: the file is damaged or is not HDF5 ({error}). "
            "Restore it, or delete it and run the step that made it again."
        ) from error


def file_id(path: Path) -> str:
    """Return the id that `create` stored."""
    with open_file(path) as file:
        return str(file.attrs["id"])


def _check_envelope(path: Path, file: h5py.File, kind: str | None) -> None:
    found = str(file.attrs.get("kind"))
    if found not in FORMAT_VERSIONS:
        raise DamagedFile(f"{path}: this HDF5 file was not written by lstmcore. Check the path.")
    if kind not in (None, found):
        raise LstmcoreError(f"{path}: this is a {found} file, but a {kind} file is needed here.")
    if file.attrs["format_version"] > FORMAT_VERSIONS[found]:
        raise LstmcoreError(
            f"{path}: its format version is {file.attrs['format_version']}, and this lstmcore "
            f"reads up to {FORMAT_VERSIONS[found]}. Upgrade lstmcore."
        )
