"""A tiny GPU in Python, which takes the place of `lstmcore.backends.cuda.target`.

Each thread runs until it has to wait, in a shuffled order, so a missing barrier gives a wrong
result. All memory starts as NaN, and a write beside an allocation fails its launch.
"""

import random
import sys
from collections import Counter
from itertools import product
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from greenlet import getcurrent, greenlet

WARP, WARPS, SIDE, BLOCKS = 8, 2, 4, 4

_GUARD = 256
_HEAP = np.empty(1 << 26, np.uint8)


class _Index(NamedTuple):
    x: int = 1
    y: int = 1
    z: int = 1


def _wait(group):
    getcurrent().parent.switch(group)


def _nans(shape, kind, alignment=None):
    return np.full(shape, np.nan, kind)


def _shared(shape, kind, alignment=None):
    """Each call in the source has its own array in each block."""
    caller = sys._getframe(1)
    key = cuda.blockIdx, caller.f_code, caller.f_lasti
    if key not in cuda.memory:
        cuda.memory[key] = _nans(shape, kind)
    return cuda.memory[key]


cuda = SimpleNamespace(
    syncthreads=lambda: _wait("block"),
    cg=SimpleNamespace(this_grid=lambda: SimpleNamespace(sync=lambda: _wait("grid"))),
    shared=SimpleNamespace(array=_shared),
    local=SimpleNamespace(array=_nans),
)


def helper(function):
    return function


kernel = helper


def resident_blocks(compiled):
    return 3


def _pointer_to(code):
    typed = memoryview(_HEAP).cast(code)
    return lambda address: typed[address // typed.itemsize :]


floats, int16s, int32s, uint64s, _int64s = map(_pointer_to, "fhiQq")


def reader_of(record):
    size = len(record._fields)
    return lambda address, number: record._make(_int64s(address + 8 * size * number)[:size])


def exchange(value, distance):
    number = getcurrent().number
    cuda.memory[cuda.blockIdx, number] = value
    _wait("warp")
    value = cuda.memory[cuda.blockIdx, number ^ distance]
    _wait("warp")
    return value


def _indexes(size):
    return [_Index(x, y, z) for z, y, x in product(*map(range, reversed(size)))]


def _threads(function):
    for block in _indexes(cuda.gridDim):
        for number, index in enumerate(_indexes(cuda.blockDim)):
            thread = greenlet(function)
            thread.number, thread.place = number, (block, index)
            thread.groups = {"grid": (), "block": (block,), "warp": (block, number // WARP)}
            yield thread


class Gpu:
    """Only the newest one may be used. Work is put off until the caller waits for it."""

    def __init__(self):
        self._guards, self._free, self._queue = [], _GUARD, []
        self._order = random.Random(0)

    def allocate(self, size):
        start, end = self._free, self._free + size
        self._free = -(-end // _GUARD) * _GUARD + _GUARD
        if self._free > len(_HEAP):
            raise MemoryError
        _HEAP[start - _GUARD : self._free] = 0xFF
        self._guards.append(_HEAP[end : self._free])
        return _HEAP[start:end], start

    def pinned(self, size):
        return np.full(size, 0xFF, np.uint8)

    def upload(self, source, memory, start=0):
        self._queue.append((np.copyto, memory[start : start + len(source)], source))

    def download(self, memory, target, start=0):
        self._queue.append((np.copyto, target, memory[start : start + len(target)]))

    def launch(self, compiled, grid, block, addresses):
        thread = np.errstate(all="ignore")(lambda: compiled(*addresses))
        self._queue.append((self._run, thread, grid, block))

    def wait(self):
        while self._queue:
            function, *arguments = self._queue.pop(0)
            function(*arguments)

    def _run(self, function, grid, block):
        cuda.gridDim, cuda.blockDim, cuda.memory = _Index(*grid), _Index(*block), {}
        ready, waiting = list(_threads(function)), {}
        assert ready, "the launch is empty"
        members = Counter(group for thread in ready for group in thread.groups.values())
        self._order.shuffle(ready)
        while ready:
            thread = ready.pop()
            cuda.blockIdx, cuda.threadIdx = thread.place
            if kind := thread.switch():
                group = thread.groups[kind]
                waiting.setdefault(group, []).append(thread)
                if len(waiting[group]) == members[group]:
                    self._order.shuffle(waiting[group])
                    ready += waiting.pop(group)
        assert not waiting, "some threads never reach a barrier"
        assert all((guard == 0xFF).all() for guard in self._guards), "a write is out of bounds"
