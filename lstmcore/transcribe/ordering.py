"""Which line to transcribe next.

A line's pixels decide whether it trains or validates, before any model has seen it. Validation
lines come in random order, so they are a fair sample. A training line is the most useful of a few
random ones: taking the most useful of all would dwell on the worst page.
"""

import random
from collections.abc import Mapping
from statistics import fmean, median

from lstmcore.corpus.splitting import lot
from lstmcore.transcribe.drafts import Draft

VALIDATION_EVERY = 8
CONTESTANTS = 10
# A draft that is this doubtful on average, and this many times as doubtful as is usual, is more
# likely of an ornament or a stain than of text.
HOPELESS_DOUBT = 0.2
HOPELESS_FACTOR = 3


def validates(key: str) -> bool:
    """Tell whether a line is kept for validation."""
    return lot(0, key.encode()) < 1 / VALIDATION_EVERY


def choose(drafts: Mapping[str, Draft], training: int, validation: int) -> str:
    """Pick one of the open lines, when so many lines of each role are taken already."""
    held_out = [key for key in drafts if validates(key)]
    others = sorted(drafts.keys() - held_out)
    is_due = validation * VALIDATION_EVERY < training + validation
    if held_out and (is_due or not others):
        return min(held_out, key=lambda key: lot(1, key.encode()))
    contestants = random.Random(training).sample(others, min(CONTESTANTS, len(others)))
    usual = median(_mean_doubt(drafts[key]) for key in contestants)
    hopeless = max(HOPELESS_DOUBT, HOPELESS_FACTOR * usual)

    def expected_errors(key: str) -> float:
        return sum(drafts[key].doubts) if _mean_doubt(drafts[key]) < hopeless else 0.0

    return max(contestants, key=expected_errors)


def _mean_doubt(draft: Draft) -> float:
    return fmean(draft.doubts or (1.0,))
