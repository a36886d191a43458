"""Counting the noise around a line, which each back end compiles for itself."""


def inside(count: int, size: int, half: int) -> int:
    """Count the window elements inside an axis of `size`, over its first `count` positions."""
    found = count
    for distance in range(1, half + 1):
        found += max(count - distance, 0) + min(count, max(size - distance, 0))
    return found
