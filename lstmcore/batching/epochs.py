"""The minibatches of each epoch, as a function of the lines, the settings and the seed."""

import numpy as np

from lstmcore.batching.ladder import ladder
from lstmcore.batching.queues import merge_examples
from lstmcore.batching.statistics import ExampleType, MergingStats
from lstmcore.config.merge import USUAL_RULE, MergeSettings
from lstmcore.config.size_rules import SizeRules, parse_size_rules
from lstmcore.errors import LstmcoreError

# "Short lines first" compares widths after a random factor of about this relative size.
WIDTH_JITTER = 0.15
# Leaving CTC's all-blank phase takes so many steps, not lines: a run opens with small steps.
OPENING_SIZE = 4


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
        self._rules = parse_size_rules(settings.minibatch_size or USUAL_RULE)
        self._sorted_lines = settings.short_lines_first if short_first else 0
        opens = short_first and self._rules.allow_up_to(OPENING_SIZE)
        self._opening_lines = settings.opening_lines if opens else 0
        self._widths: list[int] = widths.tolist()
        rungs = ladder(widths, self._rules, settings.ladder_step)
        self._types = [ExampleType(rung) for rung in rungs.tolist()]
        self.full_size = self._rules.sizes_for(int(np.median(widths))).largest
        self.stats = MergingStats()

    def epoch(self, number: int) -> list[np.ndarray]:
        """Return the epoch's minibatches, each sorted by width, and add them to `stats`."""
        rng = np.random.default_rng([self._seed, number])
        early, late = self._split_off_opening(self._reading_order(number, rng), number, rng)
        opening = self._merge(early, parse_size_rules(f"1:{OPENING_SIZE}"))
        minibatches = self._merge(late, self._rules)
        if not opening and not minibatches:
            raise LstmcoreError(
                f"merge.minibatch_size={self._settings.minibatch_size} discards all "
                f"{len(self._lines):,} training lines, since no size fits. "
                f"Allow smaller minibatches, as in 1:{self.full_size}."
            )
        if self._settings.order == "shuffled":
            minibatches = [minibatches[index] for index in rng.permutation(len(minibatches))]
            if number == 0:
                self._put_short_lines_first(minibatches, rng)
        return [self._lines[minibatch] for minibatch in opening + minibatches]

    def _merge(self, order: list[int], rules: SizeRules) -> list[list[int]]:
        examples = ((line, self._types[line]) for line in order)
        minibatches = list(merge_examples(examples, rules, self.stats))
        for minibatch in minibatches:
            minibatch.sort(key=self._widths.__getitem__)
            self._count_padding(minibatch)
        return minibatches

    def _split_off_opening(
        self, order: list[int], epoch: int, rng: np.random.Generator
    ) -> tuple[list[int], list[int]]:
        """Return the epoch's lines that belong to the opening, shortest first, and the rest."""
        count = max(self._opening_lines - epoch * len(order), 0)
        if not count or self._settings.order != "shuffled":
            return order[:count], order[count:]
        candidates = order[: max(self._sorted_lines, count)]
        ranks = _roughly_sorted([self._widths[line] for line in candidates], rng)
        early = [candidates[index] for index in ranks[:count]]
        taken = set(early)
        return early, [line for line in order if line not in taken]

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
        first = minibatches[: self._sorted_lines // self.full_size]
        order = _roughly_sorted([self._widths[minibatch[-1]] for minibatch in first], rng)
        minibatches[: len(first)] = [first[index] for index in order]


def _roughly_sorted(widths: list[int], rng: np.random.Generator) -> np.ndarray:
    return np.argsort(widths * rng.lognormal(0, WIDTH_JITTER, len(widths)), kind="stable")
