"""Group the training lines into minibatches, and log Kaldi's merging statistics."""

import logging

from lstmcore.batching.minibatches import save_minibatches
from lstmcore.corpus.store import Corpus
from lstmcore.model.store import load_stored, read_notes
from lstmcore.progress import log_detail
from lstmcore.steps import Input, Job, Output
from lstmcore.training.minibatches import choose_minibatches

log = logging.getLogger(__name__)


def run(
    job: Job, corpus: Corpus, start: Input, output: Output, untranscribed: Input | None = None
) -> None:
    model, notes, others = load_stored(start), read_notes(start), 0
    if untranscribed:
        with Corpus(untranscribed) as lines:
            others = len(lines)
    minibatches = choose_minibatches(corpus, model, notes, job.settings, untranscribed=others)
    for line in minibatches.statistics["log"]:
        log_detail(line)
    log_detail(f"Padding is {minibatches.statistics['padding_percent']:.1f}% of all columns.")
    if minibatches.statistics["discarded"]:
        log.warning(
            "merge.minibatch_size=%s leaves lines out of each pass; 1:%d would use them all.",
            job.settings.merge.minibatch_size,
            minibatches.full_size,
        )
    save_minibatches(output, minibatches, job.key)
