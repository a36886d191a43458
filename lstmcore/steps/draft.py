"""Read the untranscribed lines with the averaged weights so far, and keep the surest drafts."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from lstmcore.config.train import STAGES
from lstmcore.corpus.store import Corpus
from lstmcore.decoding.search import Decoder
from lstmcore.documents import write_document
from lstmcore.engine.line_outputs import LineOutputs, Treatment
from lstmcore.engine.workers import Workers
from lstmcore.model.store import load_stored
from lstmcore.progress import Progress
from lstmcore.steps import Input, Job, Output
from lstmcore.text.normalise import clean
from lstmcore.training.checkpoint import read_state

log = logging.getLogger(__name__)

LEAST_SURENESS = 0.6  # The geometric mean over a draft's codes. Below it lie stains and pictures.
SAME_LINE = 0.8  # A draft this similar to a held-out text may be another image of that line.


def run(
    job: Job, stage: int, corpus: Corpus, untranscribed: Input, previous: Input, output: Output
) -> None:
    with Corpus(untranscribed, cache_mb=0) as lines:
        if not (count := len(lines)):
            write_document(output, {"lines": [], "texts": []})
            return
        drafts = _sure_drafts(lines, previous, job)
    held_out = [corpus.texts[line] for line in (*corpus.validation, *corpus.test)]
    usable = [line for line, (text, _) in drafts.items() if not _resembles(text, held_out)]
    usable.sort(key=lambda line: -drafts[line][1])
    kept = sorted(usable[: round(job.settings.teaching.kept_share * len(usable))])
    write_document(output, {"lines": kept, "texts": [drafts[line][0] for line in kept]})
    log.info(
        f"Round {stage - STAGES + 1} with the untranscribed lines: learning from the "
        f"{len(kept):,} of {count:,} that the model reads most surely."
    )


def _sure_drafts(lines: Corpus, previous: Path, job: Job) -> dict[int, tuple[str, float]]:
    """Give the text and the sureness of each line that the model is sure enough of."""
    learner, model = read_state(previous).main, load_stored(previous)
    teacher = replace(
        model, weights=learner.weights if learner.averaged is None else learner.averaged
    )
    # The dictionaries mend some of the teacher's habitual errors, which its pupil would learn.
    dictionaries = None if job.settings.export.dictionaries == "drop" else model.dictionaries
    decoder = Decoder(model.codec, dictionaries or None, plain=model.network.loss == "plain")

    def draft(probabilities: np.ndarray) -> tuple[str, float]:
        decoded = decoder.decode(probabilities)
        sureness = np.log(probabilities.max(axis=1)).sum() / max(len(decoded.codes), 1)
        return clean(model.codec.text(decoded.ids)), float(np.exp(sureness))

    drafts = {}
    with Workers(job.cores) as workers, Progress("Drafting", len(lines)) as progress:
        images = (partial(lines.image, line) for line in range(len(lines)))
        outputs = LineOutputs(teacher, workers, Treatment("lcg64", skip_blank=True))
        for line, found in enumerate(outputs.map(images, draft)):
            if isinstance(found, tuple) and found[0] and found[1] >= LEAST_SURENESS:
                drafts[line] = found
            progress.advance(1)
    return drafts


def _resembles(text: str, others: list[str]) -> bool:
    similarity = Levenshtein.normalized_similarity
    return bool(process.extractOne(text, others, scorer=similarity, score_cutoff=SAME_LINE))
