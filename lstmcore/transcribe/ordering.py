"""Which line to transcribe next.

A line's pixels decide whether it trains or validates, before any model has seen it. Both kinds
come in random order: taking doubtful lines first doubles the corrections, and trains no better.
"""

from collections.abc import Mapping
from statistics import fmean, median

from lstmcore.corpus.splitting import lot
from lstmcore.transcribe.drafts import Draft

VALIDATION_EVERY = 8
# A draft that is this doubtful on average, and this many times as doubtful as is usual, is more
# likely of an ornament or a stain than of text.
HOPELESS_DOUBT = 0.2
HOPELESS_FACTOR = 3
LINES_COMPARED = 100


def validates(key: str) -> bool:
    """Tell whether a line is kept for validation."""
    return lot(0, key.encode()) < 1 / VALIDATION_EVERY


def choose(drafts: Mapping[str, Draft], training: int, validation: int) -> str:
    """Pick one of the open lines, when so many lines of each role are taken already.

    Probable stains are put off, but not among the validation lines, which must be a fair sample.
    """
    shuffled = sorted(drafts, key=lambda key: lot(1, key.encode()))
    held_out = [key for key in shuffled if validates(key)]
    others = [key for key in shuffled if not validates(key)]
    is_due = validation * VALIDATION_EVERY < training + validation
    if held_out and (is_due or not others):
        return held_out[0]
    # Those that were put off gather at the front, so the other end shows what is usual.
    usual = median(_mean_doubt(drafts[key]) for key in others[-LINES_COMPARED:])
    hopeless = max(HOPELESS_DOUBT, HOPELESS_FACTOR * usual)
    return next(key for key in others if _mean_doubt(drafts[key]) < hopeless)


def _mean_doubt(draft: Draft) -> float:
    return fmean(draft.doubts or (1.0,))
