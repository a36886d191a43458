"""The pages in image files, multi-page TIFFs and PDFs. Pixels are read one page at a time."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from lstmcore.corpus.scan_files import scan_files
from lstmcore.images.pages import count_pages, open_page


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
    files = {os.path.realpath(file): file for each in sources for file in scan_files(each)}
    return [page for file in files.values() for page in pages_of(file)]


def pages_of(file: Path) -> list[Page]:
    """List the pages of one file. Only a TIFF or a PDF is opened for that."""
    frames = count_pages(file)
    return [Page(file, frame, frames) for frame in range(frames)]
