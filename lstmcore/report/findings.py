"""What the report shows beyond the rates: confusions, characters and single lines."""

import base64
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np
from PIL import Image
from rapidfuzz.distance import Levenshtein

from lstmcore.corpus.faults import Fault, total
from lstmcore.documents import Document
from lstmcore.evaluation.line_set import LineSet
from lstmcore.evaluation.scoring import Scored
from lstmcore.evaluation.suspects import UNRELATED, disagreement, rank
from lstmcore.report.differences import confusions, missed_characters

MOST_CONFUSIONS = 40
MOST_CHARACTERS = 300
MOST_FAULTS = 500
THUMBNAIL_SIZE = (2000, 48)
THUMBNAIL_COLOURS = 16


def error_findings(
    lines: LineSet,
    texts: Sequence[str],
    worst: int,
    before: Sequence[str] = (),
    training_texts: Iterable[str] = (),
) -> Document:
    """Analyse the readings of some lines. `before` holds the start model's, if there is one."""
    edits = list(map(Levenshtein.distance, lines.truths, texts, strict=True))
    order = sorted(range(len(lines)), key=lambda position: -edits[position])
    # Where most of a line differs, which letter stands against which is chance.
    related = [disagreement(*pair) < UNRELATED for pair in zip(lines.truths, texts, strict=True)]
    truths, after, earlier = (
        list(compress(column, related)) for column in (lines.truths, texts, before)
    )
    return {
        "confusions": _confusions(truths, after, earlier),
        "characters": _characters(truths, after, earlier, training_texts),
        "unrelated_lines": related.count(False),
        "worst_lines": [
            _shown_line(lines, texts, position) for position in order[:worst] if edits[position]
        ],
    }


def suspect_findings(scored: Scored, odds: Sequence[float], count: int) -> list[Document]:
    """Describe the lines whose transcription is most in doubt."""
    lines, texts = scored.lines, scored.texts
    return [
        _shown_line(lines, texts, suspect.position)
        | {
            "disagreement": round(100 * suspect.disagreement, 1),
            "odds": round(suspect.odds, 1),
            "resembles": None if suspect.resembles is None else lines.names[suspect.resembles],
            "repeats": [
                {"name": lines.names[at], "truth": lines.truths[at], "text": texts[at]}
                for at in suspect.repeats
            ],
        }
        for suspect in rank(lines.truths, texts, odds, count)
    ]


def fault_findings(faults: Sequence[Fault]) -> Document:
    """List the first rejected and the first doubtful lines, and count them all."""
    found = {}
    for title, rejected in (("rejected", True), ("doubtful", False)):
        chosen = [fault for fault in faults if fault.rejected == rejected]
        rows = [[fault.place, fault.cause, fault.remedy] for fault in chosen[:MOST_FAULTS]]
        found[title] = {"count": total(chosen), "shown": total(chosen[:MOST_FAULTS]), "rows": rows}
    return found


def _confusions(
    truths: Sequence[str], texts: Sequence[str], before: Sequence[str]
) -> list[Document]:
    earlier = confusions(truths, before) if before else None
    return [
        {
            "expected": pair[0],
            "found": pair[1],
            "count": count,
            "before": None if earlier is None else earlier[pair],
        }
        for pair, count in confusions(truths, texts).most_common(MOST_CONFUSIONS)
    ]


def _characters(
    truths: Sequence[str],
    texts: Sequence[str],
    before: Sequence[str],
    training_texts: Iterable[str],
) -> list[Document]:
    """List the characters that either model misses, those with most misses now first."""
    counts, trained = Counter("".join(truths)), Counter("".join(training_texts))
    missed = missed_characters(truths, texts)
    earlier = missed_characters(truths, before) if before else Counter()
    order = sorted(missed | earlier, key=lambda key: (-missed[key], -earlier[key], key))
    return [
        {
            "character": character,
            "count": counts[character],
            "missed": missed[character],
            "missed_before": earlier[character] if before else None,
            "in_training": trained[character] if trained else None,
        }
        for character in order[:MOST_CHARACTERS]
    ]


def _shown_line(lines: LineSet, texts: Sequence[str], position: int) -> Document:
    truth, text = lines.truths[position], texts[position]
    return {
        "name": lines.names[position],
        "truth": truth,
        "text": text,
        "edits": Levenshtein.distance(truth, text),
        "image": _thumbnail(lines.images[position]()),
    }


def _thumbnail(pixels: np.ndarray) -> str:
    """Return a small PNG in base 64. A vertical line is laid on its side."""
    image = Image.fromarray(pixels)
    if image.height > 2 * image.width:
        image = image.transpose(Image.Transpose.ROTATE_90)
    image.thumbnail(THUMBNAIL_SIZE)
    buffer = io.BytesIO()
    image.quantize(THUMBNAIL_COLOURS).save(buffer, "PNG")
    return base64.b64encode(buffer.getvalue()).decode()
