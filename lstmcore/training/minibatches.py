"""Check that the lines fit the network, and plan every minibatch of the run."""

import logging

import numpy as np

from lstmcore.batching.epochs import EpochPlanner
from lstmcore.batching.minibatches import Minibatches, draw_minibatches
from lstmcore.config.settings import Settings
from lstmcore.corpus import faults
from lstmcore.corpus.fitting import unfit_lines
from lstmcore.corpus.store import Corpus
from lstmcore.errors import LstmcoreError
from lstmcore.images.prepare import scaled_size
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
) -> Minibatches:
    """Plan a run of as many lines as the settings or the recipe give, or of `lines`.

    A plan for more `lines` begins like one for fewer, so that a finished run can go on.
    """
    train = corpus.train
    if not len(train):
        raise LstmcoreError("No line is left for training. Give more ground truth.")
    merging, quick = settings.merge, settings.train.quick
    if not lines:
        lines = recipe.budget(settings.train, len(train), recipe.defaults_for(notes, quick))
        merging = merging.for_length(lines // settings.distribute.workers, quick)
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
    return draw_minibatches(planner, lines, len(train), settings.merge.lines_per_task)


def _check_fit(corpus: Corpus, model: Model, max_share: float) -> None:
    """Name the training lines that the model cannot learn, and stop if they are too many."""
    unfit = unfit_lines(model, corpus, corpus.train)
    if not unfit:
        return
    heading = f"{model.network} cannot learn {faults.counted(len(unfit), 'training line')}."
    if obstacle := faults.loss_obstacle(len(corpus.train) - len(unfit), unfit, max_share):
        raise faults.refusal(f"{heading} {obstacle}", unfit)
    log.warning(
        "%s", "\n".join([f"{heading} They are skipped.", *faults.listing(unfit, LINES_NAMED)])
    )
