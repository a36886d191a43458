"""The 2-D LSTM, from the top left corner.

Each unit carries on the state of one neighbour: the one along `axis`, unless the second forget
gate is larger and there is a neighbour along the other axis. Padding lies right of every real
position and has no derivative, so it needs no mask.
"""

from lstmcore.backends.cpu.cells import derive, open_gates, output, state
from lstmcore.backends.cpu.moves import clear
from lstmcore.backends.cpu.operands import Lines, Operands, Told, row, rows, scales
from lstmcore.backends.cpu.products import NOTHING, multiply
from lstmcore.backends.cpu.target import LANES
from lstmcore.backends.cpu.vectors import formula, load, splat, store
from lstmcore.plan.commands import X

_pick = formula(2)(lambda f, f2, c, c2: (f2.where(f < f2, f), c2.where(f < f2, c)))
_share = formula(2)(lambda value, f, f2: (f.like(0).where(f < f2, value), value.where(f < f2, 0)))


def recur_2d(operands: Operands, told: Told, lines: Lines) -> None:
    sums, gates, cells, h = operands[0], operands[1], operands[2], operands[3]
    from_left, from_above, size, count = operands[4], operands[5], h.columns, h.lines
    factors = scales(from_left) if told[0].exact else 0
    for y in range(h.planes):
        source = (row(sums, y, 0), sums.stride)
        if y:
            above, opened = (row(h, y - 1, 0), h.stride), (row(gates, y, 0), gates.stride)
            multiply(above, rows(h), from_above, source, opened, 0, NOTHING)
            source = opened
        for x in range(h.steps):
            start = (source[0] + x * count * source[1], source[1])
            if x:
                left, opened = (
                    (row(h, y, (x - 1) * count), h.stride),
                    (row(gates, y, x * count), gates.stride),
                )
                multiply(left, count, from_left, start, opened, x, NOTHING)
                start = opened
            for line in range(count):
                index = x * count + line
                gate, cell = row(gates, y, index), row(cells, y, index)
                open_gates(start[0] + line * start[1], gate, size, gates.columns, factors)
                beside, over = (
                    cell - count * cells.stride if x else 0,
                    cell - cells.plane_stride if y else 0,
                )
                major, minor = (beside, over) if told[0].axis == X else (over, beside)
                for column in range(0, size, LANES):
                    f, before = (
                        load(gate, 2 * size + column),
                        load(major, column) if major else splat(0.0),
                    )
                    if minor:
                        f, before = _pick(
                            f, load(gate, 4 * size + column), before, load(minor, column)
                        )
                    c = state(load(gate, column), load(gate, size + column), f, before)
                    store(cell, column, size, c)
                    store(
                        row(h, y, index),
                        column,
                        size,
                        output(load(gate, 3 * size + column), c, factors),
                    )


def recur_2d_back(operands: Operands, told: Told, lines: Lines) -> None:
    """Run back from the bottom right corner, adding to `dh`. `errors` may be `gates`."""
    gates, cells, errors, dh, dc = operands[0], operands[1], operands[2], operands[3], operands[4]
    from_left, from_above, size, count = operands[5], operands[6], dh.columns, dh.lines
    for y in range(dc.planes):
        for index in range(rows(dc)):
            clear(row(dc, y, index), size)
    for y in range(dh.planes - 1, -1, -1):
        for x in range(dh.steps - 1, -1, -1):
            # How far back, in planes and rows, each neighbour lies, and whether it exists.
            beside, over = (0, count, dh.first + x > 0), (1, 0, y > 0)
            major, minor = (beside, over) if told[0].axis == X else (over, beside)
            for index in range(x * count, (x + 1) * count):
                gate, error = row(gates, y, index), row(errors, y, index)
                one, two = (
                    row(cells, y - major[0], index - major[1]),
                    row(cells, y - minor[0], index - minor[1]),
                )
                d_one, d_two = (
                    row(dc, y - major[0], index - major[1]),
                    row(dc, y - minor[0], index - minor[1]),
                )
                for column in range(0, size, LANES):
                    f = load(gate, 2 * size + column)
                    f2 = load(gate, 4 * size + column) if minor[2] else f
                    c1 = load(one, column) if major[2] else splat(0.0)
                    forget, before = _pick(f, f2, c1, load(two, column) if minor[2] else c1)
                    dg, di, df, do, carried = derive(
                        load(gate, column),
                        load(gate, size + column),
                        forget,
                        load(gate, 3 * size + column),
                        load(row(cells, y, index), column),
                        before,
                        load(row(dh, y, index), column),
                        load(row(dc, y, index), column),
                    )
                    (df1, df2), (dc1, dc2) = _share(df, f, f2), _share(carried, f, f2)
                    store(error, column, size, dg)
                    store(error + 4 * size, column, size, di)
                    store(error + 8 * size, column, size, df1)
                    store(error + 12 * size, column, size, do)
                    store(error + 16 * size, column, size, df2)
                    if major[2]:
                        store(d_one, column, size, load(d_one, column) + dc1)
                    if minor[2]:
                        store(d_two, column, size, load(d_two, column) + dc2)
            if x:
                left = (row(dh, y, (x - 1) * count), dh.stride)
                multiply(
                    (row(errors, y, x * count), errors.stride),
                    count,
                    from_left,
                    left,
                    left,
                    x,
                    NOTHING,
                )
        if y:
            above = (row(dh, y - 1, 0), dh.stride)
            multiply(
                (row(errors, y, 0), errors.stride), rows(dh), from_above, above, above, 0, NOTHING
            )
