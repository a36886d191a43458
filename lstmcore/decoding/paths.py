"""The beam search itself: how paths grow by one frame, outside and inside the dictionaries.

A step scores its log probability plus an offset, and outside the dictionaries that is multiplied
by a ratio. Only a frame's two best codes and the blank are tried. Tesseract would try more if no
free path survived, but the blank always continues one.

Numba drops the branches behind `lexicon is not None`, so a search without dictionaries never
compiles their half.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32, uint64

from lstmcore.decoding.beams import (
    CONSTRAINTS,
    FREE,
    MUST_CHANGE,
    MUST_REPEAT,
    NO_SOURCE,
    UNKNOWN_WORD,
    Beams,
    Node,
    beam_of,
    drain,
    entry_beam,
    offer,
)
from lstmcore.decoding.codes import EMPTY_PREFIX, NO_CHARACTER, NO_PREFIX, branch
from lstmcore.decoding.lexicon import Lexicon, advance
from lstmcore.jit import helper, kernel
from lstmcore.text.alphabet import SPACE

_MIN_CERTAINTY = -20.0
_MIN_PROBABILITY = math.exp(_MIN_CERTAINTY)
_MIN_LEXICON_CERTAINTY = float32(-25 / 7)
_HASH_FACTOR = uint64(0x9E3779B97F4A7C15)


class Rules(NamedTuple):
    """What stays the same from line to line."""

    branches: np.ndarray
    classes: int
    blank: int
    merge_repeats: bool
    pooling: bool  # may a step count the blank's probability along with its own?
    ratio: float32
    offset: float
    memory: np.uint64  # masks the hash that keeps paths with different labels apart
    margin: float  # paths this far behind the best free one, before the ratio, are dropped


class Positions(NamedTuple):
    """The lexicon positions that nodes refer to. The first are those before a word."""

    pool: np.ndarray
    used: np.ndarray  # one number; above the pool's size if the pool was too small


@kernel
def best_path(
    probabilities: np.ndarray,
    rules: Rules,
    lexicon: Lexicon | None,
    positions: Positions | None,
    beams: Beams,
    lattice: np.ndarray,
    roots: int,
    path: np.ndarray,
) -> None:
    """Fill `path` with one node per frame of `probabilities` (frames, classes).

    `lattice` begins with `roots` nodes, and has room for every frame's beams and one more node.
    """
    spare = len(lattice) - 1
    node, blank = lattice[spare], rules.blank
    first, end = 0, roots
    for frame in range(len(probabilities)):
        row = probabilities[frame]
        top, second = _top_two(row)
        floor = _best_free_score(lattice[first:end]) - rules.margin * rules.ratio
        next_floor = floor + _certainty(rules, row[top]) * rules.ratio
        for rank in range(2 + ((top != blank) & (second != blank))):
            code = top if rank == 0 else second if rank == 1 else blank
            rival = second if rank == 0 else top
            for pooling in range(1 + (rules.pooling & (code != blank))):
                probability = row[code] + row[blank] if pooling else row[code]
                usual = _certainty(rules, probability)
                for index in range(first, end):
                    parent, certainty = lattice[index], usual
                    repeat = rules.merge_repeats & (code == parent.code)
                    if parent.score < floor or not _allowed(rules, parent, repeat, pooling):
                        continue
                    # A change between the two best codes may fall on either side of a frame.
                    if pooling and parent.constraint == FREE and parent.code == rival != blank:
                        certainty = _certainty(rules, probability + row[rival])
                    if code != blank and parent.score + certainty * rules.ratio < next_floor:
                        continue
                    lattice[spare] = parent
                    node.parent, node.code, node.repeat = index, code, repeat
                    node.constraint = (MUST_CHANGE if repeat else MUST_REPEAT) if pooling else FREE
                    _step(rules, lexicon, positions, beams, parent, node, certainty)
        if lexicon is not None:
            _admit_entries(beams, frame > 0)
        first, end = end, drain(beams, lattice, end)

    index = first + _best_ending(lattice[first:end])
    for frame in range(len(path) - 1, -1, -1):
        path[frame] = lattice[index]
        index = lattice[index].parent


@helper
def _top_two(row: np.ndarray) -> tuple[int, int]:
    top = second = 0
    highest = runner_up = float32(-1)
    for code in range(len(row)):
        value = row[code]
        if value > runner_up:
            if value > highest:
                second, runner_up = top, highest
                top, highest = code, value
            else:
                second, runner_up = code, value
    return top, second


@helper
def _certainty(rules: Rules, probability: float32) -> float32:
    # Whatever a diverged network gives, every score is finite.
    logarithm = math.log(probability) if _MIN_PROBABILITY < probability < np.inf else _MIN_CERTAINTY
    return float32(logarithm + rules.offset)


@helper
def _allowed(rules: Rules, parent: Node, repeat: bool, pooling: int) -> bool:
    if repeat:
        return parent.constraint == FREE if pooling else parent.constraint != MUST_CHANGE
    return parent.constraint != MUST_REPEAT or not rules.merge_repeats


@helper
def _best_free_score(nodes: np.ndarray) -> float32:
    best = float32(-np.inf)
    for node in nodes:
        if node.constraint == FREE:
            best = max(best, node.score)
    return best


@helper
def _best_ending(nodes: np.ndarray) -> int:
    """Find the best node at which a line can end."""
    best = 0  # The first beam is free and outside the lexicon, and never empty.
    for index in range(len(nodes)):
        node = nodes[index]
        finished = (node.constraint != MUST_REPEAT) & (node.pending == 0)
        whole_word = (not node.in_lexicon) | node.ends_word | (node.latest == SPACE)
        if finished & whole_word & (node.score > nodes[best].score):
            best = index
    return best


@helper
def _step(
    rules: Rules,
    lexicon: Lexicon | None,
    positions: Positions | None,
    beams: Beams,
    parent: Node,
    node: Node,
    certainty: float32,
) -> None:
    """Offer `node`, a copy of `parent` with a new code, in each role that this code can have."""
    node.enters_lexicon = node.starts_word = False
    blank = node.code == rules.blank
    if node.in_lexicon and certainty <= _MIN_LEXICON_CERTAINTY:
        return
    weighted = certainty if node.in_lexicon else certainty * rules.ratio
    _score(node, parent, weighted)
    likely = node.certainty >= _MIN_CERTAINTY

    character, continues = NO_CHARACTER, True
    if not node.repeat:
        node.character = NO_CHARACTER
        if not blank:
            node.labels = (parent.labels * _HASH_FACTOR + uint64(node.code)) & rules.memory
            character, node.prefix = branch(rules.branches, rules.classes, parent.prefix, node.code)
            node.pending += 1
            continues = node.prefix != NO_PREFIX and likely
        elif node.pending == 0:
            node.source = NO_SOURCE if node.in_lexicon else UNKNOWN_WORD
        else:
            continues = rules.merge_repeats
    elif not blank:
        continues = likely
    if continues:
        offer(beams, beam_of(beams, node.in_lexicon, node.constraint, node.pending), node)
    if character == NO_CHARACTER or certainty < _MIN_CERTAINTY:
        return

    node.character = node.latest = character
    node.prefix, node.pending = EMPTY_PREFIX, 0
    if not node.in_lexicon:
        node.source = UNKNOWN_WORD
        offer(beams, beam_of(beams, node.in_lexicon, node.constraint, node.pending), node)
    if lexicon is not None and positions is not None:
        if parent.in_lexicon:
            _after_known(lexicon, positions, beams, parent, node)
        else:
            _after_unknown(lexicon, beams, parent, node, certainty)


@helper
def _score(node: Node, parent: Node, certainty: float32) -> None:
    node.certainty, node.score = certainty, parent.score + certainty


@helper
def _after_unknown(
    lexicon: Lexicon, beams: Beams, parent: Node, node: Node, certainty: float32
) -> None:
    """A dictionary word may follow a space, or any character of a script without spaces."""
    if node.character == SPACE and certainty > _MIN_LEXICON_CERTAINTY:
        node.source = NO_SOURCE
        _score(node, parent, certainty)
    elif lexicon.spaced[node.character]:
        return
    node.ends_word = False
    _enter(lexicon, beams, node)


@helper
def _after_known(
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
def _admit_entries(beams: Beams, wanted: bool) -> None:
    """Move the frame's best entries into the lexicon's beams. Tesseract skips the first frame's."""
    for constraint in range(CONSTRAINTS):
        entry = entry_beam(beams, constraint)
        head, node = beams.heads[entry], beams.nodes[entry, 0]
        if wanted and head.size:
            offer(beams, beam_of(beams, node.in_lexicon, node.constraint, node.pending), node)
        head.size, head.threshold = 0, -np.inf
