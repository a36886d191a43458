"""What is known of one page, kept on disk so that a rerun repeats only the pages that changed."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from lstmcore.documents import Document, read_document, write_document
from lstmcore.errors import LstmcoreError
from lstmcore.images.pages import page_digest
from lstmcore.pages.finding import LineBox, cut_line
from lstmcore.pages.layouts import Layouts, find_layouts
from lstmcore.pages.scans import Page
from lstmcore.pages.tesseract import require_tesseract
from lstmcore.runfolder.digests import DIGEST_LENGTH, digest, file_digest

VERSION = 1  # Raise it when the same page would get other boxes or readings.
MODELS_KEPT = 2  # the start model and the adapted one


class KnownPage:
    """A page with its layouts and readings. Its pixels are decoded only if something is missing."""

    def __init__(self, page: Page, folder: Path) -> None:
        self.page = page
        if page.frames == 1:
            content = file_digest(page.file)
        else:  # The other pages of its file may have changed.
            content = f"{self.image.size} {page_digest(self.image).hex()}"
        self.key = digest([VERSION, require_tesseract(), content])
        self._file = folder / f"{self.key}.json"
        self._known: Document = {"readings": {}}
        self._is_saved = True
        with suppress(LstmcoreError):
            self._known = read_document(self._file)

    @cached_property
    def image(self) -> Image.Image:
        return self.page.open()

    def layouts(self) -> Layouts:
        if "layouts" not in self._known:
            self._known["layouts"], self._is_saved = find_layouts(self.image, self.page), False
        return [[LineBox(*box) for box in layout] for layout in self._known["layouts"]]

    def readings(
        self, model_id: str, read: Callable[[list[np.ndarray]], list[str]], boxes: list[LineBox]
    ) -> list[str]:
        """Return a model's readings of some boxes. `read` gets those that it has not read yet."""
        known = self._known["readings"].pop(model_id, {})
        self._known["readings"][model_id] = known  # The last is the one that was used last.
        names = {box: " ".join(map(str, box)) for box in boxes}
        if new := [box for box in names if names[box] not in known]:
            texts = read([cut_line(self.image, box) for box in new])
            known.update(zip(map(names.get, new), texts, strict=True))
            self._is_saved = False
        return [known[names[box]] for box in boxes]

    def save(self) -> None:
        if not self._is_saved:
            readings = dict([*self._known["readings"].items()][-MODELS_KEPT:])
            write_document(self._file, self._known | {"readings": readings})


def forget_others(folder: Path, keys: set[str]) -> None:
    for file in folder.glob(f"{'[0-9a-f]' * DIGEST_LENGTH}.json"):
        if file.stem not in keys:
            file.unlink()
