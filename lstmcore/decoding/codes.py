"""The recoder as a tree of code sequences, which tells the search what may come next."""

from collections.abc import Container, Sequence

import numpy as np

from lstmcore.jit import helper

NO_CHARACTER = -1
NO_PREFIX = -1
EMPTY_PREFIX = 0

# What a code does after a prefix. It can both complete a character and begin a longer one.
BRANCH = np.dtype([("key", "i8"), ("character", "i4"), ("prefix", "i4")])


def build_branches(
    codes: Sequence[tuple[int, ...]], classes: int, blank: int, forbidden: Container[int]
) -> np.ndarray:
    """List branches by their key, prefix x classes + code. Each code has one from the root."""
    prefixes: dict[tuple[int, ...], int] = {(): EMPTY_PREFIX}
    completed: dict[int, int] = {}
    extended: dict[int, int] = {}
    for character, sequence in enumerate(codes):
        if blank in sequence:
            continue
        prefix = EMPTY_PREFIX
        for length, code in enumerate(sequence[:-1], 1):
            key = prefix * classes + code
            prefix = extended[key] = prefixes.setdefault(sequence[:length], len(prefixes))
        completed[prefix * classes + sequence[-1]] = (
            NO_CHARACTER if character in forbidden else character
        )
    keys = sorted({*range(classes), *completed, *extended})
    branches = [(k, completed.get(k, NO_CHARACTER), extended.get(k, NO_PREFIX)) for k in keys]
    return np.array(branches, BRANCH)


@helper
def branch(branches: np.ndarray, classes: int, prefix: int, code: int) -> tuple[int, int]:
    """Return the character that `code` completes after `prefix`, and the prefix that it makes."""
    key = prefix * classes + code
    low, high = (code, code) if prefix == EMPTY_PREFIX else (classes, len(branches) - 1)
    while low < high:
        middle = (low + high) >> 1
        if branches[middle].key < key:
            low = middle + 1
        else:
            high = middle
    found = branches[low]
    if found.key != key:
        return NO_CHARACTER, NO_PREFIX
    return found.character, found.prefix
