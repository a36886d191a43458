"""The minibatches of each epoch, as a function of the lines, the settings and the seed."""

import numpy as np

from lstmcore.batching.ladder import ladder
from lstmcore.batching.queues import merge_examples
from lstmcore.batching.statistics import ExampleType, MergingStats
from lstmcore.config.merge import MergeSettings
from lstmcore.config.size_rules import parse_size_rules
from lstmcore.errors import LstmcoreError

# "Short lines first" compares widths after a random factor of about this relative size.
OPENING_JITTER = 0.15


class EpochPlanner:
    """Groups `lines` (corpus indexes), whose `widths` and `sources` are given in the same order."""

    def __init__(
        self,
        lines: np.ndarray,
        widths: np.ndarray,
        sources: np.ndarray,
        settings: MergeSettings,
        seed: int,
        short_first: bool,
    ) -> None:
        self._lines, self._sources = lines, sources
        self._settings, self._seed = settings, seed
        self._opening_lines = settings.short_lines_first if short_first else 0
        self._rules = parse_size_rules(settings.minibatch_size)
        self._widths: list[int] = widths.tolist()
        rungs = ladder(widths, self._rules, settings.ladder_step)
        self._types = [ExampleType(rung) for rung in rungs.tolist()]
        self.full_size = self._rules.sizes_for(int(np.median(widths))).largest
        self.stats = MergingStats()

    def epoch(self, number: int) -> list[np.ndarray]:
        """Return the epoch's minibatches, each sorted by width, and add them to `stats`."""
        rng = np.random.default_rng([self._seed, number])
        examples = ((line, self._types[line]) for line in self._reading_order(number, rng))
        minibatches = list(merge_examples(examples, self._rules, self.stats))
        if not minibatches:
            raise LstmcoreError(
                f"merge.minibatch_size={self._settings.minibatch_size} discards all "
                f"{len(self._lines):,} training lines, since no size fits. "
                f"Allow smaller minibatches, as in 1:{self.full_size}."
            )
        for minibatch in minibatches:
            minibatch.sort(key=self._widths.__getitem__)
            self._count_padding(minibatch)
        if self._settings.order == "shuffled":
            minibatches = [minibatches[index] for index in rng.permutation(len(minibatches))]
            if number == 0:
                self._put_short_lines_first(minibatches, rng)
        return [self._lines[minibatch] for minibatch in minibatches]

    def _reading_order(self, number: int, rng: np.random.Generator) -> list[int]:
        count = len(self._lines)
        if self._settings.order == "shuffled":
            return rng.permutation(count).tolist()
        by_source = np.lexsort((self._lines, self._sources))
        if self._settings.order == "sequential":
            return by_source.tolist()
        # One line from each source in turn. A source that runs out starts again.
        _, sizes = np.unique(self._sources, return_counts=True)
        turn, source = np.divmod(np.arange(number * count, (number + 1) * count), len(sizes))
        starts = np.cumsum(sizes) - sizes
        return by_source[starts[source] + turn % sizes[source]].tolist()

    def _count_padding(self, minibatch: list[int]) -> None:
        widths = [self._widths[line] for line in minibatch]
        for start in range(0, len(widths), self._settings.lines_per_task):
            self.stats.padded(widths[start : start + self._settings.lines_per_task])

    def _put_short_lines_first(
        self, minibatches: list[list[int]], rng: np.random.Generator
    ) -> None:
        opening = minibatches[: self._opening_lines // self.full_size]
        widths = np.array([self._widths[minibatch[-1]] for minibatch in opening])
        order = np.argsort(widths * rng.lognormal(0, OPENING_JITTER, len(opening)), kind="stable")
        minibatches[: len(opening)] = [opening[index] for index in order]
