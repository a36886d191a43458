"""All that the kernels need of numba-cuda. The tests replace this file by a simulation."""

from collections.abc import Callable
from typing import Any

import numba_cuda  # noqa: F401 (Without it, `numba.cuda` would be Numba's own, older one.)
import numpy as np
from llvmlite import ir
from numba import config, cuda
from numba.cuda import types
from numba.cuda.cudadrv.error import CudaDriverError
from numba.cuda.extending import intrinsic

from lstmcore.errors import LstmcoreError
from lstmcore.jit import cache_for

WARP, WARPS = 32, 8  # A block has so many warps, of so many threads.
SIDE = 16  # of a block's threads, as a square
BLOCKS = 512  # So many fill a large GPU. Sums are cut by this, so that the GPU changes no bit.

_BLOCKS_TOGETHER = 2  # on one multiprocessor, at least; it limits the registers
_GLOBAL_MEMORY = 1
_WHOLE_WARP = 0xFFFFFFFF
_OUT_OF_MEMORY = 2

config.CUDA_LOW_OCCUPANCY_WARNINGS = False

helper = cuda.jit(device=True, forceinline=True)


def kernel(function: Callable[[int, int, int, int], None]) -> Any:
    """Compile on first launch, and cache.

    The arguments are the addresses of the operands, the parameters, the lines and scratch memory.
    """
    with cache_for(function):
        return cuda.jit(cache=True, launch_bounds=(WARP * WARPS, _BLOCKS_TOGETHER))(function)


def resident_blocks(compiled: Any) -> int:
    """Count the blocks that the GPU can run at once. Only these can wait for each other."""
    return compiled.compile((types.int64,) * 4).max_cooperative_grid_blocks(WARP * WARPS)


def _typed_pointer(builder: Any, address: Any, kind: Any) -> Any:
    pointer = builder.inttoptr(address, kind.as_pointer(_GLOBAL_MEMORY))
    return builder.addrspacecast(pointer, kind.as_pointer())


def _pointer_to(item: Any) -> Any:
    def typed(typing: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return _typed_pointer(builder, arguments[0], context.get_data_type(item))

        return types.CPointer(item)(types.int64), generate

    return intrinsic(typed)


floats, int16s, int32s, uint64s = map(
    _pointer_to, (types.float32, types.int16, types.int32, types.uint64)
)


def reader_of(record: Any) -> Any:
    """Let kernels read a named tuple of int64 from a table, as (address, number)."""
    size, whole = len(record._fields), ir.IntType(64)

    def typed(typing: Any, address: Any, number: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            table = _typed_pointer(builder, arguments[0], ir.ArrayType(whole, size))
            first = builder.gep(table, [arguments[1], whole(0)])
            fields = [builder.load(builder.gep(first, [whole(at)])) for at in range(size)]
            return context.make_tuple(builder, signature.return_type, fields)

        return types.NamedUniTuple(types.int64, size, record)(types.int64, types.int64), generate

    return intrinsic(typed)


@helper
def exchange(value: float, distance: int) -> float:
    """Return the value of the warp's thread whose number differs in the bits of `distance`."""
    return cuda.shfl_xor_sync(_WHOLE_WARP, value, distance)


@kernel
def _nothing(operands: int, told: int, lines: int, scratch: int) -> None:
    """Shows whether kernels can be compiled for this GPU, and run on it."""


class Gpu:
    """The first visible GPU. It does what it is asked for in order, while the caller goes on."""

    def __init__(self) -> None:
        try:
            self._stream = cuda.stream()
            _nothing[1, 1, self._stream](0, 0, 0, 0)
        except Exception as error:  # The driver, the compiler and the linker each have their own.
            raise LstmcoreError(
                "device is cuda, but no NVIDIA GPU can be used. See that nvidia-smi lists one, and "
                "that its CUDA version fits the extra that you installed, cuda12 or cuda13. "
                f"CUDA says: {' '.join(str(error).split())}"
            ) from error

    def allocate(self, size: int) -> tuple[Any, int]:
        """Return so many bytes of the GPU's memory, and their address."""
        try:
            memory = cuda.device_array(size, np.uint8, stream=self._stream)
        except CudaDriverError as error:
            if getattr(error, "code", None) == _OUT_OF_MEMORY:
                raise MemoryError from error
            raise
        return memory, memory.__cuda_array_interface__["data"][0]

    def pinned(self, size: int) -> np.ndarray:
        """Return bytes of the host's memory that the GPU can copy by itself."""
        return cuda.pinned_array(size, np.uint8)

    def upload(self, source: np.ndarray, memory: Any, start: int = 0) -> None:
        memory[start : start + len(source)].copy_to_device(source, self._stream)

    def download(self, memory: Any, target: np.ndarray, start: int = 0) -> None:
        memory[start : start + len(target)].copy_to_host(target, self._stream)

    def launch(self, compiled: Any, grid: tuple, block: tuple, addresses: tuple) -> None:
        compiled[grid, block, self._stream](*addresses)

    def wait(self) -> None:
        self._stream.synchronize()
