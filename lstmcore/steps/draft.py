"""Read the untranscribed lines with the averaged weights so far, and keep the surest drafts."""

import logging
import math
from dataclasses import replace
from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from lstmcore.config.train import STAGES
from lstmcore.corpus.store import Corpus
from lstmcore.documents import write_document
from lstmcore.engine.workers import Workers
from lstmcore.model.model import Model
from lstmcore.model.store import load_stored, read_notes, read_original
from lstmcore.steps import Input, Job, Output
from lstmcore.text.wordgraph import Dictionaries
from lstmcore.training.checkpoint import read_state
from lstmcore.training.drafting import Drafter

log = logging.getLogger(__name__)

LINES_PER_ROUND = 5000  # Where there are more, the rounds take turns.
ADVISING_CER = 10  # A start model that reads worse than this doubts nearly every line.
SAME_LINE = 0.8  # A draft this similar to a held-out text may be another image of that line.


def run(
    job: Job,
    stage: int,
    corpus: Corpus,
    untranscribed: Input,
    start: Input,
    previous: Input,
    output: Output,
) -> None:
    with Corpus(untranscribed, cache_mb=0) as lines, Workers(job.cores) as workers:
        if not len(lines):
            write_document(output, {"lines": [], "texts": []})
            return
        turns = math.ceil(len(lines) / LINES_PER_ROUND)
        chosen = range((stage - STAGES) % turns, len(lines), turns)
        drafts = Drafter(lines, chosen, workers).ranked(_teacher(previous, job), _adviser(start))
    held_out = [corpus.texts[line] for line in (*corpus.validation, *corpus.test)]
    usable = [line for line, text in drafts.items() if not _resembles(text, held_out)]
    kept = sorted(usable[: round(job.settings.teaching.kept_share * len(usable))])
    write_document(output, {"lines": kept, "texts": [drafts[line] for line in kept]})
    log.info(
        f"Round {stage - STAGES + 1} with the untranscribed lines: learning from the "
        f"{len(kept):,} of {len(chosen):,} that the model reads most surely."
    )


def _teacher(previous: Path, job: Job) -> Model:
    learner, model = read_state(previous).main, load_stored(previous)
    if job.settings.export.dictionaries == "drop":
        model = replace(model, dictionaries=Dictionaries())
    return replace(model, weights=learner.weights if learner.averaged is None else learner.averaged)


def _adviser(start: Path) -> Model | None:
    """The start model still knows characters that the user's few lines lack."""
    error = read_notes(start).start_cer
    return None if error is None or error > ADVISING_CER else read_original(start)


def _resembles(text: str, others: list[str]) -> bool:
    similarity = Levenshtein.normalized_similarity
    return bool(process.extractOne(text, others, scorer=similarity, score_cutoff=SAME_LINE))
