"""Characters that print alike, and dictionaries that use another one than the transcriptions."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from lstmcore.text.alphabet import Alphabet
from lstmcore.text.wordgraph import Dictionaries, WordGraph

# Characters that look the same in print, in all or most of their places.
LOOK_ALIKES = ("-\u2010\u2011\xad", "'’ʼ", "µμ", "şș", "ţț", "\u064a\u06cc", "\u0643\u06a9")


def respelt(dictionaries: Dictionaries, alphabet: Alphabet, texts: Sequence[str]) -> Dictionaries:
    """Let the dictionaries also accept the look-alikes that the texts prefer to theirs.

    A dictionary with "l'an" would otherwise overrule a network that has learnt to read "l’an".
    """
    counts, ids = Counter("".join(texts)), alphabet.ids
    groups = ([one for one in alike if one in ids] for alike in LOOK_ALIKES)
    used = [group for group in groups if any(counts[one] for one in group)]

    def adapted(graph: WordGraph) -> WordGraph:
        edges = np.bincount(graph.unpack()[0], minlength=len(alphabet)).tolist()
        for group in used:
            ours = ids[max(group, key=counts.__getitem__)]
            theirs = max((ids[one] for one in group), key=edges.__getitem__)
            if edges[theirs] > edges[ours]:
                graph = graph.with_variant(theirs, ours, len(alphabet)) or graph
        return graph

    return Dictionaries(**{name: adapted(graph) for name, graph in dictionaries.items()})
