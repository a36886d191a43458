"""Following a word through the three dictionaries, one character at a time.

A dictionary word is a word or a number inside a punctuation pattern, or such a pattern alone. A
position is one way to read the characters so far: a graph, a state in it, and a state in the
punctuation graph. A state is 2 x its node's first edge (-1 if it has none), plus 1 if a word may
end there.
"""

from typing import NamedTuple

import numpy as np

from lstmcore.jit import helper
from lstmcore.text.alphabet import DIGIT
from lstmcore.text.codec import Codec
from lstmcore.text.wordgraph import FLAG_BITS, LAST_EDGE, WILDCARD, WORD_END, Dictionaries

# The graphs. Where several accept a character, the last of them is credited.
PUNCTUATION, NUMBERS, WORDS = range(3)
NO_GRAPH = -1

POSITION = np.dtype([("graph", "i8"), ("state", "i8"), ("punctuation", "i8")])

_ROOT = 0
_FINISHED = -1
_REJECTED = -3


class Lexicon(NamedTuple):
    """The dictionaries as kernels read them. An absent one has no edges."""

    edges: tuple[np.ndarray, ...]
    character_bits: np.ndarray
    roots: np.ndarray  # (graph, character): the state after a first character
    starts: np.ndarray  # the positions before a word
    digits: np.ndarray
    spaced: np.ndarray  # per character: does its script put spaces between words?
    spaced_language: bool


def build_lexicon(dictionaries: Dictionaries, codec: Codec) -> Lexicon:
    """Lay the dictionaries out for the search."""
    entries = codec.alphabet.entries
    graphs = (dictionaries.punctuation, dictionaries.numbers, dictionaries.words)
    edges = [np.zeros(0, np.int64) for _ in graphs]
    bits = np.zeros(len(graphs), np.int64)
    roots = np.full((len(graphs), len(entries)), _REJECTED)
    for index, graph in enumerate(graphs):
        if graph is not None:
            edges[index] = np.require(graph.edges, np.uint64, ["C", "A"]).view(np.int64)
            bits[index] = graph.id_bits
            _fill_root(edges[index], graph.id_bits, roots[index])
        edges[index].flags.writeable = False

    # Words stand alone only if the patterns do not offer a word without any punctuation.
    bare = roots[PUNCTUATION, WILDCARD]
    starts = [(PUNCTUATION, _FINISHED, _ROOT)]
    if bare == _REJECTED or not bare & 1:
        starts += [(NUMBERS, _ROOT, _FINISHED), (WORDS, _ROOT, _FINISHED)]
    return Lexicon(
        edges=tuple(edges),
        character_bits=bits,
        roots=roots,
        starts=np.array(starts, POSITION),
        digits=np.array([bool(entry.properties & DIGIT) for entry in entries]),
        spaced=~np.array(codec.unspaced),
        spaced_language=not {"Han", "Katakana", "Thai"} & {entry.script for entry in entries},
    )


def _fill_root(edges: np.ndarray, bits: int, states: np.ndarray) -> None:
    for edge in edges:
        link, character = divmod(int(edge), 1 << bits)
        states[character] = _state_after.py_func(link)  # type: ignore[attr-defined]
        if link & LAST_EDGE:
            return


@helper
def advance(
    lexicon: Lexicon, positions: np.ndarray, character: int, out: np.ndarray
) -> tuple[int, int, bool]:
    """Write the positions after `character` to `out`, which has room for three per position.

    Return their number, the graph that is credited, and whether a word may end here.
    """
    count = 0
    for position in positions:
        if position.graph == PUNCTUATION:
            around = _follow(lexicon, PUNCTUATION, position.punctuation, WILDCARD)
            if around != _REJECTED:
                for graph in range(NUMBERS, WORDS + 1):
                    state = _follow(lexicon, graph, _ROOT, character)
                    count = _add(out, count, graph, state, around)
        else:
            state = _follow(lexicon, position.graph, position.state, character)
            count = _add(out, count, position.graph, state, position.punctuation)
        if position.state & 1:
            after = _follow(lexicon, PUNCTUATION, position.punctuation, character)
            count = _add(out, count, position.graph, _FINISHED, after)

    credited, may_end = NO_GRAPH, 0
    for position in out[:count]:
        credited = max(credited, position.graph)
        may_end |= position.state & position.punctuation & 1
    return count, credited, may_end == 1


@helper
def _add(out: np.ndarray, count: int, graph: int, state: int, punctuation: int) -> int:
    if state == _REJECTED or punctuation == _REJECTED:
        return count
    position = out[count]
    position.graph, position.state, position.punctuation = graph, state, punctuation
    return count + 1


@helper
def _follow(lexicon: Lexicon, graph: int, state: int, character: int) -> int:
    if state < 0:
        return _REJECTED
    wanted = WILDCARD if graph == NUMBERS and lexicon.digits[character] else character
    if state == _ROOT:
        return lexicon.roots[graph, wanted]
    edges, bits = lexicon.edges[graph], lexicon.character_bits[graph]
    for index in range(state >> 1, len(edges)):
        link = edges[index] >> bits
        if edges[index] - (link << bits) == wanted:
            return _state_after(link)
        if link & LAST_EDGE:
            break
    return _REJECTED


@helper
def _state_after(link: int) -> int:
    """`link` is an edge without its character: the flags, then the next node."""
    node = link >> FLAG_BITS
    return 2 * (node if node > 0 else -1) + (link & WORD_END != 0)
