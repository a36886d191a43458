"""The recoder as a tree of code sequences, which tells the search what may come next."""

from collections.abc import Container, Sequence

import numpy as np

from lstmcore.jit import helper

NO_CHARACTER = -1
EMPTY_PREFIX = 0

# What a code can do after a prefix: complete a character, and then the new prefix is empty, or
# make the prefix longer. One code may have a branch of each kind. `order` is the first id that
# takes the branch, because Tesseract tries them in that order.
BRANCH = np.dtype(
    [("key", "i8"), ("code", "i4"), ("order", "i4"), ("character", "i4"), ("prefix", "i4")]
)


def build_branches(
    codes: Sequence[tuple[int, ...]], classes: int, blank: int, forbidden: Container[int]
) -> np.ndarray:
    """List the branches by their key, prefix x classes + code. The blank keeps its prefix."""
    prefixes: dict[tuple[int, ...], int] = {(): EMPTY_PREFIX}
    branches = []
    completed: dict[int, tuple[int, int]] = {}
    for id_, sequence in enumerate(codes):
        if blank in sequence:
            continue
        prefix = EMPTY_PREFIX
        for length, code in enumerate(sequence[:-1], 1):
            if sequence[:length] not in prefixes:
                branches.append((prefix * classes + code, code, id_, NO_CHARACTER, len(prefixes)))
            prefix = prefixes.setdefault(sequence[:length], len(prefixes))
        key = prefix * classes + sequence[-1]
        completed[key] = completed.get(key, (id_,))[0], id_  # Of equal sequences, the last is read.
    for key, (order, id_) in completed.items():
        if id_ not in forbidden:
            branches.append((key, key % classes, order, id_, EMPTY_PREFIX))
    for prefix in prefixes.values():
        order = codes.index((blank,)) if prefix == EMPTY_PREFIX else -1
        branches.append((prefix * classes + blank, blank, order, NO_CHARACTER, prefix))
    return np.array(sorted(branches), BRANCH)


@helper
def add_branches(branches: np.ndarray, key: int, chosen: np.ndarray, count: int) -> int:
    """Add the indexes of the key's branches to `chosen[:count]`, in order; return the new count."""
    low, high = 0, len(branches)
    while low < high:
        middle = (low + high) >> 1
        if branches[middle].key < key:
            low = middle + 1
        else:
            high = middle
    while low < len(branches) and branches[low].key == key:
        place = count
        while place > 0 and branches[chosen[place - 1]].order > branches[low].order:
            chosen[place] = chosen[place - 1]
            place -= 1
        chosen[place] = low
        low, count = low + 1, count + 1
    return count
