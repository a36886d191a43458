"""The trainer's state in HDF5, and the rolling checkpoint that makes a run resumable."""

import hashlib
import json
import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from lstmcore import hdf5
from lstmcore.files import remove_leftovers
from lstmcore.model.model import Model
from lstmcore.model.notes import Notes
from lstmcore.model.store import model_file
from lstmcore.model.stored_form import StoredForm
from lstmcore.optim.max_change import MaxChangeStats
from lstmcore.optim.optimiser import Moments
from lstmcore.progress import log_detail
from lstmcore.training.history import Errors, Event, History, Records, Review
from lstmcore.training.state import BlockMomentum, Candidate, Interval, Learner, TrainerState

log = logging.getLogger(__name__)

# Users' checkpoints hold these names, whatever the classes and their fields are called.
STORED_PARTS: dict[str, StoredForm[Any]] = {
    "TrainerState": StoredForm(
        TrainerState,
        "main best line_losses suspicions subtrainer step stage seconds stop_reason interval "
        "history trainability max_change candidates block=block_momentum measured",
    ),
    "Learner": StoredForm(
        Learner,
        "weights moments rate_factors window learning_iteration training_iteration "
        "sample_iteration skips averaged",
    ),
    "Interval": StoredForm(Interval, "lines steps overshoot warmth=rate_share"),
    "Candidate": StoredForm(Candidate, "lines score weights"),
    "BlockMomentum": StoredForm(BlockMomentum, "start velocity"),
    "Moments": StoredForm(Moments, "first second steps"),
    "MaxChangeStats": StoredForm(MaxChangeStats, "components overall minibatches non_finite"),
    "History": StoredForm(History, "reviews events records"),
    "Review": StoredForm(
        Review,
        "lines seconds stage subtrainer learning_iteration training_iteration sample_iteration "
        "rate errors recent_error overshoot warmth=rate_share best validation",
    ),
    "Event": StoredForm(Event, "lines kind message"),
    "Errors": StoredForm(Errors, "loss rms delta bcer bwer cer wer skip_ratio"),
    "Records": StoredForm(
        Records,
        "best_error best_iteration worst_error worst_iteration improvement_steps notable_error",
    ),
}
_STORED_NAMES = {form.kind: name for name, form in STORED_PARTS.items()}


def write_checkpoint(path: Path, model: Model, notes: Notes, state: TrainerState, key: str) -> None:
    """Write a model file with a group "trainer": the state as JSON, its arrays, and a checksum."""
    arrays: list[np.ndarray] = []

    def describe(part: Any) -> dict[str, Any]:
        if isinstance(part, np.ndarray):
            arrays.append(np.ascontiguousarray(part))
            return {"@": "array", "number": len(arrays) - 1}
        name = _STORED_NAMES[type(part)]
        return {"@": name, **STORED_PARTS[name].dump(part)}

    arrays.append(np.frombuffer(json.dumps(state, default=describe).encode(), np.uint8))
    with model_file(path, model, key, notes) as file:
        group = file.create_group("trainer")
        for number, array in enumerate(arrays):
            group[str(number)] = array
        group["sha256"] = _checksum(arrays)


def has_trainer(path: Path) -> bool:
    """Tell whether a file is one of our checkpoints, with a state to continue from."""
    if not h5py.is_hdf5(path):
        return False
    with hdf5.open_file(path, "model") as file:
        return "trainer" in file


def read_state(path: Path) -> TrainerState:
    """Read what `write_checkpoint` stored. After a light dump, its learner is also the best."""
    with hdf5.open_file(path, "model") as file:
        try:
            group = file["trainer"]
            arrays = [group[str(number)][()] for number in range(len(group) - 1)]
            intact = np.array_equal(group["sha256"][()], _checksum(arrays))
        except ValueError, TypeError, MemoryError:
            intact = False
    if not intact:
        raise hdf5.DamagedFile(
            f"{path}: the checkpoint is damaged (its checksum is wrong). "
            "Restore it, or delete it and run the step that made it again."
        )

    def build(values: dict[str, Any]) -> Any:
        kind = values.pop("@", None)
        if kind == "array":
            return arrays[values["number"]]
        return STORED_PARTS[kind].load(values) if kind else values

    state: TrainerState = json.loads(arrays[-1].tobytes(), object_hook=build)
    state.best = state.best or state.main.copy()
    return state


def _checksum(arrays: list[np.ndarray]) -> np.ndarray:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(array.tobytes())
    return np.frombuffer(digest.digest(), np.uint8)


class RollingCheckpoint:
    """The latest full state and the one before it. Only when they are written depends on the clock.

    With a `key`, a checkpoint that was made from other settings or data is ignored.
    """

    def __init__(self, path: Path, seconds: float, key: str | None = None) -> None:
        self.path, self._seconds, self._key = path, seconds, key
        self.previous = path.with_name(f"{path.name}.previous")
        self._latest_is_sound = False

    def resume(self) -> TrainerState | None:
        """Return the newest state that is intact, if there is one."""
        for path in (self.path, self.previous):
            if not path.exists():
                continue
            try:
                if self._key not in (None, hdf5.file_id(path)):
                    continue
                state = read_state(path)
            except hdf5.DamagedFile:
                log.warning("%s is damaged. Falling back to the state before it.", path)
                continue
            log_detail(f"Continuing from {path}, after {state.step:,} minibatches.")
            self._latest_is_sound = path == self.path
            return state
        return None

    @contextmanager
    def saving(self, save: Callable[[Path, bool], None]) -> Iterator[Callable[[], None]]:
        """Yield a function to call between steps. It saves when that is due, and on SIGTERM or
        SIGINT it saves and then lets the signal take its course. The final state is saved too.
        """
        remove_leftovers(self.path)
        due = time.monotonic() + self._seconds

        def tick() -> None:
            nonlocal due
            interrupted = bool(signals.received)
            if interrupted or time.monotonic() >= due:
                self._write(save)
                due = time.monotonic() + self._seconds
            if interrupted:
                log_detail(f"Interrupted. The same command continues from {self.path}.")
                signals.release()

        signals = _HeldSignals()
        try:
            yield tick
            self._write(save)
        finally:
            signals.release()

    def _write(self, save: Callable[[Path, bool], None]) -> None:
        if self._latest_is_sound and self.path.exists():
            self.path.replace(self.previous)
        save(self.path, True)
        self._latest_is_sound = True


class _HeldSignals:
    """Delays SIGTERM and SIGINT until `release`. Only the main thread may handle signals."""

    def __init__(self) -> None:
        self.received: list[int] = []
        self._handlers = {}
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, signal.SIGINT):
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    self._handlers[number] = signal.signal(number, self._note)

    def _note(self, number: int, _frame: object) -> None:
        self.received.append(number)

    def release(self) -> None:
        while self._handlers:
            signal.signal(*self._handlers.popitem())
        received, self.received = self.received, []
        if received:
            signal.raise_signal(received[0])
