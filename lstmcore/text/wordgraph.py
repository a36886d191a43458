"""Dictionaries as word graphs (DAWGs) over alphabet ids, in Tesseract's edge layout.

A node is a run of edges, and the root starts at edge 0. From its lowest bit, an edge holds an id,
three flags and the index of the first edge of the next node (0 for none).
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import chain, count, pairwise

import numpy as np
from numpy.typing import NDArray

LAST_EDGE, BACKWARD, WORD_END = 1, 2, 4
FLAG_BITS = 3
WILDCARD = 0

Integers = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class WordGraph:
    """A set of id sequences. `alphabet_size` fixes the layout; the alphabet may since grow."""

    edges: NDArray[np.uint64]
    alphabet_size: int

    @classmethod
    def from_words(cls, words: Sequence[Sequence[int]], alphabet_size: int) -> WordGraph | None:
        """Build the smallest graph of these words, or None if there are none."""
        levels = _trie_levels(words, alphabet_size)
        if not levels:
            return None
        bits = alphabet_size.bit_length()
        # Equal nodes are merged from the leaves up. For now an edge names its next node by number.
        numbers: dict[bytes, int] = {}
        below = np.zeros(0, np.int64)
        parents_below = np.zeros(0, np.int64)
        for parents, ids, ends in reversed(levels):
            following = np.zeros(len(ids), np.int64)
            following[parents_below] = below
            last = np.append(parents[1:] != parents[:-1], True)
            packed = _pack(ids, last * LAST_EDGE | ends * WORD_END, following, bits).tobytes()
            bounds = [0, *(8 * (np.flatnonzero(last) + 1)).tolist()]
            below = np.array(
                [numbers.setdefault(packed[a:b], len(numbers) + 1) for a, b in pairwise(bounds)]
            )
            parents_below = parents[last]
        nodes = list(numbers)[::-1]  # The root was numbered last.
        sizes = np.array([len(node) // 8 for node in nodes])
        first_edge = np.append(0, (np.cumsum(sizes) - sizes)[::-1])
        numbered = cls(np.frombuffer(b"".join(nodes), np.uint64), alphabet_size)
        ids, flags, following = numbered.unpack()
        return cls(_pack(ids, flags, first_edge[following], bits), alphabet_size)

    @property
    def id_bits(self) -> int:
        """The number of low bits of an edge that hold its id."""
        return self.alphabet_size.bit_length()

    def unpack(self) -> tuple[Integers, Integers, Integers]:
        """Return the id, the flags and the next node of every edge."""
        edges, bits = self.edges.view(np.int64), self.id_bits
        flags = (edges >> bits) & (2**FLAG_BITS - 1)
        return edges & (2**bits - 1), flags, edges >> (bits + FLAG_BITS)

    def is_sound(self, alphabet_size: int) -> bool:
        """Whether a search stays inside the edges and inside an alphabet of this size."""
        return bool(
            len(self.edges)
            and int(self.edges[-1]) >> self.id_bits & LAST_EDGE
            and int(self.edges.max()) >> (self.id_bits + FLAG_BITS) < len(self.edges)
            and (self.edges & np.uint64(2**self.id_bits - 1)).max() < alphabet_size
        )

    def renumbered(self, new_ids: Integers, alphabet_size: int) -> WordGraph | None:
        """Move to another alphabet, dropping the words with an id that `new_ids` maps to -1."""
        node, ids, ends, target = self._rows().T
        return _graph_of(np.column_stack([node, new_ids[ids], ends, target]), alphabet_size)

    def with_variant(self, usual: int, variant: int, alphabet_size: int) -> WordGraph | None:
        """Accept the id `variant` too, wherever a word has the id `usual`."""
        rows = self._rows()
        firsts = rows[:, 0].searchsorted(np.arange(rows[-1, 0] + 2))
        changed = np.unique(rows[rows[:, 1] == usual, 0]).tolist()
        # Where words go on with both ids, the variant leads to a new node that joins theirs.
        numbers, fresh = {frozenset([node]): node for node in changed}, count(len(firsts))
        waiting, added = list(numbers), []
        for nodes in waiting:
            targets, ends = defaultdict[int, set[int]](set), set()
            for node in nodes:
                for _, symbol, is_end, target in rows[firsts[node] : firsts[node + 1]].tolist():
                    for each in (usual, variant) if symbol == usual else (symbol,):
                        targets[each] |= {target} - {-1}
                        ends |= {each} if is_end else set()
            for symbol, found in targets.items():
                if len(joined := frozenset(found)) > 1 and joined not in numbers:
                    numbers[joined] = next(fresh)
                    waiting.append(joined)
                target = numbers.get(joined, min(joined, default=-1))
                added.append((numbers[nodes], symbol, symbol in ends, target))
        others = rows[~np.isin(rows[:, 0], changed)]
        return _graph_of(np.vstack([others, np.array(added, int).reshape(-1, 4)]), alphabet_size)

    def _rows(self) -> Integers:
        """List each edge's node, id, whether a word ends, and next node (or -1), by number."""
        ids, flags, following = self.unpack()
        node = np.append(0, np.cumsum(flags[:-1] & LAST_EDGE))
        target = np.where(following > 0, node[following], -1)
        return np.column_stack([node, ids, (flags & WORD_END) > 0, target])


@dataclass(frozen=True)
class Dictionaries:
    """A model's three graphs. Id 0 stands for a digit in numbers, for a word in punctuation."""

    words: WordGraph | None = None
    numbers: WordGraph | None = None
    punctuation: WordGraph | None = None

    def __bool__(self) -> bool:
        return any(self.items())

    def items(self) -> Iterator[tuple[str, WordGraph]]:
        """Yield the name and the graph of each dictionary that is present."""
        for field in fields(self):
            if graph := getattr(self, field.name):
                yield field.name, graph

    def flaw(self, alphabet_size: int) -> str | None:
        """Say which graph cannot be searched with an alphabet of this size, if any."""
        for name, graph in self.items():
            if not graph.is_sound(alphabet_size):
                return f"the dictionary of {name} is empty or does not fit the alphabet"
        return None


def _pack(ids: Integers, flags: Integers, following: Integers, bits: int) -> NDArray[np.uint64]:
    return (ids | flags << bits | following << (bits + FLAG_BITS)).astype(np.uint64)


def _graph_of(rows: Integers, alphabet_size: int) -> WordGraph | None:
    """Pack those edges, as `_rows` lists them, that have an id and lead to a word."""
    node, ids, ends, target = np.ascontiguousarray(rows.T)
    kept = np.flatnonzero(_useful_edges(ids >= 0, ends > 0, node, target))
    if not len(kept):
        return None
    kept = kept[np.lexsort((ids[kept], node[kept]))]
    last = np.append(node[kept[1:]] != node[kept[:-1]], True)
    firsts = np.flatnonzero(np.roll(last, 1))
    first_edge = np.zeros(node.max() + 2, np.int64)  # The extra item serves target -1.
    first_edge[node[kept[firsts]]] = firsts
    flags = ends[kept] * WORD_END | last * LAST_EDGE
    edges = _pack(ids[kept], flags, first_edge[target[kept]], alphabet_size.bit_length())
    return WordGraph(edges, alphabet_size)


def _trie_levels(
    words: Sequence[Sequence[int]], alphabet_size: int
) -> list[tuple[Integers, Integers, NDArray[np.bool_]]]:
    """For each depth, list the edges in order: the edge before, the id, and if a word ends."""
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    symbols = np.fromiter(chain.from_iterable(words), np.int64, lengths.sum())
    stops = np.cumsum(lengths)[lengths > 0]
    places = stops - lengths[lengths > 0]
    previous = np.zeros(len(places), np.int64)
    levels = []
    while len(places):
        keys, edge = np.unique(previous * alphabet_size + symbols[places], return_inverse=True)
        going_on = places + 1 < stops
        ends = np.zeros(len(keys), np.bool_)
        ends[edge[~going_on]] = True
        levels.append((keys // alphabet_size, keys % alphabet_size, ends))
        places, stops, previous = places[going_on] + 1, stops[going_on], edge[going_on]
    return levels


def _useful_edges(
    allowed: NDArray[np.bool_], ends: NDArray[np.bool_], node: Integers, target: Integers
) -> NDArray[np.bool_]:
    """Find the allowed edges that lie on a path from the root to the end of a word."""
    leads_on = np.zeros(node.max() + 2, np.bool_)
    while True:
        useful = allowed & (ends | leads_on[target])
        if leads_on[node[useful]].all():
            break
        leads_on[node[useful]] = True
    reached = np.zeros_like(leads_on)
    reached[0] = True
    while not reached[found := target[useful & reached[node]]].all():
        reached[found] = True
    return useful & reached[node]
