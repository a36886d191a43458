"""Passes that let two buffers share one storage."""

from dataclasses import replace

from lstmcore.config.optimization import OptimizeOptions
from lstmcore.plan.accesses import Accesses
from lstmcore.plan.commands import ONE, Command, Plan, View, X, Y


def extend_matrices(plan: Plan) -> Plan:
    """Where a copy leaves out one end of its source, grow the result so that all of it fits.

    The source can then become a view of the result. This is how an LSTM's initial state, its
    outputs and the outputs of the step before become one buffer.
    """
    commands, buffers, homes = list(plan.commands), [], {}
    for position, command in enumerate(plan.commands):
        if not command.is_copy:
            continue
        source, result = command.views
        whole, home = plan.buffers[source.buffer].whole, plan.buffers[result.buffer].whole
        for axis, at_end in ((X, False), (X, True), (Y, False), (Y, True)):
            length = source.length(axis)
            lacks_one = whole.length(axis) == length + ONE == home.length(axis)
            ends = whole.part(axis, length, not at_end), home.part(axis, length, at_end)
            if lacks_one and (source, result) == ends:
                grown = home.part(axis, home.length(axis) + ONE)._replace(buffer=f"{home.buffer}+")
                buffer = plan.buffers[home.buffer]
                buffers.append(
                    replace(buffer, name=grown.buffer, planes=grown.planes, steps=grown.steps)
                )
                homes[home.buffer] = grown.part(axis, home.length(axis), not at_end)
                filled = grown.part(axis, whole.length(axis), at_end)
                commands[position] = replace(command, reads=(whole,), writes=(filled,))
    return plan.edited(replace(plan, commands=tuple(commands)).rehoused(homes), buffers)


def merge_buffers(plan: Plan, options: OptimizeOptions) -> Plan:
    """Remove copies and work in place, until no further pair of buffers can share storage."""
    while True:
        accesses = Accesses(plan)
        homes: dict[str, View] = {}
        taken: set[str] = set()  # A buffer merges once per round; the analysis is then stale.
        for position, command in enumerate(plan.commands):
            if not (pair := _candidates(command, options)):
                continue
            source, result = pair
            if source.buffer == result.buffer or taken & {source.buffer, result.buffer}:
                continue
            if not _may_share(accesses, position, command, source, result):
                continue
            if options.allow_left_merge and result == plan.buffers[result.buffer].whole:
                homes[result.buffer] = source
            elif options.allow_right_merge and source == plan.buffers[source.buffer].whole:
                homes[source.buffer] = result
            else:
                continue
            taken |= {source.buffer, result.buffer}
        if not homes:
            return plan
        merged = plan.rehoused(homes)
        plan = plan.edited(each for each in merged if not each.is_copy or each.reads != each.writes)


def _candidates(command: Command, options: OptimizeOptions) -> tuple[View, View] | None:
    if command.is_copy:
        return (command.reads[0], command.writes[0]) if options.remove_assignments else None
    allowed = options.backprop_in_place if command.backward else options.propagate_in_place
    if allowed and command.traits.in_place and not command.windowed:
        source, result = command.traits.in_place
        return command.views[source], command.views[result]
    return None


def _may_share(
    accesses: Accesses, position: int, command: Command, source: View, result: View
) -> bool:
    if not accesses.only_zeroed(result, before=position):
        return False
    later = [each for each in accesses.touching(source) if each.position > position]
    if not command.is_copy:
        return not later and sum(view.buffer == source.buffer for view in command.views) == 1
    changes = [
        each for each in accesses.touching(result) if each.position > position and each.writes
    ]
    return not any(
        access.writes or (changes and access.position >= changes[0].position) for access in later
    )
