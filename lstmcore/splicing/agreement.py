"""A test of cuts that needs no model: pieces with the same label should look alike."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
from PIL import Image

from lstmcore.splicing.splices import Source
from lstmcore.text.alphabet import SPACE

FEWEST_EXAMPLES, FEWEST_KINDS, MOST_PIECES = 4, 5, 1500
THUMBNAIL = (6, 12)


def agreement(sources: Iterable[Source]) -> float:
    """Return the share of single symbols that look most like the others of their kind."""
    pieces = (
        (ids[cuts.symbols[n]], pixels[:, cuts.columns[n] : cuts.columns[n + 1]])
        for pixels, ids, cuts in sources
        for n in np.flatnonzero(np.diff(cuts.symbols) == 1)
        if ids[cuts.symbols[n]] != SPACE
    )
    kinds: dict[int, list[np.ndarray]] = {}
    for id_, pixels in islice(pieces, MOST_PIECES):
        small = np.asarray(Image.fromarray(pixels).resize(THUMBNAIL, Image.Resampling.BOX), float)
        kinds.setdefault(id_, []).append((small.ravel() - small.mean()) / (small.std() + 1))
    groups = [np.array(each) for each in kinds.values() if len(each) >= FEWEST_EXAMPLES]
    if len(groups) < FEWEST_KINDS:
        return 0
    means, agreeing = np.array([group.mean(axis=0) for group in groups]), 0
    for kind, group in enumerate(groups):
        distances = ((group[:, np.newaxis] - means) ** 2).sum(axis=2)
        distances[:, kind] *= (len(group) / (len(group) - 1)) ** 2  # as if it were not in its mean
        agreeing += int(np.count_nonzero(distances.argmin(axis=1) == kind))
    return agreeing / sum(map(len, groups))
