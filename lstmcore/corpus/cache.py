"""Decoded images, within a bound on memory."""

import threading
from collections.abc import Callable

import numpy as np

ENTRY_BYTES = 200  # what Python needs to hold one more array


class ImageCache:
    """Keeps read-only images for any thread. Black-and-white ones take one bit a pixel.

    A full cache keeps what it has: in shuffled epochs, evicting would only lower the hit rate.
    """

    def __init__(self, megabytes: int) -> None:
        self._room = megabytes * 2**20
        self._entries: dict[int, tuple[np.ndarray, int]] = {}  # with the width, if packed
        self._lock = threading.Lock()

    def get(self, key: int, decode: Callable[[], np.ndarray]) -> np.ndarray:
        """Return the image that is kept under `key`, or decode it and keep it if there is room."""
        if entry := self._entries.get(key):
            stored, width = entry
            return _unpacked(stored, width) if width else stored
        pixels = decode()
        if self._room >= pixels.nbytes // 8 + ENTRY_BYTES:
            bilevel = pixels.ndim == 2 and (pixels + np.uint8(1)).max() <= 1  # only 255 and 0
            entry = (np.packbits(pixels, axis=1), pixels.shape[1]) if bilevel else (pixels, 0)
            cost = entry[0].nbytes + ENTRY_BYTES
            with self._lock:
                if cost <= self._room and key not in self._entries:
                    self._entries[key] = entry
                    self._room -= cost
        return pixels

    def clear(self) -> None:
        self._entries.clear()


def _unpacked(bits: np.ndarray, width: int) -> np.ndarray:
    pixels = np.unpackbits(bits, axis=1, count=width)
    np.negative(pixels, out=pixels)  # 1 wraps around to 255
    pixels.flags.writeable = False
    return pixels
