"""Where a transcribed line can be cut between its characters, going by a model's alignment.

A network reports a character at about the same place within it every time, though often late. So
the peaks are first moved to where spaces fall on paper, then each kind of character learns how far
it reaches to either side of its peak. A cut is made only where a column has next to no ink.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import regex

from lstmcore.text.alphabet import SPACE

# Lengths are shares of the line's height.
DELAYS = np.linspace(-0.4, 1.2, 65)
DELAYS_TRIED = 3
SPACE_WIDTH = 0.08
STRAYING = 0.12  # from where a cut is expected; this far is half as bad as the most ink
MOST_INK = 0.04
INK_TOLERANCE = 0.1, 0.25  # a + b x the root of a piece's usual ink, where an average symbol has 1
REFINEMENTS = 2
PRIOR_WEIGHT = 2  # So many examples of a character count as much as the average over all.

# Letters of other scripts join, stack or change places, so those are cut only at spaces.
# Nor is a combining mark ever parted from its neighbours.
_STANDS_ALONE = regex.compile(
    r"(?![\p{M}\p{Cf}\u0640])[\p{Latin}\p{Greek}\p{Cyrillic}\p{Armenian}\p{Georgian}\p{Hebrew}"
    r"\p{Coptic}\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Common}\p{Inherited}\p{Co}]+"
)


class AlignedLine(NamedTuple):
    """A line's symbols from left to right, the column of each one's peak, and each column's ink."""

    ids: np.ndarray
    peaks: np.ndarray
    ink: np.ndarray
    height: int


@dataclass(frozen=True)
class Cuts:
    """Piece n of a line has the columns from `columns[n]` and the symbols from `symbols[n]` on.

    Both end with the end of the last piece.
    """

    columns: np.ndarray
    symbols: np.ndarray


def ink_profile(grey: np.ndarray) -> np.ndarray:
    """Return the share of each column that is covered, for dark ink."""
    ink, paper = np.percentile(grey[::2, ::2], [2, 75])
    darkness = (paper - grey.astype(np.float32)) / max(paper - ink, 1)
    return np.clip(2.5 * (darkness - 0.3), 0, 1).mean(axis=0)


def stand_alone(symbols: Sequence[str]) -> np.ndarray:
    """Tell for each symbol whether it looks the same beside any other."""
    return np.array([bool(_STANDS_ALONE.fullmatch(symbol)) for symbol in symbols])


def find_cuts(lines: Sequence[AlignedLine], symbols: Sequence[str], delay: float) -> list[Cuts]:
    """Cut each line. `symbols` has the text of each id, and `delay` is one of `likely_delays`."""
    peaks = [line.peaks - delay * line.height for line in lines]
    expected = [(each[:-1] + each[1:]) / 2 for each in peaks]
    for _ in range(REFINEMENTS):
        found = [_nearest_gaps(*each)[0] for each in zip(lines, expected, strict=True)]
        expected = _expected(lines, peaks, found, len(symbols))
    alone = stand_alone(symbols)
    cut = [_cuts(*each, alone) for each in zip(lines, expected, strict=True)]
    usual = _usual_ink(lines, cut, len(symbols))
    return [_without_doubtful(*each, usual) for each in zip(lines, cut, strict=True)]


def likely_delays(lines: Sequence[AlignedLine]) -> list[float]:
    """Find the shifts of all peaks that best put spaces on paper and other symbols on ink."""
    misfit = np.zeros(len(DELAYS))
    for line in lines:
        width = max(round(SPACE_WIDTH * line.height), 1)
        ink = np.convolve(line.ink, np.ones(2 * width + 1), "same")
        columns = line.peaks[:, np.newaxis] - DELAYS * line.height
        under = np.interp(columns, np.arange(len(ink)), ink, left=0, right=0) / width
        spaces = line.ids == SPACE
        misfit += under[spaces].sum(axis=0) - 0.2 * under[~spaces].sum(axis=0)
    padded = np.pad(misfit, 1, constant_values=np.inf)
    dips = np.flatnonzero((misfit <= padded[:-2]) & (misfit < padded[2:]))
    return DELAYS[sorted(dips, key=misfit.__getitem__)[:DELAYS_TRIED]].tolist()


def _nearest_gaps(line: AlignedLine, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the best column for each cut, and how bad it is: from 1 on, too bad."""
    reach = round(2 * STRAYING * line.height)
    columns = np.round(expected).astype(int)[:, np.newaxis] + np.arange(-reach, reach + 1)
    columns = columns.clip(0, len(line.ink) - 1)
    straying = (columns - expected[:, np.newaxis]) / (STRAYING * line.height)
    badness = line.ink[columns] / MOST_INK + straying**2 / 2
    best = np.arange(len(columns)), badness.argmin(axis=1)
    return columns[best], badness[best]


def _expected(
    lines: Sequence[AlignedLine], peaks: list[np.ndarray], found: list[np.ndarray], kinds: int
) -> list[np.ndarray]:
    """Place each cut by how far the two symbols beside it usually reach."""

    def reach(side: slice) -> np.ndarray:
        ids = np.concatenate([line.ids[side] for line in lines])
        each = zip(lines, peaks, found, strict=True)
        lengths = np.concatenate([(cuts - at[side]) / line.height for line, at, cuts in each])
        sums = np.bincount(ids, lengths, kinds) + PRIOR_WEIGHT * lengths.sum() / max(len(ids), 1)
        return sums / (np.bincount(ids, minlength=kinds) + PRIOR_WEIGHT)

    right, left = reach(slice(None, -1)), reach(slice(1, None))
    expected = []
    for line, at in zip(lines, peaks, strict=True):
        before, after = line.ids[:-1], line.ids[1:]
        ends, starts = at[:-1] + right[before] * line.height, at[1:] + left[after] * line.height
        expected.append(
            np.where(before == SPACE, starts, np.where(after == SPACE, ends, (ends + starts) / 2))
        )
    return expected


def _cuts(line: AlignedLine, expected: np.ndarray, alone: np.ndarray) -> Cuts:
    columns, badness = _nearest_gaps(line, expected)
    before, after = line.ids[:-1], line.ids[1:]
    at_space = (before == SPACE) | (after == SPACE)
    allowed = at_space | alone[before] & alone[after]
    places = np.flatnonzero(allowed & (badness < 1))
    inked = np.flatnonzero(line.ink > MOST_INK / 2)
    first, last = (inked[0], inked[-1] + 1) if len(inked) else (0, len(line.ink))
    columns = np.r_[max(first - 1, 0), columns[places], min(last + 1, len(line.ink))]
    symbols = np.r_[0, places + 1, len(line.ids)]
    return Cuts(columns, symbols)


def _piece_ink(line: AlignedLine, cuts: Cuts) -> np.ndarray:
    """Return the ink in each piece, as a multiple of the line's ink for an average symbol."""
    before = np.r_[0, np.cumsum(line.ink)]
    return np.diff(before[cuts.columns]) * np.count_nonzero(line.ids) / max(before[-1], 1e-6)


def _usual_ink(lines: Sequence[AlignedLine], cut: list[Cuts], kinds: int) -> np.ndarray:
    """Return the median ink of each kind of symbol where it is a piece by itself, or NaN."""
    found: dict[int, list[float]] = {SPACE: [0]}
    for line, cuts in zip(lines, cut, strict=True):
        single = np.diff(cuts.symbols) == 1
        ids = line.ids[cuts.symbols[:-1][single]].tolist()
        for id_, ink in zip(ids, _piece_ink(line, cuts)[single].tolist(), strict=True):
            if id_ != SPACE:
                found.setdefault(id_, []).append(ink)
    return np.array([np.median(found.get(id_, np.nan)) for id_ in range(kinds)])


def _without_doubtful(line: AlignedLine, cuts: Cuts, usual: np.ndarray) -> Cuts:
    """Join a piece to its neighbours if it has no width, or not the ink that its symbols have."""
    ink, expected = _piece_ink(line, cuts), np.add.reduceat(usual[line.ids], cuts.symbols[:-1])
    doubtful = np.abs(ink - expected) > INK_TOLERANCE[0] + INK_TOLERANCE[1] * np.sqrt(expected)
    doubtful |= np.diff(cuts.columns) <= 0
    doubtful |= (ink < INK_TOLERANCE[0] / 2) & (np.add.reduceat(line.ids, cuts.symbols[:-1]) > 0)
    keep = np.r_[True, ~(doubtful[:-1] | doubtful[1:]), True]
    return Cuts(cuts.columns[keep], cuts.symbols[keep])
