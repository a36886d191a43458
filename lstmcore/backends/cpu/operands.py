"""The signature of a kernel, and how it finds its way in an operand."""

from collections.abc import Sequence
from typing import Any

from numba import types

from lstmcore.backends.cpu.vectors import I64, primitive
from lstmcore.backends.records import Line, Operand
from lstmcore.plan.commands import Parameters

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
