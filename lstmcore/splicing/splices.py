"""Joining runs of pieces into new lines.

With few lines, a network learns their words by heart. Spliced lines show it the same glyphs in
ever new company, and rare characters more often than the text does.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from PIL import Image

from lstmcore.splicing.cuts import Cuts, ink_profile
from lstmcore.text.alphabet import SPACE

LONGEST_RUN = 4  # pieces
FOREIGN_SHARE = 0.4  # of the runs; the others come from the line whose place the new one takes
RARITY = 0.5  # A foreign piece is drawn by its rarest symbol's count to the power of minus this.
MOST_ZOOM = 1.4
MOST_TRIES = 400


class Source(NamedTuple):
    """A line with dark ink: its grey pixels, its symbols from left to right, and its cuts."""

    pixels: np.ndarray
    ids: list[int]
    cuts: Cuts


class Run(NamedTuple):
    """Some columns of a line."""

    line: int
    start: int
    stop: int


class Splice(NamedTuple):
    """A new line in the frame of the line `base`. `width` is in pixels, at that one's height."""

    base: int
    runs: list[Run]
    ids: list[int]
    width: int


class _Look(NamedTuple):
    """The middle and the spread of a line's ink over its rows, and the levels of ink and paper."""

    middle: float
    spread: float
    ink: float
    paper: float


class Splicer:
    """`alone` tells for each id whether it may stand next to any other without a space."""

    def __init__(self, sources: Mapping[int, Source], alone: np.ndarray) -> None:
        self.sources, self._alone = sources, alone.tolist()
        self._looks = {line: _look_of(source.pixels) for line, source in sources.items()}
        self._edges = {
            line: (source.cuts.columns.tolist(), source.cuts.symbols.tolist())
            for line, source in sources.items()
        }
        self._pieces = [
            (line, n) for line, (_, at) in self._edges.items() for n in range(len(at) - 1)
        ]
        contents = [self._run(line, n, 1)[1] for line, n in self._pieces]
        self._spaces = [p for p, ids in zip(self._pieces, contents, strict=True) if ids == [SPACE]]
        counts = np.bincount([id_ for ids in contents for id_ in ids])
        weights = np.array([counts[ids].min() for ids in contents], float) ** -RARITY
        self._thresholds = np.cumsum(weights)[:-1] / weights.sum()

    def splice(self, base: int, rng: np.random.Generator) -> Splice:
        """Choose the runs for a line that is about as wide as `base`."""
        columns, (height, width) = self._edges[base][0], self.sources[base].pixels.shape
        room = columns[-1] - columns[0]
        chances = rng.random((4, min(2 * len(columns) + 8, MOST_TRIES)))
        foreign = np.searchsorted(self._thresholds, chances[1]).tolist()
        runs: list[Run] = []
        ids: list[int] = []
        for origin, place, length, shift, piece in zip(*chances.tolist(), foreign, strict=True):
            count = 1 + int(length * LONGEST_RUN)
            line, first = base, int(place * (len(columns) - 1))
            if origin < FOREIGN_SHARE:
                line, first = self._pieces[piece]
                first = max(first - int(shift * count), 0)
            run, new = self._run(line, first, count)
            added = [run]
            if new[0] == SPACE and ids[-1:] in ([], [SPACE]):
                continue
            if ids and not self._may_touch(ids[-1], new[0]):
                if not self._spaces:
                    continue
                space, _ = self._run(*self._spaces[int(shift * len(self._spaces))], 1)
                added, new = [space, run], [SPACE, *new]
            needed = sum(self._width(each, base) for each in added)
            if needed <= room + height / 2:
                runs, ids, room = runs + added, ids + new, room - needed
                if room < height / 2:
                    break
        return Splice(base, runs, ids[:-1] if ids[-1:] == [SPACE] else ids, width - room)

    def image(self, splice: Splice) -> np.ndarray:
        """Draw the runs between the margins of their base."""
        pixels, columns = self.sources[splice.base].pixels, self._edges[splice.base][0]
        runs = [self._fitted(run, splice.base) for run in splice.runs]
        return np.concatenate([pixels[:, : columns[0]], *runs, pixels[:, columns[-1] :]], axis=1)

    def _run(self, line: int, first: int, count: int) -> tuple[Run, list[int]]:
        columns, symbols = self._edges[line]
        last = min(first + count, len(columns) - 1)
        ids = self.sources[line].ids[symbols[first] : symbols[last]]
        return Run(line, columns[first], columns[last]), ids

    def _may_touch(self, left: int, right: int) -> bool:
        return SPACE in (left, right) or (self._alone[left] and self._alone[right])

    def _shrink(self, line: int, base: int) -> float:
        """Return the pixels of `line` for one of `base`, so that their letters are of one size."""
        heights = len(self.sources[line].pixels) / len(self.sources[base].pixels)
        spreads = self._looks[line].spread / self._looks[base].spread
        return min(max(spreads, heights / MOST_ZOOM), heights * MOST_ZOOM)

    def _width(self, run: Run, base: int) -> int:
        return max(round((run.stop - run.start) / self._shrink(run.line, base)), 1)

    def _fitted(self, run: Run, base: int) -> np.ndarray:
        """Give a run the size, height and tone of the base's own letters."""
        pixels = self.sources[run.line].pixels[:, run.start : run.stop]
        if run.line == base:
            return pixels
        own, wanted, shrink = self._looks[run.line], self._looks[base], self._shrink(run.line, base)
        moved = Image.fromarray(pixels).transform(
            (self._width(run, base), len(self.sources[base].pixels)),
            Image.Transform.AFFINE,
            (shrink, 0, 0, 0, shrink, own.middle - shrink * wanted.middle),
            Image.Resampling.BILINEAR,
            fillcolor=round(own.paper),
        )
        if own[2:] == wanted[2:]:
            return np.asarray(moved)
        gain = (wanted.paper - wanted.ink) / max(own.paper - own.ink, 1)
        levels = (np.arange(256) - own.paper) * gain + wanted.paper
        return levels.clip(0, 255).astype(np.uint8)[np.asarray(moved)]


def _look_of(pixels: np.ndarray) -> _Look:
    below = np.cumsum(ink_profile(pixels.T)) + 1e-6
    top, middle, bottom = np.interp([0.2, 0.5, 0.8], below / below[-1], np.arange(len(below)))
    return _Look(middle, max(bottom - top, 1), *np.percentile(pixels[::2, ::2], [2, 75]).tolist())
