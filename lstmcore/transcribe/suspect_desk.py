"""Going through a run's probably wrong transcriptions. Decisions go to its table of corrections."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lstmcore.config.loading import load_settings
from lstmcore.corpus.corrections import (
    CORRECT,
    EXCLUDE,
    Correction,
    locate,
    read_corrections,
    write_corrections,
)
from lstmcore.corpus.store import Corpus
from lstmcore.documents import Document, read_document
from lstmcore.errors import LstmcoreError
from lstmcore.images.decode import encode_png
from lstmcore.report.differences import marked
from lstmcore.runfolder import layout
from lstmcore.runfolder.digests import digest
from lstmcore.spreadsheet import read_table
from lstmcore.transcribe.desk import SETTLED, Decision, Desk
from lstmcore.transcribe.origins import Origins


class Suspect(NamedTuple):
    """A line with its text in the source, the text that the run had, and the model's reading."""

    name: str
    source: str
    text: str
    reading: str
    pixels: np.ndarray


class SuspectDesk(Desk):
    """`run` is <output>/<name>, or one of the runs of a sweep in it."""

    def __init__(self, run: Path, cores: int | None) -> None:
        run = run.resolve()
        in_sweep = run.parent.name == layout.RUNS and not (run / layout.WORK).is_dir()
        folder = run.parents[1] if in_sweep else run
        if not all((folder / file).is_file() for file in (layout.CORPUS, layout.FROZEN_SETTINGS)):
            raise LstmcoreError(
                f"{folder}: the run's lines are no longer in its {layout.WORK}/. "
                "Run its `lstmcore train` command again first."
            )
        super().__init__(folder, run, cores)
        self._settings = read_document(folder / layout.FROZEN_SETTINGS)
        self._stored = stored = load_settings(overrides=self._settings)
        named = stored.data.corrections not in (None, stored.folder / layout.CORRECTIONS)
        self._table = (named and stored.data.corrections) or folder / layout.CORRECTIONS
        self._refresh()
        self._read_result()

    def __contains__(self, key: str) -> bool:
        return key in self._suspects

    def image(self, key: str) -> bytes:
        return encode_png(self._suspects[key].pixels)

    def page(self, page_id: str) -> bytes | None:
        return self._origins.page(page_id)

    def decide(self, key: str, wanted: Decision, seen: Decision) -> Decision:
        if self.retraining.is_running:
            raise LstmcoreError("The run is reading the corrections. Wait for it, or stop it.")
        return super().decide(key, wanted, seen)

    def _refresh(self) -> None:
        rows = read_table(self.run / layout.SUSPECTS, ["line", "reading"]).values()
        with self.lock, Corpus(self.folder / layout.CORPUS) as corpus:
            places = {name: place for place, name in enumerate(corpus.names)}
            self._suspects: dict[str, Suspect] = {}
            for name, reading in rows:
                if (place := places.get(name)) is not None:
                    text = corpus.texts[place]
                    source = corpus.uncorrected.get(name, text)
                    # A line whose source is edited becomes another one, which nobody has checked.
                    key = digest([name, source])
                    self._suspects[key] = Suspect(name, source, text, reading, corpus.image(place))
            self._names = corpus.names
            names = {suspect.name for suspect in self._suspects.values()}
            self._origins = Origins(names, corpus.summary().get("formats", ()), self._stored)
            self._located: tuple[list[Correction], dict[str, Correction]] = [], {}

    def _rows(self) -> tuple[list[Correction], dict[str, Correction]]:
        """Read the table, which the user may edit too. Give all rows, and those of known lines."""
        rows = read_corrections(self._table) if self._table.exists() else []
        if rows != self._located[0]:
            found = locate(rows, self._names)
            self._located = rows, {self._names[place]: row for place, row in found.items()}
        return self._located

    def _in_force(self) -> dict[str, Correction]:
        """Give the rows of the suspects by their keys, whether the run has applied them or not."""
        by_name = self._rows()[1]
        return {
            key: row
            for key, suspect in self._suspects.items()
            if (row := by_name.get(suspect.name)) and row.was == suspect.source
        }

    def _described(self, key: str, decision: Decision) -> Document:
        suspect = self._suspects[key]
        pieces, reading = marked(decision.text or suspect.text, suspect.reading)
        card = {"label": suspect.name, "pieces": pieces, "reading": reading}
        return card | self._origins.of(suspect.name)

    def _truths(self) -> dict[str, float]:
        return dict.fromkeys(self._in_force(), 0.0)

    def _truth(self, key: str) -> Decision | None:
        if not (row := self._in_force().get(key)):
            return None
        return Decision("confirmed" if row.action == CORRECT else "rejected", row.text)

    def _store(self, key: str, decision: Decision) -> bool:
        name, was = self._suspects[key].name, self._suspects[key].source
        rows, by_name = self._rows()
        kept = [row for row in rows if row != by_name.get(name)]
        if decision.state == "rejected":
            kept.append(Correction(name, EXCLUDE, was, decision.text))
        elif decision.state == "confirmed" and decision.text != was:
            kept.append(Correction(name, CORRECT, was, decision.text))
        if decision.state in SETTLED and set(kept) != set(rows):
            write_corrections(self._table, kept)
        return key in self._in_force()

    def _choose(self, taken: set[str], held: set[str]) -> str | None:
        return next((key for key in self._suspects if key not in taken | held), None)

    def _sample_texts(self) -> Iterable[str]:
        return (suspect.text for suspect in self._suspects.values())

    def _status(self) -> Document:
        actions = [row.action for row in self._in_force().values()]
        marks = self.notebook.marks
        right = sum(key in marks and marks[key].state in SETTLED for key in self._suspects)
        return {
            "mode": "suspects",
            "saved_in": str(self._table),
            "found": len(self._suspects),
            "checked": right + len(actions),
            "corrected": actions.count(CORRECT),
            "excluded": actions.count(EXCLUDE),
            "more": False,
            "problems": [],
            "obstacle": not self._table.exists() and "Correct or exclude a line first.",
        }

    def _train_settings(self) -> Document:
        place = {"output": str(self.folder.parent), "name": self.folder.name}
        data = self._settings["data"] | {"corrections": str(self._table)}
        return self._settings | place | {"data": data}
