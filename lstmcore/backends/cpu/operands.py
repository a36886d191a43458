"""What a kernel is given: its operands, the command's parameters, and the lines."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from numba import types

from lstmcore.backends.cpu.vectors import I64, primitive
from lstmcore.plan.commands import Parameters

# What a product's operands are. The last two are for the whole numbers of 8-bit models.
FLOAT32, ROUNDED_PAIRS, EXACT_PAIRS, QUADS = range(4)


class Operand(NamedTuple):
    """A view in memory, cut to the steps being worked on. Strides are in bytes.

    A plane has steps x lines rows. The view that was cut has `total` steps, and this part starts
    at its step `first`. A line `width` pixels wide fills width // divisor of them; the rest is
    padding, with finite values and zero derivatives.

    Packed weights have `steps` rows, with their bias at `address + plane_stride` and their 8-bit
    scales one `stride` further. A gradient's bias row is at the same place, if that is not 0.
    Unless `format` is FLOAT32, two or four rows of weights share the place of one, and a row of
    units lies one `stride` behind the scales; see `integers.py`.
    """

    address: int = 0
    planes: int = 1
    plane_stride: int = 0
    steps: int = 0
    lines: int = 1
    stride: int = 0
    columns: int = 0
    first: int = 0
    total: int = 0
    divisor: int = 0
    format: int = FLOAT32


class Line(NamedTuple):
    """One line of a micro-batch. `noise` is the address of its generator's state."""

    width: int
    pixels: int
    noise: int
    minstd: int
    seed: int
    labels: int
    label_count: int
    scratch: int


Operands = Sequence[Operand]
Told = Sequence[Parameters]  # a pointer to the command's one record
Lines = Sequence[Line]

SIGNATURE = types.void(
    *(
        types.CPointer(types.NamedUniTuple(types.int64, len(record._fields), record))
        for record in (Operand, Parameters, Line)
    )
)


def _field(builder: Any, operand: Any, name: str) -> Any:
    return builder.extract_value(operand, Operand._fields.index(name))


@primitive(types.int64)
def row(builder: Any, operand: Any, plane: Any, index: Any) -> Any:
    """Return the address of row `index` (step x lines + line) of a plane."""
    down = builder.mul(plane, _field(builder, operand, "plane_stride"))
    along = builder.mul(index, _field(builder, operand, "stride"))
    return builder.add(_field(builder, operand, "address"), builder.add(down, along))


@primitive(types.UniTuple(types.int64, 2))
def span(builder: Any, operand: Any, plane: Any, step: Any) -> Any:
    """Return the address and stride of the rows from a step on."""
    index = builder.mul(step, _field(builder, operand, "lines"))
    return row(builder, operand, plane, index), _field(builder, operand, "stride")


@primitive(types.int64)
def rows(builder: Any, operand: Any) -> Any:
    """Count the rows of one plane."""
    return builder.mul(_field(builder, operand, "steps"), _field(builder, operand, "lines"))


@primitive(types.int64)
def bias(builder: Any, weights: Any) -> Any:
    return builder.add(
        _field(builder, weights, "address"), _field(builder, weights, "plane_stride")
    )


@primitive(types.UniTuple(types.int64, 2))
def zeros(builder: Any, weights: Any) -> Any:
    """Return any number of rows of zeros: the bias of weights that have none."""
    return bias(builder, weights), I64(0)


@primitive(types.int64)
def scales(builder: Any, weights: Any) -> Any:
    return builder.add(bias(builder, weights), _field(builder, weights, "stride"))


@primitive(types.int64)
def units(builder: Any, weights: Any) -> Any:
    return builder.add(scales(builder, weights), _field(builder, weights, "stride"))


@primitive(types.int64)
def length(builder: Any, line: Any, divisor: Any) -> Any:
    """Count the steps that a line fills. A divisor of 0 marks a line summarised to one step."""
    width = builder.extract_value(line, Line._fields.index("width"))
    summarised = builder.icmp_signed("==", divisor, divisor.type(0))
    return builder.udiv(width, builder.select(summarised, width, divisor))
