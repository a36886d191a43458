"""How threads find their operands and their share of the work, and what they are launched as.

Unless a kernel says otherwise, threads go along the columns in x and along the rows in y, and the
grid goes along the rows in x and along the planes in y. Each loops over what is left.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

from numpy import float32

from lstmcore.backends.cuda.target import (
    BLOCKS,
    WARP,
    WARPS,
    cuda,
    exchange,
    floats,
    helper,
    reader_of,
)
from lstmcore.backends.records import Line, Operand
from lstmcore.plan.commands import Parameters

THREADS = WARP * WARPS
# A plain literal would make the arithmetic float64, which is slow on most GPUs.
ZERO, HALF, ONE = (cast(float, float32(value)) for value in (0, 0.5, 1))

_HALVINGS = WARP.bit_length() - 1

operand, line_at, parameters = map(reader_of, (Operand, Line, Parameters))


class Launch(NamedTuple):
    """One kernel, on so many blocks of so many threads. It needs `scratch` bytes.

    One that adds up `parts` is given the command's gradient and that number as its first arguments.
    """

    kernel: Any
    grid: tuple[int, ...]
    block: tuple[int, ...] = (WARP, WARPS)
    scratch: int = 0
    parts: int = 0


Launcher = Callable[[Sequence[Operand], Parameters], list[Launch]]


def by_value(kernel: Any, number: int) -> Launcher:
    """Spread threads over the values of an operand."""

    def launches(operands: Sequence[Operand], how: Parameters) -> list[Launch]:
        across = min(1 << (operands[number].columns - 1).bit_length(), WARP)
        return [_by_rows(kernel, operands[number], across)]

    return launches


def by_row(kernel: Any, number: int) -> Launcher:
    """Give each row of an operand a whole warp."""
    return lambda operands, how: [_by_rows(kernel, operands[number], WARP)]


def by_line(kernel: Any) -> Launcher:
    """Give each line one block, with its threads in a row."""
    return lambda operands, how: [Launch(kernel, (operands[0].lines,), (THREADS,))]


def _by_rows(kernel: Any, shape: Operand, across: int) -> Launch:
    down = THREADS // across
    blocks = min(-(-shape.steps * shape.lines // down), -(-4 * BLOCKS // shape.planes))
    return Launch(kernel, (blocks, shape.planes), (across, down))


@helper
def my_plane() -> int:
    return cuda.blockIdx.y


@helper
def my_rows(shape: Operand) -> range:
    first = cuda.blockIdx.x * cuda.blockDim.y + cuda.threadIdx.y
    return range(first, shape.steps * shape.lines, cuda.gridDim.x * cuda.blockDim.y)


@helper
def my_columns(count: int) -> range:
    return range(cuda.threadIdx.x, count, cuda.blockDim.x)


@helper
def warp_columns(count: int) -> range:
    return range(cuda.threadIdx.x, count, WARP)


@helper
def row(view: Operand, plane: int, index: int) -> int:
    """Return the address of row `index` (step x lines + line) of a plane."""
    return view.address + plane * view.plane_stride + index * view.stride


@helper
def values(view: Operand, plane: int, index: int) -> Any:
    return floats(row(view, plane, index))


@helper
def length(lines: int, number: int, divisor: int) -> int:
    """Count the steps that a line fills. A divisor of 0 marks a line summarised to one step."""
    return line_at(lines, number).width // divisor if divisor else 1


@helper
def warp_sum(value: float) -> float:
    for power in range(_HALVINGS):
        value += exchange(value, 1 << power)
    return value


@helper
def warp_max(value: float) -> float:
    for power in range(_HALVINGS):
        value = max(value, exchange(value, 1 << power))
    return value
