"""The ladder of widths that decides which lines may share a minibatch."""

import numpy as np

from lstmcore.config.size_rules import SizeRules

# With fewer minibatches than this on a rung, its lines would meet the same mates in every epoch.
MIN_MINIBATCHES_PER_RUNG = 2


def ladder(widths: np.ndarray, rules: SizeRules, step: float) -> np.ndarray:
    """Return each line's rung, as the largest width on it.

    A rung spans the relative range `step`, and then grows until it holds a whole number of full
    minibatches. So an epoch leaves one partial minibatch, not one for each rung.
    """
    order = np.argsort(widths, kind="stable")
    rising = widths[order]
    rungs = np.empty_like(widths)
    start = 0
    while start < len(rising):
        in_range = int(np.searchsorted(rising, rising[start] * (1 + step), side="right"))
        full = rules.sizes_for(int(rising[in_range - 1])).largest
        minibatches = max(-(-(in_range - start) // full), MIN_MINIBATCHES_PER_RUNG)
        stop = min(start + minibatches * full, len(rising))
        rungs[order[start:stop]] = rising[stop - 1]
        start = stop
    return rungs
