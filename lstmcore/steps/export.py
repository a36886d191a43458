"""Decide which weights and dictionaries are delivered, and write the files for stock Tesseract."""

from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path

from lstmcore.corpus.store import Corpus
from lstmcore.documents import Document, write_document
from lstmcore.engine.workers import Workers
from lstmcore.evaluation.judging import Candidate, clearly_better
from lstmcore.files import write_atomically
from lstmcore.model.model import Model
from lstmcore.model.notes import Notes
from lstmcore.model.store import load_stored, read_measured, read_notes, read_original
from lstmcore.model.trained_lines import has_seen
from lstmcore.progress import log_detail
from lstmcore.steps import Input, Job, Output
from lstmcore.tessformat.parameters import carried_over
from lstmcore.tessformat.traineddata import write_traineddata
from lstmcore.training.rehearsal import CHECK_LINES, DrawnLines

BLENDS = (0.5, 0.7, 0.85)  # shares of the way from the start weights to the trained ones


@dataclass
class Decisions:
    """What was delivered and why. The rates are CERs on validation lines, where measured.

    `kept` says how a fine-tune kept what its start model knew, and how well. `warnings` are
    those of the `notes` that the user should act on.
    """

    weights: str = "trained"
    trained_cer: float | None = None
    start_cer: float | None = None
    kept: Document | None = None
    dictionaries: str = "none"
    cer_with_dictionaries: float | None = None
    cer_without_dictionaries: float | None = None
    finished_on_all_lines: bool = False
    int8: bool = True
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def warn(self, note: str) -> None:
        self.notes.append(note)
        self.warnings.append(note)


def run(
    job: Job,
    corpus: Corpus,
    start: Input,
    best: Input,
    model: Output,
    fast_model: Output,
    measured: Output,
    decisions: Output,
) -> None:
    """`fast_model` is left empty if the network can have no 8-bit file.

    `measured` is the model on which all is decided. It never saw the validation lines.
    """
    decided, notes, settings = Decisions(), read_notes(start), job.settings.export
    last, set_aside = load_stored(best), read_measured(best)
    with Workers(job.cores) as workers:
        candidate = partial(Candidate, corpus=corpus, workers=workers)
        chosen = candidate(set_aside or last)
        if notes.fine_tuning:
            before = candidate(_start_model(start, notes.fresh_layers))
            if settings.keep_start_if_better and len(corpus.validation):
                chosen = _choose_weights(chosen, before, settings.dictionaries, decided)
            if notes.keeping and not notes.rehearsal and decided.weights == "trained":
                chosen = _blend(chosen, before, decided)
        chosen = _choose_dictionaries(chosen, settings.dictionaries, decided)
        write_traineddata(measured, chosen.model)
        if set_aside and decided.weights == "trained":
            # A blend goes the same share of the way to the last weights.
            share = (decided.kept or {}).get("share_of_change", 1)
            weights = chosen.model.weights + share * (last.weights - set_aside.weights)
            weights = last.weights if share == 1 else weights
            chosen = chosen.changed(weights=weights, trained_lines=last.trained_lines)
            decided.finished_on_all_lines = True
        if notes.rehearsal and decided.weights == "trained":
            _measure_kept(chosen, before, notes, decided)
    write_traineddata(model, chosen.model)
    if obstacle := chosen.model.network.int8_obstacle:
        write_atomically(fast_model, b"")
        decided.int8 = False
        decided.warn(f"There is no 8-bit file, and so no fast version: {obstacle}.")
    else:
        write_traineddata(fast_model, chosen.model.to_int8())
    write_document(decisions, asdict(decided))
    for note in decided.notes:
        log_detail(note)


def _start_model(start: Path, fresh_layers: bool) -> Model:
    """With untrained layers appended, only the model as it was given can read."""
    original = read_original(start) if fresh_layers else None
    if original is None:
        return load_stored(start)
    return replace(original, quantised=None, config=carried_over(original.config, ()))


def _choose_weights(
    trained: Candidate, start: Candidate, dictionaries: str, decided: Decisions
) -> Candidate:
    new, old = (_choose_dictionaries(each, dictionaries, Decisions()) for each in (trained, start))
    decided.trained_cer, decided.start_cer = new.validation.cer, old.validation.cer
    corpus = trained.corpus
    # On lines that it was trained on, the start model cannot be beaten, but only equalled.
    if has_seen(start.model.trained_lines, corpus.digests(corpus.validation)):
        trained_wins = not clearly_better(old.training, new.training)
    else:
        trained_wins = new.beats(old)
    if trained_wins:
        return trained
    decided.weights = "start"
    rates = (
        f"a CER of {new.validation.cer:.2f}% against {old.validation.cer:.2f}% on the validation "
        "lines"
    )
    decided.warn(
        f"Training only made the model worse ({rates}), so the files hold the start model. Check "
        "the transcriptions, add lines, or lower train.learning_rate."
        if clearly_better(old.validation, new.validation)
        else f"Training did not clearly beat the start model ({rates}), so the files hold the "
        "start model. Add lines that it misreads, or set export.keep_start_if_better=false."
    )
    return start


def _blend(trained: Candidate, start: Candidate, decided: Decisions) -> Candidate:
    """Go back towards the start weights as far as the user's lines allow."""
    change = trained.model.weights - start.model.weights
    blends = (
        (share, trained.changed(weights=start.model.weights + share * change)) for share in BLENDS
    )
    share, blend = next((each for each in blends if each[1].matches(trained)), (1.0, trained))
    decided.kept = {"by": "blending", "share_of_change": share}
    decided.notes.append(
        "No font at hand shows what the start model knew, so how much of it is kept was not "
        "measured. "
        + (
            f"To keep more, the weights go only {share:.0%} of the way from the start model. "
            if share < 1
            else "Weights nearer to the start model's read your lines worse, so they are not used. "
        )
        + "Fonts of its script keep most: set finetune.rehearsal_fonts."
    )
    return blend


def _measure_kept(chosen: Candidate, start: Candidate, notes: Notes, decided: Decisions) -> None:
    lines = DrawnLines(notes.rehearsal[:CHECK_LINES]).line_set()
    before, after = start.read(lines).cer, chosen.read(lines).cer
    decided.kept = {"by": "rehearsal", "lines": len(lines), "start_cer": before, "cer": after}
    decided.notes.append(
        f"As a check that the model has not forgotten the start model's language, both read "
        f"{len(lines)} computer-made lines of it: the CER was {before:.2f}% and is now "
        f"{after:.2f}%."
    )


def _choose_dictionaries(candidate: Candidate, choice: str, decided: Decisions) -> Candidate:
    if not candidate.model.dictionaries:
        return candidate
    bare = candidate.bare()
    if not len(candidate.corpus.validation):
        decided.dictionaries = "none" if choice == "drop" else "kept"
        return bare if choice == "drop" else candidate
    with_them = candidate.changed(codec=bare.model.codec)
    if codec := bare.model.codec.with_word_breaks():
        broken = candidate.changed(codec=codec)
        if choice == "keep" or all(
            clearly_better(broken.validation, each.validation) for each in (with_them, bare)
        ):
            with_them = broken
    hurt = clearly_better(bare.validation, with_them.validation)
    chosen = bare if choice == "drop" or (choice == "auto" and hurt) else with_them
    decided.dictionaries = "dropped" if chosen is bare else "kept"
    decided.cer_with_dictionaries = with_them.validation.cer
    decided.cer_without_dictionaries = bare.validation.cer
    reason = "" if choice == "auto" else ", as export.dictionaries asks"
    decided.notes.append(
        f"The dictionaries are {decided.dictionaries}{reason}: on the validation lines, the CER is "
        f"{with_them.validation.cer:.2f}% with them and {bare.validation.cer:.2f}% without."
    )
    if chosen.model.codec is codec:
        decided.warn(
            "For the dictionaries, Tesseract cuts this script into known words and single "
            "characters. So name this model first in -l, or set export.dictionaries=drop for whole "
            "words."
        )
    return chosen
