"""Check that the lines fit the network, and plan every minibatch of the run."""

import logging
from dataclasses import replace

import numpy as np

from lstmcore.batching.epochs import EpochPlanner
from lstmcore.batching.minibatches import Course, Minibatches, draw_minibatches
from lstmcore.config.settings import Settings
from lstmcore.corpus import faults
from lstmcore.corpus.fitting import unfit_lines
from lstmcore.corpus.store import Corpus
from lstmcore.errors import LstmcoreError
from lstmcore.images.sizes import scaled_size
from lstmcore.model.model import Model
from lstmcore.model.notes import Notes
from lstmcore.training import recipe

log = logging.getLogger(__name__)

LINES_NAMED = 20


def choose_minibatches(
    corpus: Corpus,
    model: Model,
    notes: Notes,
    settings: Settings,
    lines: int | None = None,
    untranscribed: int = 0,
) -> Minibatches:
    """Plan a run of as many lines as the settings or the recipe give, or of `lines`.

    A plan for more `lines` begins like one for fewer, so that a finished run can go on.
    """
    train = corpus.train
    if not len(train):
        raise LstmcoreError("No line is left for training. Give more ground truth.")
    merging, course = settings.merge, Course()
    if not lines:
        lines = recipe.budget(
            settings.train, len(train), recipe.defaults_for(notes, settings.train.quick)
        )
        merging = merging.for_length(lines // settings.distribute.workers, settings.train.quick)
        lesson = recipe.lesson_lines(untranscribed)
        lessons = [lines + n * lesson for n in range(settings.teaching.rounds)] if lesson else []
        course, lines = _course(corpus, settings, lessons), lines + lesson * len(lessons)
    if lines > recipe.MAX_LINES:
        raise LstmcoreError(
            f"The run would train {lines:,} lines, and the limit is {recipe.MAX_LINES:,}. "
            "Ask for fewer epochs."
        )
    _check_fit(corpus, model, settings.data.max_rejected_share)
    sizes = corpus.sizes[train].tolist()
    planner = EpochPlanner(
        train,
        np.array([scaled_size(width, height, model.network.input)[0] for width, height in sizes]),
        corpus.sources[train],
        merging,
        settings.seed,
        short_first=recipe.defaults_for(notes) is recipe.FROM_SCRATCH,
    )
    minibatches = draw_minibatches(planner, lines, len(train), settings.merge.lines_per_task)
    return replace(minibatches, course=course)


def _course(corpus: Corpus, settings: Settings, lessons: list[int]) -> Course:
    """Workers share no average of the weights, and their rounds are of a fixed length."""
    train, alone = settings.train, settings.distribute.workers == 1
    finishes = train.finish_on_all_lines
    if finishes is None:
        finishes = (
            len(corpus.train) + len(corpus.validation) <= recipe.SMALL_SET and not train.quick
        )
    may_go_on = alone and not (lessons or train.epochs or train.quick)
    return Course(lessons, finishes and corpus.is_split and alone, may_go_on)


def _check_fit(corpus: Corpus, model: Model, max_share: float) -> None:
    """Name the training lines that the model cannot learn, and stop if they are too many."""
    unfit = unfit_lines(model, corpus, corpus.train)
    if not unfit:
        return
    heading = f"The model cannot learn {faults.counted(len(unfit), 'training line')}."
    if obstacle := faults.loss_obstacle(len(corpus.train) - len(unfit), unfit, max_share):
        raise faults.refusal(f"{heading} {obstacle}", unfit)
    log.warning(
        "%s", "\n".join([f"{heading} They are skipped.", *faults.listing(unfit, LINES_NAMED)])
    )
