"""Matrix products, cut into panels that fit the cache.

A row's result does not depend on the rows beside it, so a line reads the same in any batch.
"""

from lstmcore.backends.cpu.integers import Runs, round_columns, round_rows
from lstmcore.backends.cpu.operands import (
    FLOAT32,
    QUADS,
    ROUNDED_PAIRS,
    Lines,
    Operand,
    Operands,
    Told,
    bias,
    row,
    rows,
    span,
    units,
)
from lstmcore.backends.cpu.panels import BLOCK_ROWS, PANEL, panel
from lstmcore.backends.cpu.sweeps import Span
from lstmcore.backends.cpu.target import LANES
from lstmcore.backends.cpu.vectors import (
    SCRATCH_BYTES,
    load,
    scratch,
    splat,
    store,
)
from lstmcore.jit import helper
from lstmcore.plan.commands import CACHE_LINE

ROWS_IN_CACHE = 96
NOTHING = (0, 0)  # for `multiply`, when no rows are worth fetching ahead

# The scratch memory holds units, then rows of pairs.
_UNITS_BYTES = 4096
_PAIRS_BYTES = SCRATCH_BYTES - _UNITS_BYTES
MAX_PAIRED_DEPTH = _PAIRS_BYTES // (2 * BLOCK_ROWS)
PAIRED_ROWS = 192  # of an update at a time; their values in one column share a unit
_PAIRED_INPUTS = 512  # With a panel of errors, so many columns of those rows fit.


@helper
def multiply(
    x: Span, count: int, weights: Operand, start: Span, y: Span, turn: int, ahead: Span
) -> None:
    """y = start + x weights for `count` rows.

    An odd `turn` walks the weights backwards. A recurrence alternates, so that weights too large
    for the cache are met where the step before left off. `ahead` names `count` rows that are
    needed next, to be fetched meanwhile.
    """
    columns, format, row_units = weights.columns, weights.format, scratch()
    together = 1 if format == FLOAT32 else 4 if format == QUADS else 2
    depth = (weights.steps + together - 1) // together
    pairs = row_units + _UNITS_BYTES, 2 * LANES * ((weights.steps + LANES - 1) // LANES)
    fitting = _PAIRS_BYTES // (BLOCK_ROWS * pairs[1]) * BLOCK_ROWS if format else ROWS_IN_CACHE
    most = min(fitting, ROWS_IN_CACHE)
    panels = (columns + PANEL - 1) // PANEL
    ahead = ahead if ahead[0] else (x[0], 0)  # Fetching an unmapped address is slow.
    share = (ahead[1] + panels - 1) // panels
    pace = (BLOCK_ROWS * share + depth - 1) // depth
    for top in range(0, count, most):
        height, source = min(most, count - top), (x[0] + top * x[1], x[1])
        if format:
            round_rows(source, height, weights.steps, pairs, row_units, format)
            source = pairs
        for index in range(panels):
            left = PANEL * (panels - 1 - index if turn & 1 else index)
            panel(
                (source[0], source[1], 4, 0),
                (weights.address + 4 * left * weights.steps, 4 * PANEL, 0),
                (start[0] + top * start[1] + 4 * left, start[1]),
                (y[0] + top * y[1] + 4 * left, y[1]),
                (height, depth, 1, min(PANEL, columns - left)),
                (ahead[0] + top * ahead[1] + index * height * share, share, pace),
                (format, row_units, units(weights) + 4 * left),
            )


@helper
def add_outer(x: Runs, y: Runs, count: int, runs: int, gradient: Operand) -> None:
    """gradient += xᵀ y over `runs` runs of `count` rows.

    A gradient's bias row, if it has one, gets the sum of y.
    """
    for left in range(0, gradient.columns, PANEL):
        sums = (gradient.address + 4 * left, gradient.stride)
        size = (gradient.steps, count, runs, min(PANEL, gradient.columns - left))
        next_panel = (
            y[0] + 4 * (left + PANEL),
            (4 * PANEL + gradient.steps) // gradient.steps,
            y[1],
        )
        a, b = (x[0], 4, x[1], x[2]), (y[0] + 4 * left, y[1], y[2])
        panel(a, b, sums, sums, size, next_panel, (FLOAT32, 0, 0))
        if gradient.plane_stride:
            add_rows(b, count, runs, bias(gradient) + 4 * left, size[3])


@helper
def _add_outer_in_pairs(x: Runs, y: Runs, count: int, runs: int, gradient: Operand) -> None:
    """Like `add_outer`, for at most PAIRED_ROWS rows. A run of odd length counts one more."""
    y_units, depth = scratch(), runs * ((count + 1) // 2)
    x_units, y_pairs = y_units + 4 * PANEL, (y_units + _UNITS_BYTES, 4 * PANEL)
    for top in range(0, gradient.steps, _PAIRED_INPUTS):
        inputs = min(_PAIRED_INPUTS, gradient.steps - top)
        lines = (4 * inputs // CACHE_LINE + 1) | 1  # An odd number uses every cache set.
        x_pairs = y_pairs[0] + depth * y_pairs[1], CACHE_LINE * lines
        round_columns((x[0] + 4 * top, x[1], x[2]), count, runs, inputs, x_pairs, x_units, 0, 0)
        for left in range(0, gradient.columns, PANEL):
            columns, b = min(PANEL, gradient.columns - left), (y[0] + 4 * left, y[1], y[2])
            biases = bias(gradient) + 4 * left if gradient.plane_stride and not top else 0
            round_columns(b, count, runs, columns, y_pairs, y_units, biases, 0)
            next_panel = b[0] + 4 * PANEL, (4 * PANEL + inputs) // inputs, 2 * y[1]
            sums = row(gradient, 0, top) + 4 * left, gradient.stride
            panel(
                (x_pairs[0], 4, x_pairs[1], 0),
                (y_pairs[0], y_pairs[1], 0),
                sums,
                sums,
                (inputs, depth, 1, columns),
                next_panel,
                (ROUNDED_PAIRS, x_units, y_units),
            )


def product(operands: Operands, told: Told, lines: Lines) -> None:
    """y = x weights + bias."""
    x, y, weights = operands[0], operands[1], operands[2]
    for plane in range(x.planes):
        source, result = span(x, plane, 0), span(y, plane, 0)
        multiply(source, rows(x), weights, (bias(weights), 0), result, 0, NOTHING)


def update(operands: Operands, told: Told, lines: Lines) -> None:
    """Add to the gradient of the weights that turn x into the sums whose derivative is given."""
    x, errors, gradient = operands[0], operands[1], operands[2]
    most = PAIRED_ROWS if gradient.format else ROWS_IN_CACHE
    together = max(1, most // (rows(x) + rows(x) % 2))
    for plane in range(0, x.planes, together):
        runs = min(together, x.planes - plane)
        for top in range(0, rows(x), most):
            count, source = min(most, rows(x) - top), (row(x, plane, top), x.stride, x.plane_stride)
            y = (row(errors, plane, top), errors.stride, errors.plane_stride)
            if gradient.format:
                _add_outer_in_pairs(source, y, count, runs, gradient)
            else:
                add_outer(source, y, count, runs, gradient)


@helper
def add_rows(y: Runs, count: int, runs: int, sums: int, columns: int) -> None:
    """Add to the row `sums` each of `runs` runs of `count` rows, three vectors at a time."""
    for left in range(0, columns, 3 * LANES):
        first = second = third = splat(0.0)
        for run in range(runs):
            for index in range(count):
                source = y[0] + index * y[1] + run * y[2] + 4 * left
                first = first + load(source, 0)
                second = second + load(source, LANES)
                third = third + load(source, 2 * LANES)
        for number, part in enumerate((first, second, third)):
            column = left + number * LANES
            store(sums, column, columns, load(sums, column) + part)
