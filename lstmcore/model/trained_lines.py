"""A model's memory of the lines that it was trained on, so that none of them validates it later.

A line is marked by the start of the digest of its pixels, which tells nothing of its content.
"""

from collections.abc import Iterable

MARK_BYTES = 3
MOST_MARKS = 50_000
SHARE_BY_CHANCE = 0.02


def mark_of(digest: bytes) -> bytes:
    return digest[:MARK_BYTES]


def marks_in(memory: bytes) -> list[bytes]:
    return [memory[start : start + MARK_BYTES] for start in range(0, len(memory), MARK_BYTES)]


def with_lines(memory: bytes, digests: Iterable[bytes]) -> bytes:
    """Add lines. Past the limit, the oldest are forgotten."""
    marks = dict.fromkeys([*marks_in(memory), *sorted(map(mark_of, digests))])
    return b"".join([*marks][-MOST_MARKS:])


def among(memory: bytes, digests: Iterable[bytes]) -> list[bool]:
    """Tell for each line whether it is remembered."""
    marks = set(marks_in(memory))
    return [mark_of(digest) in marks for digest in digests]


def has_seen(memory: bytes, digests: Iterable[bytes]) -> bool:
    """Whether more of these lines are remembered than marks would agree by chance."""
    seen = among(memory, digests)
    return sum(seen) > SHARE_BY_CHANCE * len(seen)
