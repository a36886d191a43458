"""Decide which weights and dictionaries are delivered, and write the files for stock Tesseract."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from lstmcore.config.export import ExportSettings
from lstmcore.corpus.store import Corpus
from lstmcore.documents import write_document
from lstmcore.engine.recognition import Recognizer
from lstmcore.engine.workers import Workers
from lstmcore.evaluation.dictionary import Grid, grid_search
from lstmcore.evaluation.line_set import LineSet
from lstmcore.evaluation.scoring import read_and_score
from lstmcore.files import write_atomically
from lstmcore.model.model import Model
from lstmcore.model.store import load_stored, read_notes, read_original
from lstmcore.progress import log_detail
from lstmcore.steps import Input, Job, Output
from lstmcore.tessformat.installed import NEWEST
from lstmcore.tessformat.parameters import carried_over
from lstmcore.tessformat.traineddata import write_traineddata
from lstmcore.text.wordgraph import Dictionaries


@dataclass
class Decisions:
    """What was delivered and why. The rates are CERs on validation lines, where measured."""

    weights: str = "trained"
    trained_cer: float | None = None
    start_cer: float | None = None
    dictionaries: str = "none"
    cer_with_dictionaries: float | None = None
    cer_without_dictionaries: float | None = None
    int8: bool = True
    notes: list[str] = field(default_factory=list)

    def deliver_start(self, start_cer: float, trained_cer: float) -> None:
        """Record that the start weights won."""
        self.weights, self.start_cer, self.trained_cer = "start", start_cer, trained_cer
        self.notes.append(
            f"Training only made the model worse (validation CER {trained_cer:.2f}% against "
            f"{start_cer:.2f}% before), so the files hold the start weights. Check the "
            "transcriptions, add lines, or lower train.learning_rate."
        )


@dataclass(frozen=True)
class _Candidate:
    """A model as it would be delivered, and its CERs with and without its dictionaries."""

    model: Model
    with_dictionaries: float | None = None
    without: float | None = None

    @property
    def cer(self) -> float | None:
        return self.with_dictionaries if self.model.dictionaries else self.without


def run(
    job: Job,
    corpus: Corpus,
    start: Input,
    best: Input,
    model: Output,
    fast_model: Output,
    decisions: Output,
) -> None:
    """`fast_model` is left empty if the network can have no 8-bit file."""
    decided = Decisions()
    with Workers(job.cores) as workers:
        judge = _Judge(LineSet.of(corpus, corpus.validation), job.settings.export, workers)
        chosen = _choose_weights(start, best, judge, decided)
    _record_dictionaries(chosen, job.settings.export, decided)
    write_traineddata(model, chosen.model)
    if obstacle := chosen.model.network.int8_obstacle:
        write_atomically(fast_model, b"")
        decided.int8 = False
        decided.notes.append(f"There is no 8-bit file: {obstacle}.")
    else:
        write_traineddata(fast_model, chosen.model.to_int8())
    write_document(decisions, asdict(decided))
    for note in decided.notes:
        log_detail(note)  # The run's closing lines show it.


@dataclass(frozen=True)
class _Judge:
    """Measures models on the validation lines, and only where a decision needs it."""

    lines: LineSet
    settings: ExportSettings
    workers: Workers

    def candidate(self, model: Model, needs_rate: bool) -> _Candidate:
        bare = replace(model, dictionaries=Dictionaries())
        choice = self.settings.dictionaries
        if not self.lines or not (needs_rate or model.dictionaries):
            return _Candidate(bare if choice == "drop" else model)
        # A fixed version, so that the delivered bytes do not depend on the installed one.
        recognizer = Recognizer(model, self.workers, NEWEST)
        if not model.dictionaries:
            return _Candidate(model, without=read_and_score(recognizer, self.lines).cer)
        search = grid_search(recognizer, self.lines.images, self.lines.truths, Grid((), ()))
        with_them, without = search.stock.errors.cer, search.without.cer
        drop = choice == "drop" or (choice == "auto" and with_them > without)
        return _Candidate(bare if drop else model, with_them, without)


def _choose_weights(start: Path, best: Path, judge: _Judge, decisions: Decisions) -> _Candidate:
    notes = read_notes(start)
    compare = notes.fine_tuning and judge.settings.keep_start_if_better
    trained = judge.candidate(load_stored(best), needs_rate=compare)
    decisions.trained_cer = trained.cer
    if not compare:
        return trained
    untrained = judge.candidate(_start_model(start, notes.fresh_layers), needs_rate=True)
    decisions.start_cer = untrained.cer
    if trained.cer is None or untrained.cer is None or trained.cer <= untrained.cer:
        return trained
    decisions.deliver_start(untrained.cer, trained.cer)
    return untrained


def _start_model(start: Path, fresh_layers: bool) -> Model:
    """With untrained layers appended, only the model as it was given can read."""
    original = read_original(start) if fresh_layers else None
    if original is None:
        return load_stored(start)
    return replace(original, quantised=None, config=carried_over(original.config, ()))


def _record_dictionaries(
    chosen: _Candidate, settings: ExportSettings, decisions: Decisions
) -> None:
    kept = bool(chosen.model.dictionaries)
    if chosen.with_dictionaries is None:
        decisions.dictionaries = "kept" if kept else "none"
        return
    decisions.dictionaries = "kept" if kept else "dropped"
    decisions.cer_with_dictionaries = chosen.with_dictionaries
    decisions.cer_without_dictionaries = chosen.without
    reason = "" if settings.dictionaries == "auto" else ", as export.dictionaries asks"
    decisions.notes.append(
        f"The dictionaries are {decisions.dictionaries}{reason}: validation CER is "
        f"{chosen.with_dictionaries:.2f}% with them and {chosen.without:.2f}% without."
    )
