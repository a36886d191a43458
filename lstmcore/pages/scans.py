"""The pages in image files, multi-page TIFFs and PDFs. Pixels are read one page at a time."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from lstmcore.corpus.filenames import list_folder
from lstmcore.corpus.records import IMAGE_SUFFIXES
from lstmcore.errors import LstmcoreError
from lstmcore.images.pages import count_pages, open_page

SCAN_SUFFIXES = (*IMAGE_SUFFIXES, ".pdf")


class Page(NamedTuple):
    """One of the `frames` pages of a file, counted from 0."""

    file: Path
    frame: int = 0
    frames: int = 1

    def __str__(self) -> str:
        return f"{self.file}, page {self.frame + 1}" if self.frames > 1 else str(self.file)

    @property
    def stem(self) -> str:
        """A name for files that are made from this page."""
        return f"{self.file.stem}-{self.frame + 1:04}" if self.frames > 1 else self.file.stem

    def open(self) -> Image.Image:
        """Decode the page to grey or RGB, upright by its EXIF orientation."""
        return open_page(self.file, self.frame)


def list_pages(sources: Iterable[Path]) -> list[Page]:
    """List the pages of files and folders, with `2.png` before `10.png`, and each file once."""
    files = {os.path.realpath(file): file for source in sources for file in scan_files(source)}
    return [page for file in files.values() for page in pages_of(file)]


def pages_of(file: Path) -> list[Page]:
    """List the pages of one file. Only a TIFF or a PDF is opened for that."""
    frames = count_pages(file)
    return [Page(file, frame, frames) for frame in range(frames)]


def scan_files(source: Path) -> list[Path]:
    """List the images and PDFs in a folder and below it, or return the file that is named."""
    if not os.path.exists(source):  # noqa: PTH110 (it never raises)
        raise LstmcoreError(f"{source}: there is no such file or folder. Check the path.")
    return list(_files_below(source, set())) if source.is_dir() else [source]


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
