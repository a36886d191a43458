"""Weighted edit distances between one line's reading and the stretches of a text."""

from typing import NamedTuple

import numpy as np

from lstmcore.jit import kernel
from lstmcore.pages.symbols import DASH, MARK_WEIGHT, Symbols

IMPOSSIBLE = 1e6
HYPHEN_MISREAD, HYPHEN_UNREAD = 0.5, 0.75


class Stretch(NamedTuple):
    """Symbols with their weights, which may be cut and reversed."""

    codes: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, symbols: Symbols, start: int = 0, end: int | None = None) -> Stretch:
        return cls(symbols.codes[start:end], symbols.weights[start:end])

    def reversed(self) -> Stretch:
        return Stretch(self.codes[::-1].copy(), self.weights[::-1].copy())


class Table:
    """`costs[i, j]` is the cheapest way to read `i` symbols from a stretch that ends at `j`.

    `start_costs` has the price of beginning at each place. Without it, the stretch begins at 0.
    """

    def __init__(
        self, reading: Stretch, text: Stretch, start_costs: np.ndarray | None = None
    ) -> None:
        self._reading, self._text = reading, text
        self.costs = np.empty((len(reading.codes) + 1, len(text.codes) + 1), np.float32)
        self.costs[0] = IMPOSSIBLE if start_costs is None else start_costs
        if start_costs is None:
            self.costs[0, 0] = 0
        _fill(*reading, *text, self.costs)

    def with_hyphen(self) -> tuple[np.ndarray, np.ndarray]:
        """For each end, the cost if a hyphen follows it in print, and whether that was read."""
        codes, weights = self._reading
        is_dash = codes[-1] == DASH
        read = self.costs[-2] + (0 if is_dash else HYPHEN_MISREAD)
        if len(codes) > 1 and codes[-2] == DASH:  # A speck may follow it.
            read = np.minimum(read, self.costs[-3] + weights[-1])
        unread = self.costs[-1] + HYPHEN_UNREAD
        return np.minimum(read, unread), read < unread

    def edits(self, end: int, symbols: int) -> tuple[int, list[float]]:
        """Trace the first `symbols` back from `end`: return the start, and each step's cost."""
        (said, said_weights), (codes, weights) = self._reading, self._text
        costs, i, j, steps = self.costs, symbols, end, []
        while i or (j and costs[0, j] == costs[0, j - 1] + weights[j - 1]):
            here = costs[i, j]
            same = i and j and said[i - 1] == codes[j - 1]
            swap = 0 if same or not (i and j) else (said_weights[i - 1] + weights[j - 1]) / 2
            if i and j and here == costs[i - 1, j - 1] + swap:
                i, j = i - 1, j - 1
            elif j and (not i or here == costs[i, j - 1] + weights[j - 1]):
                j -= 1
            else:
                i -= 1
            steps.append(float(here - costs[i, j]))
        return j, steps[::-1]


def worst_burst(steps: list[float]) -> float:
    """Measure the worst run of errors. Each right symbol in it makes up for half a letter."""
    worst = run = 0.0
    for cost in steps:
        run = max(run + (cost or -MARK_WEIGHT), 0)
        worst = max(worst, run)
    return worst


@kernel
def _fill(
    said: np.ndarray,
    said_weights: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray,
    costs: np.ndarray,
) -> None:
    """`costs` is (len(said) + 1, len(codes) + 1), with the costs of starting in its first row."""
    for j in range(len(codes)):
        costs[0, j + 1] = min(costs[0, j + 1], costs[0, j] + weights[j])
    for i in range(len(said)):
        costs[i + 1, 0] = costs[i, 0] + said_weights[i]
        for j in range(len(codes)):
            swap = 0.0 if said[i] == codes[j] else (said_weights[i] + weights[j]) / 2
            costs[i + 1, j + 1] = min(
                costs[i, j] + swap, costs[i, j + 1] + said_weights[i], costs[i + 1, j] + weights[j]
            )
