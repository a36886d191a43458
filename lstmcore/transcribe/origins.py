"""Where on their pages the lines of a run lie, and small copies of those pages."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

from lstmcore.config.settings import Settings
from lstmcore.corpus.cutting import box_of, in_pixels
from lstmcore.corpus.faults import printable
from lstmcore.corpus.readers import FORMATS
from lstmcore.corpus.records import PAGE_TEXT, Point, Sheet
from lstmcore.documents import Document
from lstmcore.errors import LstmcoreError
from lstmcore.images.pages import open_page
from lstmcore.pages.aligned import named_place
from lstmcore.pages.texts import scans_of_run
from lstmcore.pages.truth import has_outlines, outlined_sheets
from lstmcore.runfolder.digests import digest
from lstmcore.transcribe.cuts import preview_of

PAGES_KEPT = 32


class Origins:
    """The places of the lines with these `names`, of a run whose ground truth has `formats`."""

    def __init__(self, names: Collection[str], formats: Collection[str], run: Settings) -> None:
        self._places: dict[str, tuple[str, Sheet, list[Point]]] = {}
        self._sheets: dict[str, Sheet] = {}
        self._opened = lru_cache(PAGES_KEPT)(self._open)
        with suppress(LstmcoreError):  # The sources may be gone. The run still has the lines.
            for name, sheet, outline in _places(names, formats, run):
                page_id = digest([printable(sheet.image), sheet.frame, sheet.size])
                self._places[name], self._sheets[page_id] = (page_id, sheet, outline), sheet

    def of(self, name: str) -> Document:
        """Give the id of a line's `page`, and its `box` as shares of that, if it can be shown."""
        if name not in self._places:
            return {}
        page_id, sheet, outline = self._places[name]
        if not (opened := self._opened(page_id)):
            return {}
        box = box_of(in_pixels(outline, sheet, opened[0]))
        return {"page": page_id, "box": np.divide(box, opened[0] * 2).clip(0, 1).round(4).tolist()}

    def page(self, page_id: str) -> bytes | None:
        opened = self._opened(page_id) if page_id in self._sheets else None
        return opened[1] if opened else None

    def _open(self, page_id: str) -> tuple[tuple[int, int], bytes] | None:
        sheet = self._sheets[page_id]
        with suppress(LstmcoreError):
            image = open_page(Path(sheet.image), sheet.frame, sheet.size)
            return image.size, preview_of(image)
        return None


def _places(
    names: Collection[str], formats: Collection[str], run: Settings
) -> Iterator[tuple[str, Sheet, list[Point]]]:
    for name in names if PAGE_TEXT in formats else ():
        if place := named_place(name):
            image, frame, (left, top, right, bottom) = place
            sheet = Sheet(PAGE_TEXT, "", image, [], "", frame=frame)
            yield name, sheet, [(left, top), (right, bottom)]
    if any(kind in FORMATS and has_outlines(kind) for kind in formats):
        found = outlined_sheets(scan for _, scan in scans_of_run(run))
        for sheet in (one for one in found if isinstance(one, Sheet)):
            for name, _, outline, _ in sheet.regions:
                if printable(name) in names and outline:
                    yield printable(name), sheet, outline
