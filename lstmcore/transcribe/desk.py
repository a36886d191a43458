"""What both uses of the page share: deciding on lines, tabs that meet, and retraining."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import yaml

from lstmcore.corpus.checks import text_fault
from lstmcore.documents import Document, read_document
from lstmcore.errors import LstmcoreError
from lstmcore.files import write_atomically
from lstmcore.runfolder import layout
from lstmcore.runfolder.locking import try_lock
from lstmcore.text.normalise import clean
from lstmcore.transcribe import palette
from lstmcore.transcribe.notebook import OWN_FOLDER, Mark, Notebook, State
from lstmcore.transcribe.retraining import Retraining

SECONDS_TO_HOLD = 90  # Browsers let a hidden tab call only once a minute.
SETTLED = ("confirmed", "rejected")


class Decision(NamedTuple):
    """Where a line stands. Only a settled line has a text."""

    state: State = "open"
    text: str = ""


class Conflict(Exception):
    """A line was settled in another way since the tab saw it."""


class Desk(ABC):
    """The lines of `folder`, for any number of tabs. Use it in a `with` block.

    `run` is the folder that retraining fills. `revision` rises when the drafts are replaced.
    """

    def __init__(self, folder: Path, run: Path, cores: int | None) -> None:
        self.folder, self.run, self.own = folder, run, folder / OWN_FOLDER
        if (lock := try_lock(self.own / "lock")) is None:
            raise LstmcoreError(
                f"{folder}: another `lstmcore transcribe` is using this folder. "
                "Open the address that it printed, or stop it with Ctrl-C."
            )
        self._folder_lock, self._cores = lock, cores
        self.lock = threading.RLock()
        self.notebook = Notebook.read(self.own / "notebook.json")
        self.retraining = Retraining(self._adopt_result)
        self.revision = 0
        self._result: Document | None = None
        self._default_palette: list[str] = []
        self._held: dict[str, tuple[float, Sequence[str]]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.retraining.stop()
        with self.lock:  # Let a line that is being saved be saved.
            self._folder_lock.close()

    @abstractmethod
    def __contains__(self, key: str) -> bool: ...

    @abstractmethod
    def image(self, key: str) -> bytes:
        """Return a line as a PNG file."""

    def page(self, page_id: str) -> bytes | None:
        """Return a page that a card names, as a JPEG file."""
        return None

    @abstractmethod
    def _described(self, key: str, decision: Decision) -> Document:
        """Give a line's `label`, the `pieces` of its text, and whatever else is known of it."""

    @abstractmethod
    def _truths(self) -> dict[str, float]:
        """Tell which lines have a decision in the ground truth, and since when."""

    @abstractmethod
    def _truth(self, key: str) -> Decision | None:
        """Return what the ground truth holds for a line."""

    @abstractmethod
    def _store(self, key: str, decision: Decision) -> bool:
        """Bring the ground truth into line with a decision, and tell whether it holds it now."""

    @abstractmethod
    def _choose(self, taken: set[str], held: set[str]) -> str | None:
        """Pick a line that is neither `taken` nor `held` by a tab, if one is ready."""

    @abstractmethod
    def _sample_texts(self) -> Iterable[str]:
        """Give some texts that show the script."""

    @abstractmethod
    def _status(self) -> Document:
        """Give the `mode`, whether `more` lines may come, and an `obstacle` to retraining."""

    @abstractmethod
    def _train_settings(self) -> Document:
        """Return the settings of a run on the present state of the lines."""

    @abstractmethod
    def _refresh(self) -> None:
        """Take up what a run has published."""

    def decision(self, key: str) -> Decision:
        with self.lock:
            mark = self.notebook.marks.get(key)
            return self._truth(key) or (Decision(mark.state, mark.text) if mark else Decision())

    def card(self, key: str) -> Document:
        """Give all that the page shows of a line."""
        decision = self.decision(key)
        unfinished = self.notebook.unfinished.get(key)
        card = {"key": key, "seen": decision, "unfinished": unfinished, "revision": self.revision}
        return card | self._described(key, decision)

    def history(self) -> list[str]:
        """List the lines that were decided on, the latest last."""
        with self.lock:
            times = {key: mark.time for key, mark in self.notebook.marks.items()} | self._truths()
            return sorted(filter(self.__contains__, times), key=times.__getitem__)

    def hold(self, tab: str, keys: Sequence[str]) -> None:
        """Offer these lines to no other tab for a while."""
        with self.lock:
            self._held[tab] = time.monotonic() + SECONDS_TO_HOLD, keys

    def offer(self, tab: str, holding: Sequence[str]) -> Document | None:
        """Give a tab one more line than those that it is `holding`."""
        with self.lock:
            self.hold(tab, holding)
            now = time.monotonic()
            held = {key for until, keys in self._held.values() if until > now for key in keys}
            taken = self._taken()
            begun = (key for key in self.notebook.unfinished if key not in taken and key in self)
            key = next((key for key in begun if key not in held), None)
            if not (key := key or self._choose(taken, held - taken)):
                return None
            self.hold(tab, [*holding, key])
        return self.card(key)

    def decide(self, key: str, wanted: Decision, seen: Decision) -> Decision:
        """Save a decision, unless that would undo one that the tab has not `seen`."""
        if wanted.state == "confirmed" and (fault := text_fault(key, wanted.text)):
            raise LstmcoreError(f"This cannot be saved: {fault.cause}. {fault.remedy}")
        with self.lock:
            current = self.decision(key)
            if wanted.state in SETTLED:
                text = clean(wanted.text) if wanted.state == "confirmed" else current.text
                wanted = Decision(wanted.state, text)
                if current.state in SETTLED and current not in (seen, wanted):
                    raise Conflict
            elif current.state in SETTLED:
                return current
            else:
                wanted = Decision("skipped")
            self._record(key, wanted)
            return wanted

    def _record(self, key: str, decision: Decision) -> None:
        notebook = self.notebook
        is_stored = self._store(key, decision)
        is_noted = not is_stored or key in notebook.marks or key in notebook.unfinished
        notebook.marks.pop(key, None)
        if not is_stored:
            notebook.marks[key] = Mark(state=decision.state, text=decision.text, time=time.time())
        if decision.state in SETTLED:
            notebook.unfinished.pop(key, None)
        if is_noted:
            self._write_notebook()

    def keep_unfinished(self, key: str, text: str | None, seen: Decision) -> None:
        """Remember what is typed but not confirmed, or forget it."""
        with self.lock:
            current = self.decision(key)
            if current.state in SETTLED and current != seen:
                return  # The confirmation has overtaken it.
            self.notebook.unfinished.pop(key, None)
            if text is not None:
                self.notebook.unfinished[key] = text
            self._write_notebook()

    def reopen_skipped(self) -> None:
        with self.lock:
            marks = self.notebook.marks
            self.notebook.marks = {key: marks[key] for key in marks if marks[key].state in SETTLED}
            self._write_notebook()

    def set_palette(self, typed: str) -> None:
        """Without any entry, the palette is the default one again."""
        with self.lock:
            self.notebook.palette = palette.parse_palette(typed) or None
            self._write_notebook()

    def retrain(self) -> None:
        with self.lock:
            if self.retraining.is_running:
                return
            if obstacle := self._status()["obstacle"]:
                raise LstmcoreError(obstacle)
            settings = self.own / "settings.yaml"
            write_atomically(settings, yaml.safe_dump(self._train_settings()))
            cores = ["--cores", self._cores] if self._cores else []
            self.retraining.start(["--config", settings, *cores])

    def status(self) -> Document:
        """Give all that the page shows beside the line."""
        with self.lock:
            if not self._default_palette and any(texts := list(self._sample_texts())):
                self._default_palette = palette.default_palette(texts)
            states = [mark.state for key, mark in self.notebook.marks.items() if key in self]
            return self._status() | {
                "skipped": states.count("skipped"),
                "palette": palette.described(self.notebook.palette or self._default_palette),
                "training": self.retraining.status,
                "result": self._result,
                "revision": self.revision,
            }

    def _taken(self) -> set[str]:
        return self.notebook.marks.keys() | self._truths().keys()

    def _write_notebook(self) -> None:
        self.notebook.write(self.own / "notebook.json")

    def _adopt_result(self) -> None:
        self._refresh()
        with self.lock:
            self._read_result()
            self.revision += 1

    def _read_result(self) -> None:
        """Take the figures of the published model, if there is one."""
        with suppress(LstmcoreError, KeyError):
            metrics = read_document(self.run / layout.METRICS)
            scores = metrics["validation"]
            self._result = {
                "cer": scores["cer"],
                "interval": scores["cer_interval"],
                "start_cer": scores["models"].get("start", {}).get("cer"),
                "validation": scores["lines"],
                "training": metrics["lines"]["train"],
                "model": str(layout.model_file(self.run, metrics["name"])),
            }
