"""Transcribing scans: drafts come from a model, and confirmed lines become pairs."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np

from lstmcore.config.settings import Settings
from lstmcore.corpus.faults import counted
from lstmcore.corpus.shapes import is_one_line
from lstmcore.documents import Document, read_document
from lstmcore.errors import LstmcoreError
from lstmcore.files import available_cores, read_bytes
from lstmcore.images.decode import MAX_FILE_BYTES, decode_image, encode_png
from lstmcore.model.model import Model
from lstmcore.pages.scans import Page
from lstmcore.pages.tesseract import require_tesseract
from lstmcore.runfolder import layout
from lstmcore.runfolder.digests import file_digest, with_absolute_paths
from lstmcore.tessformat.loading import load_model
from lstmcore.transcribe import ordering
from lstmcore.transcribe.cuts import CutCache
from lstmcore.transcribe.desk import Decision, Desk
from lstmcore.transcribe.pairs import TRAINING, VALIDATION, Pairs
from lstmcore.transcribe.sources import RESULTS, list_sources
from lstmcore.transcribe.supply import Supply

FEWEST_TO_TRAIN = 10
SAMPLE_TEXTS = 50
PROBLEMS_SHOWN = 20


class ScanDesk(Desk):
    """`settings` are those of retraining. Their start model makes the first drafts."""

    def __init__(
        self, sources: Sequence[Path], folder: Path, settings: Settings, cores: int | None
    ) -> None:
        folder = folder.absolute()
        settings = with_absolute_paths(settings.model_copy(update={"output": folder / RESULTS}))
        assert settings.start_model
        model = load_model(settings.start_model, settings.finetune.starter)
        pages, problems = list_sources(sources, folder)
        _require_tesseract_for(pages[0], model.vertical)
        super().__init__(folder, settings.folder, cores)
        self._settings, self._pairs = settings, Pairs(folder)
        self._published = layout.model_file(self.run, settings.name)
        self._cache = CutCache(self.own / "cache", model.vertical)
        self._right_to_left = model.codec.bidirectional
        self._model_file = Path(settings.start_model)
        if retrained := self._retrained_model():
            model, self._model_file = retrained, self._published
        self._supply = Supply(pages, self._cache, model, cores or available_cores())
        for problem in problems:
            self._supply.complain(problem)

    def __enter__(self) -> Self:
        self._supply.start(self._model_file)
        return self

    def __exit__(self, *_: object) -> None:
        self._supply.close()
        super().__exit__()

    def __contains__(self, key: str) -> bool:
        return key in self._supply.cuts or key in self._pairs.texts

    def image(self, key: str) -> bytes:
        encoded = self._pixels(key)
        if self._cache.vertical:  # Lay it beside its text.
            pixels = decode_image(encoded, key)
            return encode_png(np.rot90(pixels)) if pixels.shape[0] > pixels.shape[1] else encoded
        return encoded

    def page(self, page_id: str) -> bytes | None:
        if any(cut.page == page_id for cut in list(self._supply.cuts.values())):
            return read_bytes(self._cache.preview(page_id), MAX_FILE_BYTES)
        return None

    def _pixels(self, key: str) -> bytes:
        file = self._cache.image(key) if key in self._supply.cuts else self._pairs.image(key)
        return read_bytes(file, MAX_FILE_BYTES)

    def _described(self, key: str, decision: Decision) -> Document:
        pieces = [(decision.text, False)]
        if not (cut := self._supply.cuts.get(key)):  # Its page is no longer among the sources.
            return {"label": self._pairs.image(key).name, "pieces": pieces}
        if not decision.text:
            pieces = self._supply.draft(key).pieces()
        return {"label": cut.label, "pieces": pieces, "page": cut.page, "box": cut.box}

    def _truths(self) -> dict[str, float]:
        return self._pairs.times

    def _truth(self, key: str) -> Decision | None:
        text = self._pairs.text(key)
        return None if text is None else Decision("confirmed", text)

    def _store(self, key: str, decision: Decision) -> bool:
        cut = self._supply.cuts.get(key)
        if decision.state == "confirmed":
            self._pairs.write(key, cut.stem if cut else "", self._pixels(key), decision.text)
            return True
        self._pairs.remove(key)
        return False

    def _choose(self, taken: set[str], held: set[str]) -> str | None:
        self._supply.keep_ahead_of(len(taken) + len(held))
        closed = taken | held
        drafts = {key: draft for key, draft in self._supply.drafts().items() if key not in closed}
        held_out = sum(map(ordering.validates, held))
        training = self._pairs.count(TRAINING) + len(held) - held_out
        validation = self._pairs.count(VALIDATION) + held_out
        return ordering.choose(drafts, training, validation) if drafts else None

    def _sample_texts(self) -> Iterable[str]:
        return (draft.text for draft in islice(self._supply.drafts().values(), SAMPLE_TEXTS))

    def _status(self) -> Document:
        supply, confirmed = self._supply, len(self._pairs.texts)
        missing = FEWEST_TO_TRAIN - confirmed
        return {
            "mode": "scans",
            "saved_in": str(self.folder),
            "confirmed": confirmed,
            "found": len(supply.cuts),
            "pages": [supply.pages_done, supply.pages],
            "more": not supply.is_exhausted,
            "problems": supply.problems[:PROBLEMS_SHOWN],
            "right_to_left": self._right_to_left,
            "obstacle": missing > 0 and f"Confirm {counted(missing, 'more line')} to retrain.",
        }

    def _train_settings(self) -> Document:
        """Always start from the given model: an earlier result has learnt slips since mended."""
        copy = self.own / "lines"
        self._pairs.copy_to(copy)
        values = self._settings.model_dump(mode="json", exclude_unset=True)
        for role, name in ((TRAINING, "ground_truth"), (VALIDATION, "validation_data")):
            ours = [str(copy / role)] if self._pairs.count(role) else []
            values[name] = [*ours, *values.get(name, ())]
        return values

    def _refresh(self) -> None:
        self._supply.use(load_model(self._published))

    def _retrained_model(self) -> Model | None:
        """Return what an earlier sitting made of the same start model."""
        with suppress(LstmcoreError, KeyError, TypeError):
            start = read_document(self.run / layout.METRICS)["start_model"]
            if file_digest(start) == file_digest(self._settings.start_model or ""):
                model = load_model(self._published)
                self._read_result()
                return model
        return None


def _require_tesseract_for(page: Page, vertical: bool) -> None:
    try:
        require_tesseract()
    except LstmcoreError:
        if not is_one_line(page.open(), vertical):
            raise
