"""Passes that decide what is zeroed, how long each buffer is held, and where it lies."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from lstmcore.plan.accesses import Accesses
from lstmcore.plan.commands import TYPICAL_UNITS, Buffer, Command, Plan, Size, upper_bound


def drop_zeroing(plan: Plan) -> Plan:
    """Zero only what some command reads before it has been overwritten."""
    accesses = Accesses(plan)

    def needed() -> Iterator[Command]:
        for position, command in enumerate(plan.commands):
            if command.operation != "zero":
                yield command
            elif cells := accesses.first_read(command.writes[0], after=position):
                yield replace(command, writes=(accesses.hull(command.writes[0].buffer, cells),))

    return plan.edited(needed())


def move_zeroing(plan: Plan) -> Plan:
    """Zero a view just before its first use, or before the fork if several branches use it."""
    accesses, forks = Accesses(plan), _spans(plan)
    waiting: dict[int, list[Command]] = defaultdict(list)
    for command in plan.commands:
        if command.operation == "zero" and (uses := accesses.touching(command.writes[0])):
            position, first = uses[0].position, uses[0].command
            branch = first.branch
            if len({use.command.branch for use in uses if use.command.fork == first.fork}) > 1:
                position, branch = forks[position][0], None
            waiting[position].append(replace(command, branch=branch, backward=first.backward))
    return plan.edited(
        each
        for position, command in enumerate(plan.commands)
        if command.operation != "zero"
        for each in (*waiting[position], command)
    )


def shorten_lifetimes(plan: Plan) -> Plan:
    """Hold each buffer from its first use to its last, and through the loops and forks of those."""
    outer, inner = _spans(plan, loops=True), _spans(plan)
    buffers, by_buffer = [], Accesses(plan).by_buffer
    for name, accesses in by_buffer.items():
        spans = inner if plan.buffers[name].tile else outer
        # A list of picks tells how far to go in each buffer that follows it.
        users = [name, *(each.name for each in plan.buffers.values() if each.picks == name)]
        last = max(by_buffer[user][-1].position for user in users)
        live = spans[accesses[0].position][0], spans[last][1]
        buffers.append(replace(plan.buffers[name], live=live))
    return plan.edited(plan.commands, buffers)


def lay_out(plan: Plan, reuse: bool) -> Plan:
    """Give each buffer its offset: behind all others or, with `reuse`, in the first gap."""

    def rivals(buffer: Buffer, others: list[Buffer]) -> list[Buffer]:
        return [other for other in others if not reuse or held_together(plan, buffer, other)]

    def typical(size: Size) -> int:
        return size.at(TYPICAL_UNITS)

    # Find an order by first fit at a typical width, then offsets that keep it at every width.
    fitted: list[Buffer] = []
    for buffer in sorted(plan.buffers.values(), key=lambda each: -typical(each.bytes)):
        start = 0
        for other in sorted(rivals(buffer, fitted), key=lambda each: each.offset):
            if start + typical(buffer.bytes) > other.offset.fixed:
                start = max(start, other.offset.fixed + typical(other.bytes))
        fitted.append(replace(buffer, offset=Size(0, start)))
    placed: list[Buffer] = []
    for buffer in sorted(fitted, key=lambda each: each.offset):
        below = (other.offset + other.bytes for other in rivals(buffer, placed))
        placed.append(replace(buffer, offset=upper_bound(below)))
    return plan.edited(plan.commands, placed)


def held_together(plan: Plan, one: Buffer, other: Buffer) -> bool:
    (first, last), (other_first, other_last) = plan.lifetime(one), plan.lifetime(other)
    return first <= other_last and other_first <= last


def _spans(plan: Plan, loops: bool = False) -> list[tuple[int, int]]:
    """For each command, the first and last position of its fork, else its loop, else itself."""
    keys = [
        ("fork", command.fork, command.backward)
        if command.branch
        else ("loop", command.loop)
        if loops and command.loop is not None
        else position
        for position, command in enumerate(plan.commands)
    ]
    first = {key: position for position, key in reversed(list(enumerate(keys)))}
    last = {key: position for position, key in enumerate(keys)}
    return [(first[key], last[key]) for key in keys]
