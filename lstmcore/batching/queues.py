"""Kaldi's example merging: one queue per type of example."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from lstmcore.batching.statistics import ExampleType, MergingStats
from lstmcore.config.size_rules import SizeRules


def merge_examples(
    examples: Iterable[tuple[int, ExampleType]], rules: SizeRules, stats: MergingStats
) -> Iterator[list[int]]:
    """Yield minibatches of the examples' ids.

    A queue is written as soon as it holds its largest allowed size. At the end of the input each
    queue gives up the largest sizes that fit, and whatever remains is discarded.
    """
    queues: defaultdict[ExampleType, list[int]] = defaultdict(list)
    full_size = cache(lambda size: rules.sizes_for(size).largest)
    for example, kind in examples:
        queue = queues[kind]
        queue.append(example)
        if len(queue) == full_size(kind.size):
            stats.wrote(kind, len(queue))
            yield queues.pop(kind)
    for kind, queue in sorted(queues.items()):
        while size := rules.sizes_for(kind.size).fitting(len(queue)):
            stats.wrote(kind, size)
            yield queue[:size]
            del queue[:size]
        stats.discarded(kind, len(queue))
