"""The pass that spends the backward pass on the frames that have errors.

Once a network reads, nearly all of a line's derivative lies in a few frames. So before commands
that treat each frame by itself, `select` draws frames by the size of their derivative, `pick`
copies those to the front of compact buffers, and `place` adds the results back where they belong.
A drawn frame counts for those that were left out, so the gradient is right on average.

The layers that work on images have the most values to keep. They are run again on the drawn
frames instead, so that the forward pass never leaves the cache.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from lstmcore.plan.accesses import Accesses
from lstmcore.plan.commands import SHARE_RANGE, ZERO, Buffer, Command, Plan, Size, View, Y

# For the operations that are linear in one derivative and need no frame's position: its operand.
_DERIVATIVES = {
    "add": 0,
    "product": 0,
    "update": 1,
    "update_winners": 1,
    "activate_back": 1,
    "softmax_back": 1,
    "pool_back": 0,
    "fold_back": 0,
    "recur_back": 4,
}
_REPEATABLE = ("product", "pool", "activate", "fold", "recur")
PICK_COLUMNS = 4
# One misread character gives a squared error of up to 2. Lines far below this one are seldom drawn.
NEGLIGIBLE_ERROR = 0.2


def sample_frames(plan: Plan, variance: float) -> Plan:
    """Each selection adds to a line's derivative noise of at most `variance` times its square."""
    accesses, position = Accesses(plan), 0
    commands: list[Command] = []
    buffers: list[Buffer] = []
    while position < len(plan.commands):
        if span := _longest_group(plan, accesses, position):
            select, picks = _selection(plan, span, variance)
            made, twins = _on_picks(plan, accesses, span, picks)
            commands, buffers = [*commands, select, *made], [*buffers, picks, *twins]
        else:
            commands.append(plan.commands[position])
        position += len(span) or 1
    zeroing = [Command("zero", writes=(each.whole,)) for each in buffers if not each.narrow]
    return plan.edited(zeroing + commands, buffers)


def _longest_group(plan: Plan, accesses: Accesses, start: int) -> range:
    """Find the commands from `start` on that can share one selection, if that would pay."""
    stop = start
    while stop < len(plan.commands) and _follows(plan.commands[start : stop + 1], accesses, start):
        stop += 1
    for span in (range(start, end) for end in range(stop, start, -1)):
        weighted = any(plan.commands[at].weights or plan.commands[at].gradient for at in span)
        if weighted and all(_can_place(view, accesses, span) for view in _results(accesses, span)):
            return span
    return range(0)


def _follows(group: Sequence[Command], accesses: Accesses, start: int) -> bool:
    """Tell whether the last command's derivative is zero wherever that of the first is."""
    command = group[-1]
    if not (command.backward and command.operation in _DERIVATIVES and _is_framewise(command)):
        return False
    if command.branch != group[0].branch or command.parameters.updates:
        return False
    derivative, errors = _derivative(command), _derivative(group[0])
    if any(view.buffer == errors.buffer and not _inside(view, errors) for view in command.views):
        return False
    made = (view for each in group[:-1] if not each.parameters.accumulates for view in each.writes)
    derived = any(_inside(derivative, view) for view in (errors, *made))
    return derived or accesses.only_zeroed(derivative, before=start)


def _is_framewise(command: Command) -> bool:
    along_y = not command.traits.directed or command.parameters.axis == Y
    return along_y and all(view.steps.per_unit and not view.steps.fixed for view in command.views)


def _derivative(command: Command) -> View:
    return command.views[_DERIVATIVES[command.operation]]


def _results(accesses: Accesses, span: range) -> list[View]:
    """List what the commands write and later ones use."""
    uses = (use for each in accesses.by_buffer.values() for use in each)
    written = {use.view for use in uses if use.writes and use.position in span}
    return sorted(view for view in written if accesses.touching(view)[-1].position >= span.stop)


def _can_place(view: View, accesses: Accesses, span: range) -> bool:
    """Results are added, so they need zeros to go to, or must have been sums all along."""
    inside = [use for use in accesses.by_buffer[view.buffer] if use.position in span]
    summed = all(use.writes and use.command.parameters.accumulates for use in inside)
    alone = all(use.view == view for use in inside)
    return alone and (summed or accesses.only_zeroed(view, before=span.start))


def _selection(plan: Plan, span: range, variance: float) -> tuple[Command, Buffer]:
    first = plan.commands[span.start]
    errors = _derivative(first)
    picks = Buffer(f"{errors.buffer}_picks{span.start}", 1, Size(1), PICK_COLUMNS)
    least = NEGLIGIBLE_ERROR if errors == plan.commands[plan.handover].writes[0] else 0
    told = {"variance": round(variance * SHARE_RANGE), "least": round(least * SHARE_RANGE)}
    return first.beside("select", errors, picks.whole, salt=span.start, **told), picks


def _repeated(plan: Plan, accesses: Accesses, span: range) -> list[Command]:
    """Find forward commands on images whose results only the group keeps alive."""

    def repeatable(position: int) -> bool:
        command = plan.commands[position]
        plain = command.operation in _REPEATABLE and not command.branch
        return plain and _is_framewise(command) and command.views[0].planes > 1

    for run in (list(run) for key, run in groupby(range(plan.handover), repeatable) if key):
        commands = [plan.commands[position] for position in run]
        results = {view.buffer for command in commands for view in command.writes}
        names = {view.buffer for command in commands for view in command.views}
        uses = [use for name in names for use in accesses.by_buffer[name] if not use.zeroes]
        late = [use for use in uses if use.command.backward and use.view.buffer in results]
        # No other command may have a share in the results, or change the inputs afterwards.
        meddling = any(
            use.view.buffer in results or use.position > run[0]
            for use in uses
            if use.writes and use.position not in (*run, *span)
        )
        errors = _derivative(plan.commands[span.start]).buffer
        if (
            late
            and all(use.position in span for use in late)
            and not meddling
            and errors not in names
        ):
            return [replace(command, backward=True) for command in commands]
    return []


def _on_picks(
    plan: Plan, accesses: Accesses, span: range, picks: Buffer
) -> tuple[list[Command], list[Buffer]]:
    """Move a group of commands to compact twins of their buffers."""
    group, repeated = list(plan.commands[span.start : span.stop]), _repeated(plan, accesses, span)
    first, errors = group[0], _derivative(group[0])
    remade = {view.buffer for command in repeated for view in command.writes}
    needy = (at for at, each in enumerate(group) if remade & {view.buffer for view in each.views})
    at = next(needy, 0)
    group[at:at] = [replace(command, branch=first.branch) for command in repeated]

    views = [view for command in group for view in command.views]
    hulls = {view: _hull([each for each in views if _aligned(each, view)]) for view in views}
    twins = {
        hull: Buffer(
            f"{hull.buffer}_picked{span.start}.{number}",
            *hull.shape,
            plan.buffers[hull.buffer].narrow,
            picks=picks.name,
        )
        for number, hull in enumerate(dict.fromkeys(hulls.values()))
    }

    def compact(view: View) -> View:
        hull = hulls[view]
        start = view.plane - hull.plane, ZERO, view.column - hull.column
        return View(twins[hull].name, *view.shape, *start)

    def move(operation: str, source: View, target: View, **told: int) -> Command:
        width = source.steps.per_unit
        return first.beside(operation, source, picks.whole, target, width=width, **told)

    commands = []
    waiting = {hull for hull in twins if not accesses.only_zeroed(hull, before=span.start)}
    for command in group:
        for operand, hull in enumerate(map(hulls.__getitem__, command.views)):
            read = operand < len(command.reads) or operand == command.traits.modifies
            if read and hull in waiting and hull.buffer not in remade:
                waiting.remove(hull)
                told = {"narrow": twins[hull].narrow, "weighted": hull == errors}
                pick = move("pick", hull, twins[hull].whole, **told)
                commands.append(_from_image(pick, accesses) or pick)
        reads, writes = (tuple(map(compact, each)) for each in (command.reads, command.writes))
        commands.append(replace(command, reads=reads, writes=writes))
    commands += [move("place", compact(v), v, accumulates=1) for v in _results(accesses, span)]
    return commands, list(twins.values())


def _from_image(pick: Command, accesses: Accesses) -> Command | None:
    """A convolution's patches are cheaper to gather again than to keep and fetch."""
    writer, *others = (use for use in accesses.touching(pick.reads[0]) if use.writes)
    if others or writer.command.operation != "patches" or writer.view != pick.reads[0]:
        return None
    sources = writer.command.reads
    uses = (use for view in sources for use in accesses.touching(view))
    if any(use.writes and use.position > writer.position for use in uses):
        return None
    told = writer.command.parameters
    return replace(pick, operation="pick_patches", reads=(*sources, pick.reads[1]), parameters=told)


def _aligned(one: View, other: View) -> bool:
    return (one.buffer, one.step, one.steps) == (other.buffer, other.step, other.steps)


def _inside(view: View, other: View) -> bool:
    return _aligned(view, other) and _hull([view, other]) == other


def _hull(views: Sequence[View]) -> View:
    """Return the smallest view that holds some aligned ones."""
    top, left = min(view.plane for view in views), min(view.column for view in views)
    planes = max(view.plane + view.planes for view in views) - top
    columns = max(view.column + view.columns for view in views) - left
    return views[0]._replace(planes=planes, columns=columns, plane=top, column=left)
