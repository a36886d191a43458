"""Driving our trainer as `lstmtraining` drives its own: its file names and its log lines."""

import tempfile
from pathlib import Path
from typing import IO

from lstmcore.adapters.flags import say
from lstmcore.adapters.models import load_with_starter
from lstmcore.adapters.session import train_lines
from lstmcore.adapters.training_flags import TrainingFlags
from lstmcore.adapters.translation import settings_for
from lstmcore.config.settings import Settings
from lstmcore.corpus.scan import scan_all
from lstmcore.corpus.store import Corpus
from lstmcore.errors import LstmcoreError
from lstmcore.model.model import Model
from lstmcore.model.notes import Notes
from lstmcore.model.store import load_stored, read_notes, save_model
from lstmcore.steps import Job, load
from lstmcore.tessformat.loading import file_kind
from lstmcore.training.checkpoint import RollingCheckpoint
from lstmcore.training.history import GRAPH_INTERVAL, Report
from lstmcore.training.initialise import initialise
from lstmcore.training.trainer import Trainer


def train(flags: TrainingFlags) -> None:
    """Train, or go on training if the rolling checkpoint of `--model_output` exists."""
    settings = settings_for(flags)
    checkpoint = Path(f"{flags.model_output}_checkpoint")
    earlier = _earlier_run(checkpoint, flags)
    with _open_corpus(settings) as corpus:
        model, notes = earlier or _start(corpus, settings)
        reviewer = _Reviewer(flags.model_output)
        state = train_lines(corpus, model, notes, settings, _budget(flags), checkpoint, reviewer)
    if not reviewer.reviews:
        say(
            f"{checkpoint} has already reached --max_iterations or --target_error_rate. "
            "Change them to train on."
        )
    best = round(state.records.best_error, 3)
    say(f"Finished! Selected model with minimal training error rate (BCER) = {best:g}")


class _Reviewer:
    """Prints each review on one line, in the order and wording that tesstrain's plots parse."""

    def __init__(self, model_output: str) -> None:
        self._base = model_output
        self._evaluated_at = 0
        self.reviews = 0

    def __call__(self, trainer: Trainer, report: Report) -> None:
        self.reviews += 1
        review = report.review
        if report.improvement:
            say(report.improvement)
        line = f"UpdateSubtrainer:{report.line}" if review.subtrainer else report.line
        evaluation = self._evaluation(trainer, report)
        if report.new_best or report.new_worst or evaluation:
            label = "New best" if report.new_best else "New worst" if report.new_worst else "Latest"
            # The plots find the evaluation by the digit that stands right before it.
            line += f" {label} BCER = {review.errors.bcer:.3f}{evaluation}"
        if report.notable:
            counters = f"{review.learning_iteration}_{review.training_iteration}"
            path = f"{self._base}_{review.errors.bcer:.3f}_{counters}.checkpoint"
            save_model(Path(path), trainer.model(), trainer.inputs.key, trainer.inputs.notes)
            line += f" wrote best model:{path}"
        say(line)

    def _evaluation(self, trainer: Trainer, report: Report) -> str:
        review = report.review
        interval = max(GRAPH_INTERVAL, trainer.validator.interval)
        due = trainer.state.stop_reason or review.lines >= self._evaluated_at + interval
        if not due or not len(trainer.validator):
            return ""
        self._evaluated_at = review.lines
        errors = trainer.validate()
        return (
            f"At iteration {review.learning_iteration}, stage {review.stage}, "
            f"BCER eval={errors.bcer:.3f}, BWER eval={errors.bwer:.3f}"
        )


def _earlier_run(checkpoint: Path, flags: TrainingFlags) -> tuple[Model, Notes] | None:
    """Return the model and notes of the run to continue, if there is one."""
    if checkpoint.exists() and file_kind(checkpoint) == "checkpoint":
        raise LstmcoreError(
            f"{checkpoint}: Tesseract's own lstmtraining wrote this, and training would replace "
            "it. Rename it; to start from its weights, give the new name as --continue_from."
        )
    for path in (checkpoint, RollingCheckpoint(checkpoint, 0).previous):
        try:
            notes = read_notes(path)
            load_stored(path)
        except LstmcoreError:
            continue  # It is absent, or the trainer will report the damage.
        say(
            f"Successfully restored trainer from {path}. It takes the place of --continue_from "
            f"and --net_spec; to start afresh, delete {checkpoint}*"
        )
        return load_with_starter(path, Path(flags.traineddata)), notes
    return None


def _temporary_file() -> IO[bytes]:
    """Not a folder: NFS cannot delete one while a file in it is open."""
    return tempfile.NamedTemporaryFile(prefix="lstmcore-", suffix=".h5")


def _open_corpus(settings: Settings) -> Corpus:
    """The corpus stays readable through its open file, so a killed run leaves nothing behind."""
    with _temporary_file() as file:
        load.run(Job(settings), Path(file.name))
        corpus = Corpus(Path(file.name), cache_mb=settings.data.cache_mb)
    if not settings.validation_data:
        corpus.train_on_all()
        say("There is no --eval_listfile, so all lines are trained on.")
    return corpus


def _start(corpus: Corpus, settings: Settings) -> tuple[Model, Notes]:
    with _temporary_file() as file:
        initialise(corpus, settings, path := Path(file.name), key="")
        return load_stored(path), read_notes(path)


def _budget(flags: TrainingFlags) -> int | None:
    if flags.max_iterations >= 0:
        return flags.max_iterations or None
    (scan,) = scan_all([Path(flags.train_listfile)])
    return -flags.max_iterations * sum(len(entry.images) or 1 for entry in scan.entries)
