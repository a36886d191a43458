"""Which model a fine-tune starts from, and how far that is from the user's lines."""

import logging
from pathlib import Path

from lstmcore.corpus.store import Corpus
from lstmcore.engine.recognition import Recognizer
from lstmcore.engine.workers import Workers
from lstmcore.evaluation.line_set import LineSet
from lstmcore.evaluation.scoring import read_and_score
from lstmcore.model.model import Model
from lstmcore.pages.choosing import SECOND_ROUND, language_of, rank_on_lines, spread
from lstmcore.tessformat.installed import AUTO, NEWEST, find_model

log = logging.getLogger(__name__)

USELESS_CER = 70


def locate(start_model: str, corpus: Corpus, cores: int | None) -> Path | None:
    """Find the model. For `auto`, that is the installed one that reads the lines best, if any."""
    if start_model != AUTO:
        return find_model(start_model)
    lines = LineSet.of(corpus, corpus.train)
    with Workers(cores) as workers:
        ranked = rank_on_lines(lines.images, lines.truths, workers, corpus.digests(corpus.train))
    if not ranked or ranked[0].error > USELESS_CER:
        log.warning("No installed model reads these lines, so the run trains from scratch.")
        return None
    tried = ", ".join(f"{language_of(path)} {error:.1f}%" for path, error in ranked)
    log.info("The best installed models misread this share of the characters: %s.", tried)
    return ranked[0].path


def training_sample(corpus: Corpus) -> LineSet:
    """Take the training lines on which start models and the trained one are compared."""
    return LineSet.of(corpus, corpus.train[spread(len(corpus.train), SECOND_ROUND)])


def sample_cer(model: Model, corpus: Corpus, cores: int | None) -> float:
    """Read the training sample with the network alone."""
    with Workers(cores) as workers:
        reader = Recognizer(model, workers, NEWEST, dictionaries=False)
        return read_and_score(reader, training_sample(corpus), faults=[]).cer
