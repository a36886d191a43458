"""The hypotheses of one frame, kept in one narrow beam per kind.

A beam is a binary heap with its worst node first, laid out exactly as Tesseract's. That matters:
where a word ends in a script without spaces, the paths that go on with it and that start a new one
have equal scores, and the one that is visited first survives.
"""

from typing import Any, NamedTuple

import numpy as np

from lstmcore.jit import helper

# What the next frame may do. A step that also counts the blank's probability is constrained.
FREE, MUST_REPEAT, MUST_CHANGE = range(3)
CONSTRAINTS = 3

# A node's source is one of the lexicon's graphs, or one of these.
UNKNOWN_WORD = 3
NO_SOURCE = 4  # inside the lexicon: a blank, or the space after an unknown word

# By the number of codes that wait for the end of their character.
_WIDTHS = (5, 10, 16)

# A helper that is passed a literal 0 is compiled once more for it.
ZERO: Any = np.int64(0)

# One frame of one path.
NODE = np.dtype(
    [
        ("labels", "u8"),  # a hash of the codes so far
        ("score", "f4"),  # of the whole path
        ("certainty", "f4"),  # of this frame
        ("parent", "i4"),
        ("code", "i4"),
        ("character", "i4"),  # the id that this code completes
        ("prefix", "i4"),  # of an unfinished character
        ("pending", "i1"),  # codes in that prefix
        ("constraint", "i1"),
        ("source", "i1"),
        ("repeat", "?"),
        ("in_lexicon", "?"),
        ("enters_lexicon", "?"),
        ("starts_word", "?"),
        # The rest describes the latest character, and lasts through blanks and repeats.
        ("latest_source", "i1"),
        ("before_word", "?"),
        ("ends_word", "?"),
        ("latest", "i4"),
        ("first_position", "i4"),
        ("positions", "i4"),
    ],
    align=True,
)
Node = Any  # a record of that type

# A node must score above the threshold to get in. Once the beam is full, that is its worst score.
_HEAD = np.dtype([("width", "i4"), ("size", "i4"), ("threshold", "f4")])


class Beams(NamedTuple):
    """Beams by side of the lexicon, constraint and pending codes."""

    heads: np.ndarray
    nodes: np.ndarray  # (beam, slot)
    lengths: int  # the longest code sequence


def empty_heads(lengths: int, with_lexicon: bool) -> np.ndarray:
    """Describe the beams. With a lexicon, one node per constraint may enter it in each frame."""
    widths = [_WIDTHS[min(pending, len(_WIDTHS) - 1)] for pending in range(lengths)] * CONSTRAINTS
    if with_lexicon:
        widths = 2 * widths + [1] * CONSTRAINTS
    return np.array([(width, 0, -np.inf) for width in widths], _HEAD)


def new_beams(heads: np.ndarray, lengths: int) -> Beams:
    return Beams(heads.copy(), np.empty((len(heads), max(_WIDTHS) + 1), NODE), lengths)


@helper
def beam_of(beams: Beams, in_lexicon: bool, constraint: int, pending: int) -> int:
    return (in_lexicon * CONSTRAINTS + constraint) * beams.lengths + pending


@helper
def entry_beam(beams: Beams, constraint: int) -> int:
    return 2 * CONSTRAINTS * beams.lengths + constraint


@helper
def set_score(node: Node, parent: Node, certainty: np.float32) -> None:
    node.certainty, node.score = certainty, parent.score + certainty


@helper
def offer(beams: Beams, beam: int, node: Node) -> None:
    """Keep a copy of `node` if it is among the best, and the best of the paths that equal it."""
    head, nodes = beams.heads[beam], beams.nodes[beam]
    if not node.score > head.threshold:
        return
    for slot in range(head.size):
        other = nodes[slot]
        same_labels = (other.labels == node.labels) & (other.code == node.code)
        same_kind = (other.source == node.source) & (other.enters_lexicon == node.enters_lexicon)
        if same_labels & same_kind:
            if node.score > other.score:
                _sink(nodes, head.size, slot, node)
            break
    else:
        slot = head.size
        while slot > 0 and node.score < nodes[(slot - 1) >> 1].score:
            nodes[slot] = nodes[(slot - 1) >> 1]
            slot = (slot - 1) >> 1
        nodes[slot] = node
        if head.size < head.width:
            head.size += 1
        else:
            _sink(nodes, head.size, ZERO, nodes[head.size])
    if head.size == head.width:
        head.threshold = nodes[0].score


@helper
def _sink(nodes: np.ndarray, size: int, slot: int, node: Node) -> None:
    """Replace `nodes[slot]` by a node that is no worse."""
    while 2 * slot + 1 < size:
        child = 2 * slot + 1
        if child + 1 < size and nodes[child + 1].score < nodes[child].score:
            child += 1
        if not nodes[child].score < node.score:
            break
        nodes[slot] = nodes[child]
        slot = child
    nodes[slot] = node


@helper
def drain(beams: Beams, lattice: np.ndarray, end: int) -> int:
    """Move every node to `lattice` from `end` on, each heap backwards, and return the new end."""
    for beam in range(len(beams.heads)):
        head = beams.heads[beam]
        for slot in range(head.size - 1, -1, -1):
            lattice[end] = beams.nodes[beam, slot]
            end += 1
        head.size, head.threshold = 0, -np.inf
    return end
