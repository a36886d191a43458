"""Listing the images and PDFs below a folder, whatever they show."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from lstmcore.corpus.filenames import list_folder
from lstmcore.corpus.records import IMAGE_SUFFIXES
from lstmcore.errors import LstmcoreError

SCAN_SUFFIXES = (*IMAGE_SUFFIXES, ".pdf")


def scan_files(source: Path, skip: Path | None = None) -> list[Path]:
    """List the images and PDFs in a folder and below it, but not in `skip`, or the named file."""
    if not os.path.exists(source):  # noqa: PTH110 (it never raises)
        raise LstmcoreError(f"{source}: there is no such file or folder. Check the path.")
    seen = {skip.resolve()} if skip else set()
    return list(_files_below(source, seen)) if source.is_dir() else [source]


def natural_order(name: str) -> list[tuple[str, int]]:
    """Sort names as people number pages."""
    parts = re.findall(r"(?=.)(\D*)(\d{0,30})", name)
    return [(text, int(number or -1)) for text, number in parts]


def _files_below(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    try:
        names, folders = list_folder(str(folder))
    except OSError as error:
        raise LstmcoreError(
            f"{folder}: cannot be listed ({error.strerror}). Check its permissions."
        ) from error
    for name in sorted(names, key=natural_order):
        if name.lower().endswith(SCAN_SUFFIXES):
            yield folder / name
    for name in sorted(folders, key=natural_order):
        yield from _files_below(folder / name, seen)
