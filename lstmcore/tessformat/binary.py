"""Tesseract's serialised values: little-endian, unaligned, and never trusted."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from lstmcore.errors import InputError


class Malformed(ValueError):
    """The bytes are not what the format says."""


@contextmanager
def blaming(path: Path, remedy: str) -> Iterator[None]:
    """Turn `Malformed` into an error that names the file."""
    try:
        yield
    except Malformed as error:
        raise InputError(path, str(error), remedy) from error


class Reader:
    """A cursor that hands out views, so that no count in a file can cause an allocation."""

    def __init__(self, data: bytes | memoryview, what: str) -> None:
        self._data = memoryview(data)
        self._position = 0
        self.what = what

    @property
    def remaining(self) -> int:
        return len(self._data) - self._position

    def fault(self, cause: str) -> Malformed:
        """Describe a fault at the present position."""
        return Malformed(f"{self.what} is damaged at byte {self._position:,} ({cause})")

    def take(self, size: int) -> memoryview:
        if not 0 <= size <= self.remaining:
            raise Malformed(
                f"{self.what} is truncated or damaged (at byte {self._position:,} it needs "
                f"{size:,} more bytes and has {self.remaining:,})"
            )
        self._position += size
        return self._data[self._position - size : self._position]

    def fields(self, layout: str) -> tuple[Any, ...]:
        """Read values in the layout of `struct`."""
        return struct.unpack("<" + layout, self.take(struct.calcsize("<" + layout)))

    def count(self) -> int:
        return int.from_bytes(self.take(4), "little")

    def blob(self) -> memoryview:
        return self.take(self.count())

    def string(self) -> str:
        return self.decode(self.blob())

    def line(self, limit: int) -> str:
        """Read up to the next line feed, or to the end."""
        ahead = bytes(self._data[self._position : self._position + limit])
        size = ahead.find(b"\n") + 1 or len(ahead)
        if size == limit:
            raise self.fault("a line is too long")
        return self.decode(self.take(size or 1)).rstrip("\r\n")

    def array(self, dtype: str, size: int) -> np.ndarray:
        return np.frombuffer(self.take(size * np.dtype(dtype).itemsize), dtype)

    def vector(self, dtype: str) -> np.ndarray:
        return self.array(dtype, self.count())

    def matrix(self, dtype: str) -> np.ndarray:
        rows, columns = self.fields("ii")
        if min(rows, columns) < 1:
            raise self.fault(f"a matrix of {rows} by {columns}")
        return self.array(dtype, 1 + rows * columns)[1:].reshape(rows, columns)

    def decode(self, data: memoryview) -> str:
        try:
            return str(data, "utf-8")
        except UnicodeDecodeError:
            raise self.fault("text that is not UTF-8") from None


def pack(layout: str, *values: float) -> bytes:
    return struct.pack("<" + layout, *values)


def pack_string(text: str) -> bytes:
    return pack("I", len(text.encode())) + text.encode()


def pack_vector(values: np.ndarray, dtype: str) -> bytes:
    return pack("I", len(values)) + values.astype(dtype).tobytes()


def pack_matrix(values: np.ndarray, dtype: str) -> bytes:
    filler = bytes(np.dtype(dtype).itemsize)
    return pack("ii", *values.shape) + filler + values.astype(dtype).tobytes()
