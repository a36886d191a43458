"""Passes that change how the backward pass is computed, and what is kept for it."""

from dataclasses import replace

from lstmcore.config.optimization import INT32_MAX, OptimizeOptions
from lstmcore.plan.accesses import Accesses
from lstmcore.plan.commands import ONE, ZERO, Buffer, Command, Plan, Size, View, Y, previous_steps

_EVERY_FRAME = Size(1)


def window_of(options: OptimizeOptions) -> tuple[Size, Size] | None:
    """Return the start and stop of the frames whose derivatives count, unless all do."""
    start, stop = Size(0, max(options.min_deriv_time, 0)), _EVERY_FRAME
    if options.max_deriv_time_relative != INT32_MAX:
        stop = Size(1, min(options.max_deriv_time_relative, 0))
    elif options.max_deriv_time != INT32_MAX:
        stop = Size(0, options.max_deriv_time + 1)
    return None if (start, stop) == (ZERO, _EVERY_FRAME) else (start, stop)


def limit_derivatives(plan: Plan, options: OptimizeOptions) -> Plan:
    """Confine the backward commands with weights, at the output's frame rate, to the window."""
    if not (window := window_of(options)):
        return plan

    def limited(command: Command) -> Command:
        weighted = bool(command.weights or command.gradient)
        windowed = command.backward and weighted and command.views[0].steps == _EVERY_FRAME
        return replace(command, windowed=windowed)

    return replace(plan.edited(map(limited, plan.commands)), window=window)


def consolidate_updates(plan: Plan) -> Plan:
    """Replace the small update in each step of a recurrence by one over all steps."""
    commands, buffers = [], []
    for command in plan.commands:
        if not command.parameters.updates:
            commands.append(command)
            continue
        h, errors, way = command.reads[2], command.writes[0], command.parameters
        initial = Buffer(f"{h.buffer}_initial", *h.part(way.axis, ONE).shape)
        before = Buffer(f"{h.buffer}_before", *h.shape)
        buffers += [initial, before]
        update = command.beside("update", before.whole, errors)
        commands += [
            replace(command.with_parameters(updates=0), gradient=None),
            previous_steps(command, h, initial.whole, before.whole, way.axis, way.reverse),
            replace(
                update,
                reads=update.views,
                writes=(),
                gradient=command.gradient,
                windowed=command.windowed,
            ),
        ]
    return _with_zeroed(plan, commands, buffers)


def skip_zero_rows(plan: Plan) -> Plan:
    """Leave out of an update the plane that holds a recurrence's initial state."""
    accesses = Accesses(plan)

    def trimmed(command: Command) -> Command:
        if command.operation == "update" and command.gradient and not command.gradient.bias:
            state = command.reads[0]
            for at_end in (False, True):
                written = (each.writes for each in accesses.touching(state.part(Y, ONE, at_end)))
                if state.planes > 1 and not any(written):
                    rest = state.length(Y) - ONE
                    reads = tuple(view.part(Y, rest, not at_end) for view in command.reads)
                    return replace(command, reads=reads)
        return command

    return plan.edited(map(trimmed, plan.commands))


def pool_first(plan: Plan) -> Plan:
    """Pool before the activation, which never decreases, so that no full-size map is kept."""
    accesses = Accesses(plan)
    edits: dict[int, list[Command]] = {}
    buffers = []

    def neighbour(view: View, position: int, operation: str) -> int | None:
        others = (each for each in accesses.touching(view) if each.position != position)
        return next((each.position for each in others if each.command.operation == operation), None)

    for position, pool in enumerate(plan.commands):
        if pool.operation != "pool" or (edge := neighbour(pool.reads[0], position, "add")) is None:
            continue
        full_map = plan.commands[edge].reads[0]
        if (source := neighbour(full_map, edge, "activate")) is None:
            continue
        activate, (result, winners) = plan.commands[source], pool.writes
        pooled = Buffer(f"{result.buffer}_sums", *result.shape)
        change = Buffer(f"{result.buffer}_d_sums", *result.shape)
        buffers += [pooled, change]
        sums = activate.reads[0]._replace(planes=pool.reads[0].planes)
        edits |= {source: [], edge: []}
        edits[position] = [
            replace(pool, reads=(sums,), writes=(pooled.whole, winners)),
            replace(activate, reads=(pooled.whole,), writes=(result,)),
        ]
        if (back := neighbour(winners, position, "pool_back")) is not None:
            # The lowering puts the edge and the activation's derivative right behind this.
            unpool, _, derive = plan.commands[back : back + 3]
            errors = derive.writes[0]._replace(planes=sums.planes)
            edits |= {back + 1: [], back + 2: []}
            edits[back] = [
                replace(derive, reads=(result, unpool.reads[0]), writes=(change.whole,)),
                replace(unpool, reads=(change.whole, winners), writes=(errors,)),
            ]
    return _with_zeroed(plan, _spliced(plan, edits), buffers)


def regather_patches(plan: Plan) -> Plan:
    """Gather a convolution's patches again for its update instead of keeping them."""
    gathers = {each.writes[0]: each for each in plan.commands if each.operation == "patches"}
    edits, buffers = {}, []
    for position, update in enumerate(plan.commands):
        if update.operation == "update" and (gather := gathers.get(update.reads[0])):
            again = Buffer(f"{update.reads[0].buffer}_again", *update.reads[0].shape)
            buffers.append(again)
            edits[position] = [
                replace(gather, writes=(again.whole,), backward=True),
                replace(update, reads=(again.whole, update.reads[1])),
            ]
    return _with_zeroed(plan, _spliced(plan, edits), buffers)


def update_winners(plan: Plan) -> Plan:
    """Update the layer before a pooling from the winners alone, if nothing else needs more."""
    accesses = Accesses(plan)
    edits: dict[int, list[Command]] = {}
    for position, unpool in enumerate(plan.commands):
        if unpool.operation != "pool_back":
            continue
        readers = [use for use in accesses.touching(unpool.writes[0]) if use.position != position]
        if [use.command.operation for use in readers] == ["update"]:
            update, tile = readers[0].command, unpool.parameters
            reads = update.reads[0], *unpool.reads
            sparse = replace(update, operation="update_winners", reads=reads, parameters=tile)
            edits |= {position: [], readers[0].position: [sparse]}
    return plan.edited(_spliced(plan, edits))


def narrow_gates(plan: Plan) -> Plan:
    """Keep the gates of every LSTM as int16 between the forward and the backward pass."""
    makers = {
        command.writes[0]: position
        for position, command in enumerate(plan.commands)
        if command.operation.startswith("recur") and not command.backward
    }
    edits, buffers = {}, []
    for position, back in enumerate(plan.commands):
        if back.operation.startswith("recur") and back.backward:
            gates = back.reads[0]
            recur = plan.commands[makers[gates]]
            kept = Buffer(f"{gates.buffer}_int16", *gates.shape, narrow=True)
            again = Buffer(f"{gates.buffer}_again", *gates.shape)
            buffers += [kept, again]
            edits[makers[gates]] = [recur, recur.beside("narrow", gates, kept.whole)]
            edits[position] = [
                back.beside("widen", kept.whole, again.whole),
                replace(back, reads=(again.whole, *back.reads[1:])),
            ]
    return _with_zeroed(plan, _spliced(plan, edits), buffers)


def _spliced(plan: Plan, edits: dict[int, list[Command]]) -> list[Command]:
    numbered = enumerate(plan.commands)
    return [each for position, old in numbered for each in edits.get(position, [old])]


def _with_zeroed(plan: Plan, commands: list[Command], buffers: list[Buffer]) -> Plan:
    """Add buffers as the lowering would: zeroed at the start."""
    zeroing = [Command("zero", writes=(each.whole,)) for each in buffers if not each.narrow]
    return plan.edited(zeroing + commands, buffers)
