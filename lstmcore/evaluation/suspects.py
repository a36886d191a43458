"""Finding transcriptions that are probably wrong.

A network learns what most lines agree on, so it goes on reading a mislabelled line as its image
says. The losses that the trainer has seen name the candidates; only those are read again,
and ranked by how sure the network is that they differ from their transcriptions.
"""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from lstmcore.decoding.forced import force_align
from lstmcore.engine.line_outputs import all_read
from lstmcore.engine.recognition import Recognizer
from lstmcore.evaluation.scoring import Scored
from lstmcore.text.codec import Unencodable

# Added to a line's length, so that one slip in a page number does not outrank a wrong sentence.
LENGTH_PRIOR = 5
# From this disagreement on, a reading is of another text rather than a faulty one.
UNRELATED = 0.5
CANDIDATES_PER_SUSPECT = 3
MOST_UNSEEN_LINES = 500
# A reading this similar to another line's transcription suggests that the two were mixed up.
MIX_UP_SIMILARITY = 0.8
MIX_UP_LENGTH = 8
ODDS_PER_EDIT = 10.0  # No network is right to be surer of one character than this.
SURENESS_POWER = 4
LINES_AT_ONCE = 32


class Suspect(NamedTuple):
    """A line by its position, the share of it in dispute, and the line whose text it shows.

    `odds` is the logarithm of how much likelier the model finds its reading than the
    transcription. `repeats` are the other lines with the same fault.
    """

    position: int
    disagreement: float
    odds: float
    resembles: int | None
    repeats: list[int]


def shortlist(
    train: NDArray[np.integer], losses: NDArray[np.float32], texts: Sequence[str], count: int
) -> list[int]:
    """Choose the training lines to read again. `losses` is NaN for a line never trained on."""
    if not count:
        return []
    per_character = losses[train] / [len(texts[index]) + LENGTH_PRIOR for index in train]
    unseen = np.isnan(per_character)
    order = np.argsort(-per_character[~unseen], kind="stable")
    hardest = train[~unseen][order[: CANDIDATES_PER_SUSPECT * count]]
    return [*hardest.tolist(), *train[unseen][:MOST_UNSEEN_LINES].tolist()]


def log_odds(recognizer: Recognizer, scored: Scored) -> list[float]:
    """Tell for each line how much likelier the model's best path is than any that spells its text.

    A reading of which the model is itself unsure counts for less.
    """
    codec, lines, odds = recognizer.model.codec, scored.lines, [0.0] * len(scored.lines)
    differing = [at for at, text in enumerate(scored.texts) if text != lines.truths[at]]
    for start in range(0, len(differing), LINES_AT_ONCE):
        some = differing[start : start + LINES_AT_ONCE]
        outputs = all_read(recognizer.outputs.map([lines.images[at] for at in some], np.copy))
        for at, read in zip(some, outputs, strict=True):
            path, best = None, np.log(read.max(axis=1))
            with suppress(Unencodable):
                path = force_align(read, codec.encode(lines.truths[at]), codec.blank)
            edits = Levenshtein.distance(lines.truths[at], scored.texts[at])
            lead = float((best - path.scores).sum()) if path else ODDS_PER_EDIT * edits
            sureness = math.exp(best.sum() / max(len(scored.texts[at]), 1))
            odds[at] = min(lead, ODDS_PER_EDIT * edits) * sureness**SURENESS_POWER
    return odds


def rank(
    truths: Sequence[str], texts: Sequence[str], odds: Sequence[float], count: int
) -> list[Suspect]:
    """Return at most `count` faults, the surest first. Lines with the same fault count as one."""
    differing = [at for at in range(len(truths)) if truths[at] != texts[at]]
    given = Counter(truths[at] for at in differing)
    faults: dict[object, list[int]] = {}
    for at in sorted(differing, key=lambda at: -odds[at]):
        same = truths[at] if given[truths[at]] > 1 else _edits(truths[at], texts[at])
        faults.setdefault(same, []).append(at)
    return [
        Suspect(
            at,
            disagreement(truths[at], texts[at]),
            odds[at],
            _resembles(at, texts[at], truths),
            rest,
        )
        for at, *rest in list(faults.values())[:count]
    ]


def _edits(truth: str, text: str) -> frozenset[tuple[str, str]]:
    changes = (edit for edit in Levenshtein.opcodes(truth, text) if edit.tag != "equal")
    return frozenset(
        (truth[e.src_start : e.src_end], text[e.dest_start : e.dest_end]) for e in changes
    )


def disagreement(truth: str, text: str) -> float:
    """Return the share of a line on which its transcription and its reading differ."""
    return Levenshtein.distance(truth, text) / (max(len(truth), len(text)) + LENGTH_PRIOR)


def _resembles(position: int, text: str, truths: Sequence[str]) -> int | None:
    similarity = Levenshtein.normalized_similarity
    if len(text) < MIX_UP_LENGTH or similarity(text, truths[position]) >= MIX_UP_SIMILARITY:
        return None
    found = process.extractOne(text, truths, scorer=similarity, score_cutoff=MIX_UP_SIMILARITY)
    return found[2] if found else None
