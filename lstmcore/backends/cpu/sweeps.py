"""Formulas that run over whole blocks of rows, in a loop that holds nothing else."""

from collections.abc import Callable, Sequence
from typing import Any

from numba import types
from numba.core import cgutils

from lstmcore.backends.cpu.target import LANES
from lstmcore.backends.cpu.vectors import (
    F32,
    FLOATS,
    I64,
    Lanes,
    pointer,
    primitive,
    store_first,
)

Span = tuple[int, int]  # the address of a block's first row, and the bytes to the next


def sweep(function: Callable[..., Lanes | Sequence[Lanes]]) -> Any:
    """Let kernels call `function` of Lanes as (rows, columns, sources, targets).

    Sources and targets are tuples of spans: one for each argument, and one for each result.
    A target may be a source.
    """

    @primitive(types.none)
    def emit(builder: Any, rows: Any, columns: Any, *groups: Any) -> None:
        sources, targets = (
            [cgutils.unpack_tuple(builder, span) for span in cgutils.unpack_tuple(builder, group)]
            for group in groups
        )

        def at(span: Any, index: Any, column: Any) -> Any:
            start = builder.add(span[0], builder.mul(index, span[1]))
            return pointer(builder, start, FLOATS, F32, column)

        def compute(index: Any, column: Any, count: Any) -> None:
            values = (builder.load(at(span, index, column), align=1) for span in sources)
            results = function(*(Lanes(builder, value) for value in values))
            results = [results] if isinstance(results, Lanes) else results
            for span, result in zip(targets, results, strict=True):
                store_first(builder, at(span, index, column), result.value, count)

        whole = builder.and_(columns, I64(-LANES))
        vectors = cgutils.for_range_slice(builder, I64(0), whole, I64(LANES))
        with cgutils.for_range(builder, rows) as row, vectors as (column, _):
            compute(row.index, column, I64(LANES))
        some_left = builder.icmp_signed("<", whole, columns)
        with builder.if_then(some_left), cgutils.for_range(builder, rows) as row:
            compute(row.index, whole, builder.sub(columns, whole))

    return emit
