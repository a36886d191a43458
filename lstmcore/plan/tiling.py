"""The pass that fuses the front end: commands run together on a few columns at a time.

Convolution, pooling and the y-LSTM need no other column, so a tile can go through all of them
while it is in the cache. A buffer that only one loop uses shrinks to a tile.
"""

from dataclasses import replace

from lstmcore.plan.accesses import Accesses
from lstmcore.plan.commands import Command, Plan, View, Y

TILE = 8  # frames; with four lines, the y-LSTM's tile then about fills a 512 KiB cache


def tile_columns(plan: Plan) -> Plan:
    """Wrap each run of column-wise commands on images into a loop over tiles."""
    commands: list[Command] = []
    group: list[Command] = []

    def close() -> None:
        loop = len(commands) if len(group) > 1 else None
        commands.extend(replace(command, loop=loop) for command in group)
        group.clear()

    for command in plan.commands:
        if not _is_columnwise(plan, command):
            close()
            commands.append(command)
            continue
        obstacles = [other for other in group if _conflict(other, command)]
        if any(other.operation != "zero" for other in obstacles) or _leaves(group, command):
            close()
        else:  # Zeroing can as well be done before the loop.
            commands += obstacles
            group[:] = [other for other in group if other not in obstacles]
        group.append(command)
    close()
    return _shrink(plan.edited(commands))


def _is_columnwise(plan: Plan, command: Command) -> bool:
    traits = command.traits
    if not traits.local or (traits.directed and command.parameters.axis != Y):
        return False
    cut = [view for operand, view in enumerate(command.views) if operand not in traits.whole]
    on_image = any(plan.buffers[view.buffer].planes > 1 for view in command.views)
    return (on_image or command.operation == "zero") and all(
        view.steps.per_unit and not view.steps.fixed for view in cut
    )


def _leaves(group: list[Command], command: Command) -> bool:
    return bool(group) and group[-1].branch != command.branch


def _conflict(one: Command, other: Command) -> bool:
    """Tell whether one of two commands could need columns that the other has not reached."""
    return any(
        a.buffer == b.buffer and (a_writes or b_writes) and (a_whole or b_whole or a.step != b.step)
        for a, a_writes, a_whole in _operands(one)
        for b, b_writes, b_whole in _operands(other)
    )


def _operands(command: Command) -> list[tuple[View, bool, bool]]:
    return [
        (view, operand >= len(command.reads), operand in command.traits.whole)
        for operand, view in enumerate(command.views)
    ]


def _shrink(plan: Plan) -> Plan:
    shrunk = []
    for name, accesses in Accesses(plan).by_buffer.items():
        buffer, loop = plan.buffers[name], accesses[0].command.loop
        if loop is not None and all(
            access.command.loop == loop
            and access.view.steps == buffer.steps
            and access.operand not in access.command.traits.whole
            for access in accesses
        ):
            shrunk.append(replace(buffer, tile=TILE))
    return plan.edited(plan.commands, shrunk)
