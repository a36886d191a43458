"""Finding each line's stretch of a text. The order of the lines plays no part.

The best readings claim their stretches first. Then neighbours in the text settle their common
break together, so that a misread end of one line is mended by the start of the next.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lstmcore.pages.matching import IMPOSSIBLE, Stretch, Table, worst_burst
from lstmcore.pages.symbols import SPACE, Break, Symbols

MAX_ERROR = 0.5  # Beyond this share of edits, a reading fits anywhere.
MAX_READING = 600  # symbols. No printed line is longer, and its table would be large.
REACH = 12  # How far a break may move when neighbours settle it, in symbols.
SLACK = 3  # At each end of a claim, so many symbols stay open to others.
GAP_COST = 0.75  # of leaving text between two lines, and again of leaving part of a word there

# By `Break`. All costs are multiples of 1/8, so that sums are exact.
_BREAK_COSTS = np.array([0, 0.125, 0.25, IMPOSSIBLE], np.float32)


class Edge(NamedTuple):
    """One end of a line's stretch, and by how much it beats the next best.

    `neighbour` is the line that claims the text beyond it, which is `gap` symbols away.
    """

    place: int
    kind: Break
    margin: float
    gap: int
    neighbour: int | None


@dataclass(frozen=True)
class Placement:
    """A line's stretch, with the cost of each step from it to the reading."""

    start: Edge
    end: Edge
    hyphen_is_read: bool
    steps: list[float]
    weight: float

    @property
    def error(self) -> float:
        return sum(self.steps) / self.weight

    @property
    def burst(self) -> float:
        return worst_burst(self.steps)


class _Claim(NamedTuple):
    rank: float
    line: int
    start: int
    end: int


def place_lines(readings: Sequence[str], text: Symbols, hyphens: bool) -> dict[int, Placement]:
    """Place the lines that fit, by their numbers and in the order of the text.

    With `hyphens`, the print marks the words that it divides.
    """
    return _Placer([Symbols(reading) for reading in readings], text, hyphens).run()


class _Placer:
    def __init__(self, readings: list[Symbols], text: Symbols, hyphens: bool) -> None:
        self._readings, self._text = readings, text
        self._start_costs, self._end_costs = _BREAK_COSTS[text.starts], _BREAK_COSTS[text.ends]
        self._hyphenated = (text.ends == Break.IN_WORD) & hyphens
        self._open = Stretch(text.codes.copy(), text.weights.copy())

    def run(self) -> dict[int, Placement]:
        claims = sorted(self._claims(), key=lambda claim: claim.start + claim.end)
        pairs = zip([None, *claims], [*claims, None], strict=True)
        joints = [self._settle(before, after) for before, after in pairs] if claims else []
        placements = {}
        for at, claim in enumerate(claims):
            start, end = joints[at][1], joints[at + 1][0]
            if start.place < end.place:
                placements[claim.line] = self._placement(claim.line, start, end)
        return placements

    def _claims(self) -> list[_Claim]:
        waiting = sorted(filter(None, map(self._best_claim, range(len(self._readings)))))
        taken, granted = np.zeros(len(self._text), bool), []
        while waiting:
            claim = heapq.heappop(waiting)
            start, end = claim.start, claim.end
            if self._open.weights[start:end].max() >= IMPOSSIBLE:
                if other := self._best_claim(claim.line):
                    heapq.heappush(waiting, other)
            elif taken[start:end].mean() < 0.5:
                granted.append(claim)
                taken[start:end] = True
                slack = min(SLACK, (end - start - 1) // 2)
                self._open.codes[start + slack : end - slack] = -1
                self._open.weights[start + slack : end - slack] = IMPOSSIBLE
        return granted

    def _best_claim(self, line: int) -> _Claim | None:
        reading = self._readings[line]
        if not 0 < len(reading) <= MAX_READING or not len(self._text):
            return None
        table = Table(Stretch.of(reading), self._open, self._start_costs)
        costs = self._costs_of_ending(table, 0)
        end = int(costs.argmin())
        gain = MAX_ERROR * float(reading.weights.sum()) - float(costs[end])
        if gain < 0:
            return None
        start, _ = table.edits(end, len(reading))
        return _Claim(-gain, line, start, end) if start < end else None

    def _costs_of_ending(self, table: Table, first: int) -> np.ndarray:
        places = slice(first, first + table.costs.shape[1])
        costs = np.where(self._hyphenated[places], table.with_hyphen()[0], table.costs[-1])
        return costs + self._end_costs[places]

    def _ends(self, claim: _Claim | None) -> tuple[np.ndarray, np.ndarray]:
        """List the places at which a line may end, and their costs."""
        if claim is None:
            return np.zeros(1, int), np.zeros(1)
        text = Stretch.of(self._text, claim.start, claim.end + REACH)
        table = Table(Stretch.of(self._readings[claim.line]), text)
        costs = self._costs_of_ending(table, claim.start)[1:][-2 * REACH :]
        last = claim.start + len(text.codes)
        return np.arange(last + 1 - len(costs), last + 1), costs

    def _starts(self, claim: _Claim | None) -> tuple[np.ndarray, np.ndarray]:
        if claim is None:
            return np.array([len(self._text)]), np.zeros(1)
        first = max(claim.start - REACH, 0)
        reading = Stretch.of(self._readings[claim.line]).reversed()
        table = Table(reading, Stretch.of(self._text, first, claim.end).reversed())
        costs = table.costs[-1, :0:-1][: 2 * REACH]
        places = np.arange(first, first + len(costs))
        return places, costs + self._start_costs[places]

    def _settle(self, before: _Claim | None, after: _Claim | None) -> tuple[Edge, Edge]:
        """Choose the end of one line and the start of the next. None is an end of the text."""
        text = self._text
        (ends, end_costs), (starts, start_costs) = self._ends(before), self._starts(after)
        gaps = starts[None, :] - ends[:, None]
        is_space = text.codes[np.minimum(ends, len(text) - 1)] == SPACE
        costs = end_costs[:, None] + start_costs[None, :]
        torn = (text.ends[ends] == Break.IN_WORD)[:, None] | (text.starts[starts] == Break.IN_WORD)
        gap_costs = GAP_COST * (1 + torn) * (gaps > is_space[:, None])
        costs = costs + np.where(gaps < 0, IMPOSSIBLE, gap_costs)
        row, column = np.unravel_index(costs.argmin(), costs.shape)
        end, start = int(ends[row]), int(starts[column])
        gap = len(text.between(end, start).strip())
        lines = [claim.line if claim else None for claim in (before, after)]
        return (
            Edge(end, Break(text.ends[end]), _margin(costs.min(axis=1)), gap, lines[1]),
            Edge(start, Break(text.starts[start]), _margin(costs.min(axis=0)), gap, lines[0]),
        )

    def _placement(self, line: int, start: Edge, end: Edge) -> Placement:
        reading, text = self._readings[line], Stretch.of(self._text, start.place, end.place)
        table = Table(Stretch.of(reading), text)
        hyphen_is_read = bool(self._hyphenated[end.place] and table.with_hyphen()[1][-1])
        _, steps = table.edits(len(text.codes), len(reading) - hyphen_is_read)
        return Placement(start, end, hyphen_is_read, steps, float(text.weights.sum()))


def _margin(costs: np.ndarray) -> float:
    best, second = np.sort(np.append(costs, IMPOSSIBLE))[:2]
    return float(second - best) if best < IMPOSSIBLE else 0.0
