"""The one analysis that all passes ask: which commands touch which part of a buffer.

The edges of all views cut a buffer into cells, so any view is a set of cells, held as a bit mask.
"""

from collections import defaultdict
from itertools import product
from typing import Any, NamedTuple

from lstmcore.plan.commands import Command, Plan, View


class Access(NamedTuple):
    """One operand of one command. A write that `overwrites` needs nothing that was there."""

    position: int
    command: Command
    operand: int
    view: View

    @property
    def writes(self) -> bool:
        return self.operand >= len(self.command.reads)

    @property
    def overwrites(self) -> bool:
        command = self.command
        keeps = command.parameters.accumulates or command.traits.modifies == self.operand
        return self.writes and not keeps and not command.windowed

    @property
    def zeroes(self) -> bool:
        return self.command.operation == "zero"


class Accesses:
    """An index of a plan's accesses, in the order in which they happen."""

    def __init__(self, plan: Plan) -> None:
        self.by_buffer: dict[str, list[Access]] = defaultdict(list)
        for position, command in enumerate(plan.commands):
            for operand, view in enumerate(command.views):
                self.by_buffer[view.buffer].append(Access(position, command, operand, view))
        self._edges: dict[str, list[list[Any]]] = {}

    def touching(self, view: View) -> list[Access]:
        """List the accesses that overlap a view, zeroing aside."""
        accesses = self.by_buffer[view.buffer]
        return [each for each in accesses if not each.zeroes and overlap(each.view, view)]

    def only_zeroed(self, view: View, before: int) -> bool:
        """Tell whether nothing but zeroing has touched a view before a position."""
        return all(access.position >= before for access in self.touching(view))

    def first_read(self, view: View, after: int) -> int:
        """Return the cells of a view whose value after a position is needed by a later command."""
        open_cells, needed = self.cells(view), 0
        for access in self.by_buffer[view.buffer]:
            if access.position > after:
                cells = self.cells(access.view) & open_cells
                needed |= 0 if access.overwrites else cells
                open_cells &= ~cells
        return needed

    def cells(self, view: View) -> int:
        """Return the bit mask of a view that some command uses."""
        ranges = [
            range(edges.index(start), edges.index(stop))
            for edges, (start, stop) in zip(self._cuts(view.buffer), _bounds(view), strict=True)
        ]
        _, steps, columns = map(len, self._cuts(view.buffer))
        return sum(1 << (y * steps + x) * columns + c for y, x, c in product(*ranges))

    def hull(self, buffer: str, cells: int) -> View:
        """Return the smallest view that holds some cells."""
        cuts = self._cuts(buffer)
        grid = product(*(range(len(edges)) for edges in cuts))
        chosen = zip(*(cell for bit, cell in enumerate(grid) if cells >> bit & 1), strict=True)
        spans = [
            (edges[min(at)], edges[max(at) + 1]) for edges, at in zip(cuts, chosen, strict=True)
        ]
        (top, bottom), (left, right), (first, last) = spans
        return View(buffer, bottom - top, right - left, last - first, top, left, first)

    def _cuts(self, buffer: str) -> list[list[Any]]:
        if buffer not in self._edges:
            axes = zip(*(_bounds(access.view) for access in self.by_buffer[buffer]), strict=True)
            self._edges[buffer] = [
                sorted({edge for span in axis for edge in span}) for axis in axes
            ]
        return self._edges[buffer]


def overlap(one: View, other: View) -> bool:
    """Tell whether two views share memory."""
    spans = zip(_bounds(one), _bounds(other), strict=True)
    return one.buffer == other.buffer and all(a[0] < b[1] and b[0] < a[1] for a, b in spans)


def _bounds(view: View) -> tuple[tuple[Any, Any], ...]:
    return (
        (view.plane, view.plane + view.planes),
        (view.step, view.step + view.steps),
        (view.column, view.column + view.columns),
    )
