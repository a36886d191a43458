"""The pass that spends the backward pass on the frames that have errors.

Once a network reads, nearly all of a line's derivative lies in a few frames. So before commands
that treat each frame by itself, `select` draws frames by the size of their derivative, `pick`
copies those to the front of compact buffers, and `place` adds the results back where they belong.
A drawn frame counts for those that were left out, so the gradient is right on average.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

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
PICK_COLUMNS = 4
# One misread character gives a squared error of up to 2. Lines far below this one are seldom drawn.
NEGLIGIBLE_ERROR = 0.2


def sample_frames(plan: Plan, variance: float) -> Plan:
    """Each selection adds to a line's derivative noise of at most `variance` times its square."""
    accesses, commands, buffers, position = Accesses(plan), [], [], 0
    while position < len(plan.commands):
        span = _longest_group(plan, accesses, position)
        if span:
            made, new = _sampled(plan, accesses, span, round(variance * SHARE_RANGE))
            commands, buffers = commands + made, buffers + new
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
    if not (command.backward and command.operation in _DERIVATIVES):
        return False
    if command.branch != group[0].branch or command.parameters.updates:
        return False
    if command.traits.directed and command.parameters.axis != Y:
        return False
    if not all(view.steps.per_unit and not view.steps.fixed for view in command.views):
        return False
    derivative, errors = _derivative(command), _derivative(group[0])
    if any(view.buffer == errors.buffer and not _inside(view, errors) for view in command.views):
        return False
    made = (view for each in group[:-1] if not each.parameters.accumulates for view in each.writes)
    derived = any(_inside(derivative, view) for view in (errors, *made))
    return derived or accesses.only_zeroed(derivative, before=start)


def _derivative(command: Command) -> View:
    return command.views[_DERIVATIVES[command.operation]]


def _results(accesses: Accesses, span: range) -> set[View]:
    """Collect what the commands write and later ones use."""
    uses = (use for each in accesses.by_buffer.values() for use in each)
    written = {use.view for use in uses if use.writes and use.position in span}
    return {view for view in written if accesses.touching(view)[-1].position >= span.stop}


def _can_place(view: View, accesses: Accesses, span: range) -> bool:
    """Results are added, so they need zeros to go to, or must have been sums all along."""
    inside = [use for use in accesses.by_buffer[view.buffer] if use.position in span]
    summed = all(use.writes and use.command.parameters.accumulates for use in inside)
    alone = all(use.view == view for use in inside)
    return alone and (summed or accesses.only_zeroed(view, before=span.start))


def _sampled(
    plan: Plan, accesses: Accesses, span: range, variance: int
) -> tuple[list[Command], list[Buffer]]:
    group = plan.commands[span.start : span.stop]
    first, errors = group[0], _derivative(group[0])
    picks = Buffer(f"{errors.buffer}_picks{span.start}", 1, Size(1), PICK_COLUMNS)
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

    def rewritten(command: Command) -> Iterator[Command]:
        for operand, view in enumerate(command.views):
            read = operand < len(command.reads) or operand == command.traits.modifies
            if read and (hull := hulls[view]) not in picked:
                picked.add(hull)
                if not accesses.only_zeroed(hull, before=span.start):
                    yield first.beside(
                        "pick",
                        *(hull, picks.whole, twins[hull].whole),
                        width=hull.steps.per_unit,
                        narrow=twins[hull].narrow,
                        weighted=hull == errors,
                    )
        yield replace(
            command,
            reads=tuple(map(compact, command.reads)),
            writes=tuple(map(compact, command.writes)),
        )

    picked: set[View] = set()
    of_outputs = errors == plan.commands[plan.handover].writes[0]
    least = round(NEGLIGIBLE_ERROR * SHARE_RANGE * of_outputs)
    select = first.beside(
        "select", errors, picks.whole, variance=variance, least=least, salt=span.start
    )
    commands = [select, *(each for command in group for each in rewritten(command))]
    commands += [
        first.beside(
            "place", compact(view), picks.whole, view, accumulates=1, width=view.steps.per_unit
        )
        for view in sorted(_results(accesses, span))
    ]
    return commands, [picks, *twins.values()]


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
