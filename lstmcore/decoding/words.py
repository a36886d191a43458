"""How a path enters, follows and leaves the dictionaries once it has completed a character."""

from typing import NamedTuple

import numpy as np
from numpy import float32

from lstmcore.decoding.beams import (
    CONSTRAINTS,
    NO_SOURCE,
    Beams,
    Node,
    beam_of,
    entry_beam,
    offer,
    set_score,
)
from lstmcore.decoding.lexicon import Lexicon, advance
from lstmcore.jit import helper
from lstmcore.text.alphabet import SPACE

# Every frame of a dictionary word must score above this.
MIN_LEXICON_CERTAINTY = float32(-25 / 7)


class Positions(NamedTuple):
    """The lexicon positions that nodes refer to. The first are those before a word."""

    pool: np.ndarray
    used: np.ndarray  # one number; above the pool's size if the pool was too small


@helper
def after_unknown(
    lexicon: Lexicon, beams: Beams, parent: Node, node: Node, certainty: float32
) -> None:
    """A dictionary word may follow a space, or any character of a script without spaces."""
    if node.character == SPACE and certainty > MIN_LEXICON_CERTAINTY:
        node.source = NO_SOURCE
        set_score(node, parent, certainty)
    elif lexicon.spaced[node.character]:
        return
    node.ends_word = False
    _enter(lexicon, beams, node)


@helper
def after_known(
    lexicon: Lexicon, positions: Positions, beams: Beams, parent: Node, node: Node
) -> None:
    """Continue a dictionary word. Where it ends, a word of either kind may follow."""
    inside = beam_of(beams, parent.in_lexicon, node.constraint, node.pending)
    outside = beam_of(beams, not parent.in_lexicon, node.constraint, node.pending)
    if node.score <= min(beams.heads[inside].threshold, beams.heads[outside].threshold):
        return
    if node.character == SPACE:
        if not parent.ends_word:
            return
        node.source, node.ends_word = parent.latest_source, False
    else:
        after_letter = parent.before_word and parent.latest > SPACE
        if after_letter and lexicon.spaced[parent.latest] and lexicon.spaced[node.character]:
            return
        if not _spell(lexicon, positions, parent, node):
            return
        offer(beams, inside, node)
        if lexicon.spaced_language or not node.ends_word:
            return
    node.in_lexicon = False
    offer(beams, outside, node)
    _enter(lexicon, beams, node)


@helper
def _spell(lexicon: Lexicon, positions: Positions, parent: Node, node: Node) -> bool:
    """Add the node's character to the word, if a dictionary has it."""
    pool, used = positions.pool, positions.used[0]
    if used + 3 * parent.positions > len(pool):
        positions.used[0] = len(pool) + 1
        return False
    before = pool[parent.first_position : parent.first_position + parent.positions]
    node.positions, node.source, node.ends_word = advance(
        lexicon, before, node.character, pool[used:]
    )
    node.first_position, node.latest_source = used, node.source
    node.starts_word, node.before_word = parent.before_word, False
    positions.used[0] += node.positions
    return node.positions > 0


@helper
def _enter(lexicon: Lexicon, beams: Beams, node: Node) -> None:
    node.in_lexicon = node.enters_lexicon = node.before_word = True
    node.first_position, node.positions = 0, len(lexicon.starts)
    node.latest_source = node.source
    offer(beams, entry_beam(beams, node.constraint), node)


@helper
def admit_entries(beams: Beams, wanted: bool) -> None:
    """Move the frame's best entries into the lexicon's beams. Tesseract skips the first frame's."""
    for constraint in range(CONSTRAINTS):
        entry = entry_beam(beams, constraint)
        head, node = beams.heads[entry], beams.nodes[entry, 0]
        if wanted and head.size:
            offer(beams, beam_of(beams, node.in_lexicon, node.constraint, node.pending), node)
        head.size, head.threshold = 0, -np.inf
