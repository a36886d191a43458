"""The beam search itself: how paths grow by one frame, outside and inside the dictionaries.

A step scores its log probability plus an offset, and outside the dictionaries that is multiplied
by a ratio. Only a frame's two best codes and the blank are tried. Tesseract would try more if no
free path survived, but the blank always continues one.

Numba drops the branches behind `lexicon is not None`, so a search without dictionaries never
compiles their half.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy import float32, uint64

from lstmcore.decoding.beams import (
    FREE,
    MUST_CHANGE,
    MUST_REPEAT,
    NO_SOURCE,
    UNKNOWN_WORD,
    ZERO,
    Beams,
    Node,
    beam_of,
    drain,
    offer,
    set_score,
)
from lstmcore.decoding.codes import NO_CHARACTER, add_branches
from lstmcore.decoding.lexicon import Lexicon
from lstmcore.decoding.words import (
    MIN_LEXICON_CERTAINTY,
    Positions,
    admit_entries,
    after_known,
    after_unknown,
)
from lstmcore.jit import helper, kernel
from lstmcore.text.alphabet import SPACE

_MIN_CERTAINTY = -20.0
_MIN_PROBABILITY = math.exp(_MIN_CERTAINTY)
_CODES_AT_ONCE = 64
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
    margin: float  # paths this far behind the best free one, before the ratio, are dropped


class Scratch(NamedTuple):
    """The memory for one line at a time."""

    lattice: np.ndarray  # the root nodes, room for every frame's beams, and one spare node
    roots: int
    certainties: np.ndarray  # (classes, 2): of the frame's codes, alone and pooled with the blank
    moves: np.ndarray  # the branches that these codes take from one prefix: at most two each


class _Frame(NamedTuple):
    probabilities: np.ndarray
    top: int
    second: int
    floor: float  # no path below this score can win


def _inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Make a helper that is always inlined, because passing its arrays costs more than its work."""
    compiled: Any = helper(function)
    compiled.targetoptions["forceinline"] = True
    return compiled


@kernel
def best_path(
    probabilities: np.ndarray,
    rules: Rules,
    lexicon: Lexicon | None,
    positions: Positions | None,
    beams: Beams,
    scratch: Scratch,
    path: np.ndarray,
    spelt: np.ndarray,
) -> tuple[int, int]:
    """Fill `path` with one node per frame of `probabilities` (frames, classes).

    The rows of `spelt` get its ids, their frames and its codes. Return the count of ids and codes.
    """
    lattice, end, certainties, moves = scratch
    blank, first = rules.blank, ZERO
    for time in range(len(probabilities)):
        row = probabilities[time]
        top, second = _top_two(row)
        codes, tried = (top, second, blank), 2 + ((top != blank) & (second != blank))
        for rank in range(tried):
            code = codes[rank]
            certainties[code, 0] = _certainty(rules, row[code])
            if code != blank:
                certainties[code, 1] = _certainty(rules, row[code] + row[blank])
        floor = _best_free_score(lattice[first:end]) - rules.margin * rules.ratio
        frame = _Frame(row, top, second, floor + certainties[top, 0] * rules.ratio)

        prefix, count = -1, ZERO
        for index in range(first, end):
            parent = lattice[index]
            if parent.score < floor:
                continue
            if parent.prefix != prefix:
                prefix, count = parent.prefix, ZERO
                for rank in range(tried):
                    key = prefix * rules.classes + codes[rank]
                    count = add_branches(rules.branches, key, moves, count)
            _grow(rules, lexicon, positions, beams, scratch, frame, index, count)
        if lexicon is not None:
            admit_entries(beams, time > 0)
        first, end = end, drain(beams, lattice, end)

    index = first + _best_ending(lattice[first:end])
    for time in range(len(path) - 1, -1, -1):
        path[time] = lattice[index]
        index = lattice[index].parent
    return _spell(path, blank, spelt)


@helper
def _spell(path: np.ndarray, blank: int, spelt: np.ndarray) -> tuple[int, int]:
    ids = codes = 0
    for time in range(len(path)):
        node = path[time]
        if not node.repeat and node.character != NO_CHARACTER:
            spelt[0, ids], spelt[1, ids] = node.character, time
            ids += 1
        if not node.repeat and node.code != blank:
            spelt[2, codes] = node.code
            codes += 1
    return ids, codes


@_inlined
def _grow(
    rules: Rules,
    lexicon: Lexicon | None,
    positions: Positions | None,
    beams: Beams,
    scratch: Scratch,
    frame: _Frame,
    index: int,
    count: int,
) -> None:
    """Try every move of `lattice[index]`: its repeat, then the first `count` of `moves`."""
    lattice, _, certainties, moves = scratch
    row, top, second, floor = frame
    blank, spare = rules.blank, len(lattice) - 1
    parent, node = lattice[index], lattice[spare]
    may_repeat = (parent.code == top) | (parent.code == second) | (parent.code == blank)
    for move in range(-1 if may_repeat & rules.merge_repeats else 0, count):
        repeat, branch = move < 0, rules.branches[moves[max(move, 0)]]
        code = parent.code if repeat else branch.code
        for pooling in range(1 + (rules.pooling & (code != blank))):
            if not _allowed(rules, parent, code, repeat, pooling):
                continue
            certainty = certainties[code, pooling]
            # A change between the two best codes may fall on either side of a frame.
            rival = top + second - code
            if pooling and parent.constraint == FREE and parent.code == rival != blank:
                certainty = _certainty(rules, row[code] + row[blank] + row[rival])
            if code != blank and parent.score + certainty * rules.ratio < floor:
                continue
            lattice[spare] = parent
            node.parent, node.code, node.repeat = index, code, repeat
            node.constraint = (MUST_CHANGE if repeat else MUST_REPEAT) if pooling else FREE
            if not repeat:
                node.character, node.prefix = branch.character, branch.prefix
            _step(rules, lexicon, positions, beams, parent, node, certainty)


@helper
def _top_two(row: np.ndarray) -> tuple[int, int]:
    top, second = 0, 1
    highest = runner_up = float32(-1)
    for first in range(0, len(row), _CODES_AT_ONCE):
        some, rivals = row[first : first + _CODES_AT_ONCE], False
        for index in range(len(some)):  # This loop is vectorised, and spares most of the next.
            rivals |= some[index] > runner_up
        for index in range(len(some) if rivals else 0):
            code, value = first + index, some[index]
            if value > highest:
                second, runner_up = top, highest
                top, highest = code, value
            elif value > runner_up:
                second, runner_up = code, value
    return top, second


@helper
def _certainty(rules: Rules, probability: float32) -> float32:
    # Whatever a diverged network gives, every score is finite.
    logarithm = math.log(probability) if _MIN_PROBABILITY < probability < np.inf else _MIN_CERTAINTY
    return float32(logarithm + rules.offset)


@helper
def _allowed(rules: Rules, parent: Node, code: int, repeat: bool, pooling: int) -> bool:
    if repeat:
        return parent.constraint == FREE if pooling else parent.constraint != MUST_CHANGE
    if rules.merge_repeats:
        return (parent.constraint != MUST_REPEAT) & (code != parent.code)
    return (code != rules.blank) | (parent.pending == 0)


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


@_inlined
def _step(
    rules: Rules,
    lexicon: Lexicon | None,
    positions: Positions | None,
    beams: Beams,
    parent: Node,
    node: Node,
    certainty: float32,
) -> None:
    """Score and offer `node`, which is `parent` after one more move."""
    node.enters_lexicon = node.starts_word = False
    if node.in_lexicon and certainty <= MIN_LEXICON_CERTAINTY:
        return
    set_score(node, parent, certainty if node.in_lexicon else certainty * rules.ratio)
    blank = node.code == rules.blank
    if not (node.repeat | blank):
        node.labels = parent.labels * _HASH_FACTOR + uint64(node.code)
        node.pending += 1
    if node.repeat | (node.character == NO_CHARACTER):
        if not node.repeat and node.pending == 0:
            node.source = NO_SOURCE if node.in_lexicon else UNKNOWN_WORD
        if blank or node.certainty >= _MIN_CERTAINTY:
            offer(beams, beam_of(beams, node.in_lexicon, node.constraint, node.pending), node)
        return
    if certainty < _MIN_CERTAINTY:
        return

    node.latest, node.pending = node.character, 0
    if not node.in_lexicon:
        node.source = UNKNOWN_WORD
        offer(beams, beam_of(beams, node.in_lexicon, node.constraint, node.pending), node)
    if lexicon is not None and positions is not None:
        if parent.in_lexicon:
            after_known(lexicon, positions, beams, parent, node)
        else:
            after_unknown(lexicon, beams, parent, node, certainty)
