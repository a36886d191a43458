"""Joining runs of pieces into new lines.

With few lines, a network learns their words by heart. Spliced lines show it the same glyphs in
ever new company, and rare characters more often than the text does.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lstmcore.images.warping import Frame, warp
from lstmcore.splicing.cuts import Cuts, ink_profile
from lstmcore.text.alphabet import SPACE

LONGEST_RUN = 4  # pieces
FOREIGN_SHARE = 0.4  # of the runs; the others come from the line whose place the new one takes
RARITY = 0.5  # A foreign piece is drawn by its rarest symbol's count to the power of minus this.
MOST_ZOOM = 1.4
MOST_TRIES = 400

_LEVELS = np.arange(256)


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


class _Lottery:
    """Pieces, each a line and a number within it, to be drawn by their weights."""

    def __init__(self) -> None:
        self._pieces: list[tuple[int, int]] = []
        self._sums: list[float] = []

    def __len__(self) -> int:
        return len(self._pieces)

    def add(self, piece: tuple[int, int], weight: float) -> None:
        self._pieces.append(piece)
        self._sums.append(weight + sum(self._sums[-1:]))

    def draw(self, chance: float) -> tuple[int, int]:
        return self._pieces[bisect(self._sums, chance * self._sums[-1], hi=len(self) - 1)]


class Splicer:
    """`alone` tells for each id whether it may stand next to any other without a space."""

    def __init__(self, sources: Mapping[int, Source], alone: np.ndarray) -> None:
        self.sources, self._alone = sources, alone.tolist()
        self._looks = {line: _look_of(source.pixels) for line, source in sources.items()}
        self._edges = {
            line: (source.cuts.columns.tolist(), source.cuts.symbols.tolist())
            for line, source in sources.items()
        }
        pieces = [(line, n) for line, (_, at) in self._edges.items() for n in range(len(at) - 1)]
        contents = {piece: self._run(*piece, 1)[1] for piece in pieces}
        self._spaces = [piece for piece, ids in contents.items() if ids == [SPACE]]
        counts = np.bincount([id_ for ids in contents.values() for id_ in ids]).tolist()
        # By the line that they lie in and the symbol that they follow, where None is any.
        self._lotteries = defaultdict[tuple[int | None, int | None], _Lottery](_Lottery)
        for (line, n), ids in contents.items():
            before = contents[line, n - 1][-1] if n else SPACE
            weight = min(counts[id_] for id_ in ids) ** -RARITY
            self._lotteries[None, None].add((line, n), weight)
            self._lotteries[None, before].add((line, n), weight)
            self._lotteries[line, before].add((line, n), 1)

    def splice(self, base: int, rng: np.random.Generator, coherence: float = 0.0) -> Splice:
        """Choose the runs for a line that is about as wide as `base`.

        A share of the runs, the `coherence`, follow the same symbol as they did in their own line.
        Letters and spaces then come in an order that the language has.
        """
        columns, (height, width) = self._edges[base][0], self.sources[base].pixels.shape
        room = columns[-1] - columns[0]
        chances = rng.random((5, min(2 * len(columns) + 8, MOST_TRIES)))
        runs: list[Run] = []
        ids: list[int] = []
        for origin, place, length, shift, order in chances.T.tolist():
            count, is_foreign = 1 + int(length * LONGEST_RUN), origin < FOREIGN_SHARE
            last = ids[-1] if ids else SPACE
            if order < coherence and (fitting := self._following(last, base, is_foreign)):
                line, first = fitting.draw(place)
            elif is_foreign:
                line, first = self._lotteries[None, None].draw(place)
                first = max(first - int(shift * count), 0)
            else:
                line, first = base, int(place * (len(columns) - 1))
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

    def _following(self, symbol: int, base: int, is_foreign: bool) -> _Lottery | None:
        """Find the pieces that come after a symbol, within `base` if that leaves a choice."""
        own = None if is_foreign else self._lotteries.get((base, symbol))
        return own if own and len(own) > 1 else self._lotteries.get((None, symbol))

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
        height, width = len(self.sources[base].pixels), self._width(run, base)
        middle = shrink * width / 2, own.middle + shrink * (height / 2 - wanted.middle)
        frame = Frame(middle, across=(shrink * width, 0.0), down=(0.0, shrink * height))
        gain = max(wanted.paper - wanted.ink, 1) / max(own.paper - own.ink, 1)
        levels = np.clip((_LEVELS - own.paper) * gain + wanted.paper, 0, 255).astype(np.uint8)
        return warp(pixels, frame, (height, width), round(own.paper), levels)


def _look_of(pixels: np.ndarray) -> _Look:
    below = np.cumsum(ink_profile(pixels.T)) + 1e-6
    rows = np.arange(len(below))
    top, middle, bottom = np.interp([0.2, 0.5, 0.8], below / below[-1], rows).tolist()
    ink, paper = np.percentile(pixels[::2, ::2], [2, 75]).tolist()
    return _Look(middle, max(bottom - top, 1.0), ink, paper)
