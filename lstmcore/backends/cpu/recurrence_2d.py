"""The 2-D LSTM, from the top left corner.

Each unit carries on the state of one neighbour: the one along `axis`, unless the second forget
gate is larger and there is a neighbour along the other axis. Padding lies right of every real
position and has no derivative, so it needs no mask.
"""

from lstmcore.backends.cpu.cells import derive, four_gates, gate, give_output, open_gates, state
from lstmcore.backends.cpu.moves import clear
from lstmcore.backends.cpu.operands import Lines, Operands, Told, row, rows, scales, span, zeros
from lstmcore.backends.cpu.products import NOTHING, multiply
from lstmcore.backends.cpu.sweeps import sweep
from lstmcore.backends.cpu.vectors import Lanes
from lstmcore.plan.commands import X


def _pick(f: Lanes, f2: Lanes, one: Lanes, two: Lanes) -> tuple[Lanes, Lanes]:
    """Return the larger forget gate and its neighbour's state."""
    return f2.where(f < f2, f), two.where(f < f2, one)


def _share(value: Lanes, f: Lanes, f2: Lanes) -> tuple[Lanes, Lanes]:
    return f.like(0).where(f < f2, value), value.where(f < f2, 0)


_state = sweep(lambda g, i, f, f2, one, two: state(g, i, *_pick(f, f2, one, two)))


@sweep
def _derive(*values: Lanes) -> tuple[Lanes, ...]:
    g, i, f, o, f2, c, one, two, dh, dc, d_one, d_two = values
    forget, before = _pick(f, f2, one, two)
    dg, di, df, do, carried = derive(g, i, forget, o, c, before, dh, dc)
    (df1, df2), (dc1, dc2) = _share(df, f, f2), _share(carried, f, f2)
    return dg, di, df1, do, df2, d_one + dc1, d_two + dc2


def recur_2d(operands: Operands, told: Told, lines: Lines) -> None:
    sums, gates, cells, h = operands[0], operands[1], operands[2], operands[3]
    from_left, from_above, size, count = operands[4], operands[5], h.columns, h.lines
    factors = scales(from_left) if told[0].exact else 0
    for y in range(h.planes):
        if y:
            start, opened = span(sums, y, 0), span(gates, y, 0)
            multiply(span(h, y - 1, 0), rows(h), from_above, start, opened, 0, NOTHING)
        for x in range(h.steps):
            start, opened = span(gates if y else sums, y, x), span(gates, y, x)
            if x:
                multiply(span(h, y, x - 1), count, from_left, start, opened, x, NOTHING)
                start = opened
            open_gates(count, start, opened, size, gates.columns, factors)
            beside = span(cells, y, x - 1) if x else zeros(from_left)
            over = span(cells, y - 1, x) if y else zeros(from_left)
            major, minor, both = (beside, over, y) if told[0].axis == X else (over, beside, x)
            g, i, f, _ = four_gates(opened, size)
            f2, cell = gate(opened, 4, size) if both else f, span(cells, y, x)
            _state(count, size, (g, i, f, f2, major, minor), (cell,))
            give_output(count, opened, cell, span(h, y, x), size, factors)


def recur_2d_back(operands: Operands, told: Told, lines: Lines) -> None:
    """Run back from the bottom right corner, adding to `dh`. `errors` may be `gates`."""
    gates, cells, errors, dh, dc = operands[0], operands[1], operands[2], operands[3], operands[4]
    from_left, from_above, size, count = operands[5], operands[6], dh.columns, dh.lines
    for y in range(dc.planes):
        for index in range(rows(dc)):
            clear(row(dc, y, index), size)
    for y in range(dh.planes - 1, -1, -1):
        for x in range(dh.steps - 1, -1, -1):
            # Each neighbour's state and derivative. What one that is missing would get is put
            # where this position's own derivative was, which nothing reads again.
            own = span(dc, y, x)
            beside = over = zeros(from_left), own
            if dh.first + x:
                beside = span(cells, y, x - 1), span(dc, y, x - 1)
            if y:
                over = span(cells, y - 1, x), span(dc, y - 1, x)
            along_x = told[0].axis == X
            major, minor, both = (beside, over, y) if along_x else (over, beside, dh.first + x)
            opened, error = span(gates, y, x), span(errors, y, x)
            f2 = gate(opened, 4 if both else 2, size)
            states = f2, span(cells, y, x), major[0], minor[0]
            changes = span(dh, y, x), own, major[1], minor[1]
            results = gate(error, 4, size), major[1], minor[1]
            sources = four_gates(opened, size) + states + changes
            _derive(count, size, sources, four_gates(error, size) + results)
            if x:
                left = span(dh, y, x - 1)
                multiply(error, count, from_left, left, left, x, NOTHING)
        if y:
            above = span(dh, y - 1, 0)
            multiply(span(errors, y, 0), rows(dh), from_above, above, above, 0, NOTHING)
