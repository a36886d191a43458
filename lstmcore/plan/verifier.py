"""Checks that a plan is sound. A failure is a fault in a pass, never in the user's input."""

from itertools import combinations

from lstmcore.plan.accesses import Access, Accesses, overlap
from lstmcore.plan.commands import MIN_UNITS, ZERO, Buffer, Plan
from lstmcore.plan.memory import held_together


class UnsoundPlan(AssertionError):
    """A plan that could read undefined memory or overwrite what is still needed."""


def verify_commands(plan: Plan) -> None:
    """Check bounds, lifetimes, definedness, aliasing, and races between branches."""
    for command in plan.commands:
        if command.operation == "add" and command.reads[0].shape != command.writes[0].shape:
            raise UnsoundPlan(f"an addition of unequal shapes: {command.views}")
    accesses = Accesses(plan)
    for name, uses in accesses.by_buffer.items():
        buffer, defined = plan.buffers[name], 0
        first, last = plan.lifetime(buffer)
        for use in uses:
            cells = accesses.cells(use.view)
            _require(_within(use, buffer), use, "lies outside its buffer")
            _require(first <= use.position <= last, use, "is used while it is not held")
            _require(use.overwrites or not cells & ~defined, use, "is read before it is written")
            defined |= cells
        for one, other in combinations(uses, 2):
            if (one.writes or other.writes) and overlap(one.view, other.view):
                _require(not _race(one, other), other, "is used by another branch of its fork")
                _require(_may_alias(one, other), other, "overlaps another operand")


def verify_layout(plan: Plan) -> None:
    """Check that buffers which are held together share no memory, at any width."""
    for one, other in combinations(plan.buffers.values(), 2):
        gaps = other.offset - one.offset - one.bytes, one.offset - other.offset - other.bytes
        apart = any(gap.per_unit >= 0 and gap.at(MIN_UNITS) >= 0 for gap in gaps)
        if held_together(plan, one, other) and not apart:
            raise UnsoundPlan(f"{one.name} and {other.name} share memory")


def _within(use: Access, buffer: Buffer) -> bool:
    view = use.view
    return (
        0 <= view.plane < view.plane + view.planes <= buffer.planes
        and ZERO <= view.step < view.step + view.steps <= buffer.steps
        and 0 <= view.column < view.column + view.columns <= buffer.columns
    )


def _race(one: Access, other: Access) -> bool:
    a, b = one.command, other.command
    return a.fork == b.fork and a.backward == b.backward and a.branch != b.branch


def _may_alias(one: Access, other: Access) -> bool:
    if one.position != other.position:
        return True
    return one.view == other.view and one.command.traits.in_place == (one.operand, other.operand)


def _require(condition: bool, use: Access, fault: str) -> None:
    if not condition:
        raise UnsoundPlan(f"command {use.position} ({use.command.operation}): {use.view} {fault}")
