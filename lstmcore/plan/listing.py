"""A plan as people read it: its commands, and the figures that the passes move."""

from collections.abc import Iterator
from dataclasses import dataclass

from lstmcore.config.optimization import OptimizeOptions
from lstmcore.network.network import Network
from lstmcore.plan.commands import ACTIVATION_CODES, Block, Command, Plan, View
from lstmcore.plan.compiler import stages
from lstmcore.plan.memory import lay_out
from lstmcore.plan.request import Request
from lstmcore.plan.tiling import TILE

_COLUMNS = {
    "commands": "commands",
    "additions": "additions",
    "gathered_rows": "gathered",
    "update_products": "updates",
    "backward_rows": "back rows",
    "bytes_copied": "copied MB",
    "bytes_zeroed": "zeroed MB",
    "peak_live_bytes": "live MB",
    "arena_bytes": "arena MB",
}


@dataclass(frozen=True)
class Figures:
    """What one micro-batch costs."""

    commands: int
    bytes_copied: int
    bytes_zeroed: int
    bytes_allocated: int
    peak_live_bytes: int
    arena_bytes: int
    additions: int
    gathers: int
    multi_source_gathers: int
    gathered_rows: int
    update_products: int
    backward_rows: int


def measure(plan: Plan, units: int, lines: int) -> Figures:
    """Count the work and memory of a plan for `lines` lines of `units` frames."""

    def rows(view: View) -> int:
        return view.planes * view.steps.at(units) * lines

    def size(views: Iterator[View]) -> int:
        return sum(rows(view) * view.columns * 4 for view in views)

    def named(*operations: str) -> list[Command]:
        return [command for command in plan.commands if command.operation in operations]

    def products(command: Command) -> int:
        if command.parameters.updates:
            return command.reads[0].length(command.parameters.axis).at(units) - 1
        return command.operation.startswith("update")

    held = {buffer: buffer.bytes.at(units) * lines for buffer in plan.buffers.values()}
    spans = [(*plan.lifetime(buffer), count) for buffer, count in held.items()]
    start, stop = plan.frames(units)
    weighted = (each for each in plan.commands if each.backward and (each.weights or each.gradient))
    return Figures(
        commands=len(plan.commands),
        bytes_copied=size(view for command in named("add", "gather") for view in command.reads),
        bytes_zeroed=size(command.writes[0] for command in named("zero")),
        bytes_allocated=sum(held.values()),
        peak_live_bytes=max(
            sum(count for first, last, count in spans if first <= position <= last)
            for position, _, _ in spans
        ),
        arena_bytes=plan.arena.at(units) * lines,
        additions=sum(command.parameters.accumulates for command in named("add")),
        gathers=len(named("gather")),
        multi_source_gathers=sum(len(command.reads) > 1 for command in named("gather")),
        gathered_rows=sum(rows(command.writes[0]) for command in named("gather")),
        update_products=sum(map(products, plan.commands)),
        backward_rows=sum(
            rows(each.views[0]) * (stop - start if each.windowed else units) // units
            for each in weighted
        ),
    )


def savings(
    request: Request, options: OptimizeOptions, units: int, lines: int
) -> list[tuple[str, Figures]]:
    """Measure the naive plan and the plan after each pass.

    Until the last pass has laid out the arena, it counts as if no memory were reused.
    """
    *earlier, last = stages(request, options)
    plans = [*((name, lay_out(plan, reuse=False)) for name, plan in earlier), last]
    return [(name, measure(plan, units, lines)) for name, plan in plans]


def tabulate(measured: list[tuple[str, Figures]]) -> Iterator[str]:
    """Yield a table of `savings` that shows a figure only where a pass has changed it."""
    yield f"{'':18}" + "".join(f"{title:>11}" for title in _COLUMNS.values())
    before = None
    for name, figures in [*measured, ("final", measured[-1][1])]:
        cells = []
        for field in _COLUMNS:
            value = getattr(figures, field)
            changed = before is None or name == "final" or value != getattr(before, field)
            text = f"{value / 1e6:.2f}" if "bytes" in field else f"{value:,}"
            cells.append(f"{text if changed else '.':>11}")
        yield f"{name:18}" + "".join(cells)
        before = figures


def describe(plan: Plan, network: Network) -> Iterator[str]:
    """Yield a line per command."""
    loop = None
    for position, command in enumerate(plan.commands):
        if command.loop not in (None, loop):
            yield f"     for each tile of {TILE} frames:"
        loop = command.loop
        inputs = [_view(plan, view) for view in command.reads]
        inputs += [_block(network, block) for block in command.weights]
        results = [_view(plan, view) for view in command.writes]
        results += [f"gradient {_block(network, command.gradient)}"] if command.gradient else []
        name = "copy" if command.is_copy else command.operation
        text = f"{', '.join(inputs)} -> {', '.join(results)}".removeprefix(" ")
        indent = "  " * (loop is not None)
        yield f"{position:4} {indent}{name:<{15 - len(indent)}} {text}{_notes(command)}"


def _view(plan: Plan, view: View) -> str:
    whole = plan.buffers[view.buffer].whole
    spans = (
        (view.plane, view.plane + view.planes, view.planes == whole.planes),
        (view.step, view.step + view.steps, view.steps == whole.steps),
        (view.column, view.column + view.columns, view.columns == whole.columns),
    )
    box = ", ".join(":" if full else f"{start}:{stop}" for start, stop, full in spans)
    return view.buffer if view == whole else f"{view.buffer}[{box}]"


def _block(network: Network, block: Block) -> str:
    rows = f"{block.row}:{block.row + block.rows}{'+bias' * block.bias}{' int16' * block.int16}"
    return f"<{network.matrices[block.matrix].name} {rows}>{'ᵀ' * block.transposed}"


def _notes(command: Command) -> str:
    told, notes = command.parameters, []
    if command.traits.directed:
        notes.append(f"along {'xy'[told.axis]}{', reversed' * told.reverse}")
    if command.operation.startswith("activate"):
        notes.append(ACTIVATION_CODES[told.activation])
    if told.height:
        notes.append(f"{told.height}x{told.width}")
    if command.windowed:
        notes.append("in the window")
    if command.branch:
        notes.append(f"branch {command.branch[1]}")
    return f"  ({'; '.join(notes)})" if notes else ""
