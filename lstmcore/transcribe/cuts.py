"""Cutting sources into lines, once: the cuts and a small copy of each page are cached."""

import io
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from lstmcore.corpus.checks import pixel_digest
from lstmcore.corpus.faults import printable
from lstmcore.corpus.shapes import is_one_line, shape_fault
from lstmcore.documents import read_document, write_document
from lstmcore.errors import LstmcoreError
from lstmcore.files import write_atomically
from lstmcore.images.decode import encode_png, to_array
from lstmcore.pages.finding import cut_line, find_lines
from lstmcore.pages.scans import Page
from lstmcore.runfolder.digests import digest

KEY_DIGITS = 14
PREVIEW_SIZE = (1400, 2800)
MAX_STEM = 40


class Cut(NamedTuple):
    """A line. Its `key` follows from its pixels, and `stem` starts the names of its files.

    `box` gives left, top, right and bottom as shares of the page whose id is `page`.
    """

    key: str
    label: str
    stem: str
    page: str | None = None
    box: Sequence[float] | None = None


class CutCache:
    """Threads may share it."""

    def __init__(self, folder: Path, vertical: bool) -> None:
        self._folder, self.vertical = folder, vertical
        self._writing = threading.Lock()

    def image(self, key: str) -> Path:
        return self._folder / f"{key}.png"

    def preview(self, page_id: str) -> Path:
        return self._folder / f"{page_id}.jpg"

    def stored(self, pages: Sequence[Page]) -> dict[Page, list[Cut]]:
        """Return the lines of those pages that were cut before."""
        present, found = {file.name for file in self._folder.glob("*")}, {}
        for page in pages if present else ():
            if (name := f"{self._id(page)}.json") in present:
                with suppress(LstmcoreError, KeyError, TypeError):
                    cuts = [Cut(*row) for row in read_document(self._folder / name)["lines"]]
                    if all(self.image(cut.key).name in present for cut in cuts):
                        found[page] = cuts
        return found

    def cut(self, page: Page) -> list[Cut]:
        """Find the lines of a page, or take a line image as it is."""
        page_id, image = self._id(page), page.open()
        label = printable(str(page._replace(file=Path(page.file.name))))
        stem = re.sub(r"[^\w-]+", "-", printable(page.stem))[-MAX_STEM:].lstrip("-") or "line"
        cuts = []
        if is_one_line(image, self.vertical):
            if key := self._store(to_array(image)):
                cuts.append(Cut(key, label, stem))
        else:
            for number, box in enumerate(find_lines(image, page), 1):
                if key := self._store(cut_line(image, box)):
                    shares = np.divide(box, image.size * 2).round(4).tolist()
                    cuts.append(Cut(key, f"{label}, line {number}", stem, page_id, shares))
            write_atomically(self.preview(page_id), preview_of(image))
        write_document(self._folder / f"{page_id}.json", {"lines": cuts})
        return cuts

    def _store(self, pixels: np.ndarray) -> str | None:
        """Return the key, unless training would refuse these pixels whatever their text."""
        if shape_fault("", pixels, ""):
            return None
        key = f"{int.from_bytes(pixel_digest(pixels)) % 10**KEY_DIGITS:0{KEY_DIGITS}}"
        encoded = encode_png(pixels)
        with self._writing:  # Threads that meet the same line would share a temporary file.
            write_atomically(self.image(key), encoded)
        return key

    def _id(self, page: Page) -> str:
        version = None
        with suppress(OSError):
            status = page.file.stat()
            version = status.st_size, status.st_mtime_ns
        return digest([page.file.absolute(), version, page.frame, self.vertical])


def preview_of(image: Image.Image) -> bytes:
    """Shrink a page, and return it as a JPEG file."""
    image.thumbnail(PREVIEW_SIZE, Image.Resampling.HAMMING)
    file = io.BytesIO()
    image.save(file, "JPEG", quality=80)
    return file.getvalue()
