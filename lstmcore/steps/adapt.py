"""Fine-tune briefly on the lines that are aligned so far, for a model that aligns the others."""

import tempfile
from pathlib import Path

from lstmcore.config.loading import load_settings
from lstmcore.config.settings import Settings
from lstmcore.corpus.splitting import TRAIN
from lstmcore.corpus.store import Corpus, store_sources
from lstmcore.engine.workers import Workers
from lstmcore.files import write_atomically
from lstmcore.model.model import Model
from lstmcore.model.store import load_stored, read_notes
from lstmcore.pages.aligned import AlignedPage, Alignment, write_lines
from lstmcore.pages.aligning import named_start_model
from lstmcore.pages.texts import pages_of_run
from lstmcore.progress import Progress, quietly
from lstmcore.steps import Input, Job, Output
from lstmcore.tessformat.traineddata import write_traineddata
from lstmcore.training.checkpoint import RollingCheckpoint
from lstmcore.training.history import Report
from lstmcore.training.initialise import initialise
from lstmcore.training.minibatches import choose_minibatches
from lstmcore.training.state import TrainerState
from lstmcore.training.trainer import Trainer, TrainingInputs

FEWEST_LINES = 10
ENOUGH_LINES = 300
LINES_TRAINED = 800
MAX_EPOCHS = 12


def run(job: Job, aligned: Input, output: Output) -> None:
    """The output is empty if there is too little to learn from, or nothing left to align."""
    alignment = Alignment.read(aligned, pages_of_run(job.settings))
    pages = _sample(alignment.pages)
    is_complete = all(line.text for page in alignment.pages for line in page.lines)
    if is_complete or sum(len(page.kept) for page in pages) < FEWEST_LINES:
        write_atomically(output, b"")
        return
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent) as name, Workers(job.cores) as workers:
        folder = Path(name)
        write_lines(pages, folder / "lines", workers, with_text=True)
        # The user's recipe plays no part, so that changing it aligns nothing anew.
        values = {"ground_truth": [folder / "lines"], "seed": 0, "data.max_rejected_share": 1}
        start = named_start_model(job.settings) or alignment.model
        values |= {"start_model": start, "train.quick": True}
        values |= {"finetune.starter": job.settings.finetune.starter, "merge.minibatch_size": "1:8"}
        write_traineddata(output, _trained(load_settings(overrides=values), folder, workers))


def _sample(pages: list[AlignedPage]) -> list[AlignedPage]:
    """Choose by the pages' digests, so that a change to one page of many leaves the model alone."""
    chosen: list[AlignedPage] = []
    for page in sorted(pages, key=lambda page: page.key):
        if page.source.role == TRAIN and sum(len(one.kept) for one in chosen) < ENOUGH_LINES:
            chosen.append(page)
    return chosen


def _trained(settings: Settings, folder: Path, workers: Workers) -> Model:
    with quietly():
        store_sources(folder / "corpus.h5", "adapt", settings, workers.cores)
    with Corpus(folder / "corpus.h5") as corpus:
        corpus.train_on_all()
        lines = min(LINES_TRAINED, MAX_EPOCHS * len(corpus))
        with quietly():
            initialise(corpus, settings, folder / "start.h5", "adapt")
            model, notes = load_stored(folder / "start.h5"), read_notes(folder / "start.h5")
            minibatches = choose_minibatches(corpus, model, notes, settings, lines)
        inputs = TrainingInputs(corpus, model, notes, minibatches, settings, "adapt")
        trainer = Trainer(inputs, TrainerState.initial(model.weights, len(corpus)), workers)
        with Progress("Adapting to the pages", lines) as progress:

            def on_review(trainer: Trainer, _: Report) -> None:
                progress.advance(trainer.lines_drawn - progress.done)

            rolling = RollingCheckpoint(folder / "last.h5", settings.train.checkpoint_seconds)
            with quietly():
                trainer.train(rolling, on_review)
        return trainer.model()
