"""What a plan is made of: buffers, views of them, and commands over the views.

A buffer is planes (y) x steps (x) x lines x columns (depth), in that order in memory. The number
of lines and the width stay open, so one plan serves every micro-batch. Widths are counted in
units of the network's x-reduction: a unit is one output frame.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

LINES_PER_TASK = 4  # a micro-batch: the rows of the product kernel's register block
MIN_UNITS = 2  # Below this, a sequence's first and last steps would coincide.
TYPICAL_UNITS = 256
CACHE_LINE = 64
X, Y = 0, 1


@dataclass(frozen=True, order=True, slots=True)
class Size:
    """A quantity that grows linearly with the width. Sizes are ordered as for a wide line."""

    per_unit: int = 0
    fixed: int = 0

    def __add__(self, other: Size) -> Size:
        return Size(self.per_unit + other.per_unit, self.fixed + other.fixed)

    def __sub__(self, other: Size) -> Size:
        return Size(self.per_unit - other.per_unit, self.fixed - other.fixed)

    def __str__(self) -> str:
        if not self.per_unit:
            return str(self.fixed)
        return f"{self.per_unit if self.per_unit > 1 else ''}T{self.fixed:+}".removesuffix("+0")

    def at(self, units: int) -> int:
        return self.per_unit * units + self.fixed


ZERO, ONE = Size(), Size(0, 1)


class View(NamedTuple):
    """A box in a buffer: the start and the length along each axis."""

    buffer: str
    planes: int
    steps: Size
    columns: int
    plane: int = 0
    step: Size = ZERO
    column: int = 0

    @property
    def shape(self) -> tuple[int, Size, int]:
        return self.planes, self.steps, self.columns

    def length(self, axis: int) -> Size:
        return self.steps if axis == X else Size(0, self.planes)

    def part(self, axis: int, length: Size, at_end: bool = False) -> View:
        """Take the first or last `length` steps along an axis."""
        start = self.length(axis) - length if at_end else ZERO
        if axis == X:
            return self._replace(step=self.step + start, steps=length)
        return self._replace(plane=self.plane + start.fixed, planes=length.fixed)

    def inside(self, home: View) -> View:
        """Return this view for when its buffer has become the view `home` of another."""
        start = self.plane + home.plane, self.step + home.step, self.column + home.column
        return View(home.buffer, *self.shape, *start)


@dataclass(frozen=True)
class Buffer:
    """Memory in the arena. A `narrow` buffer holds int16, any other float32.

    A buffer with a `tile` holds only that many units, the ones its loop is working on. `live`
    is the first and last command for which it is held (None: all), and `offset` its place in
    bytes per line. One with `picks` holds only the frames that the buffer of that name lists.
    """

    name: str
    planes: int
    steps: Size
    columns: int
    narrow: bool = False
    tile: int = 0
    live: tuple[int, int] | None = None
    offset: Size = ZERO
    picks: str | None = None

    @property
    def whole(self) -> View:
        return View(self.name, self.planes, self.steps, self.columns)

    @property
    def itemsize(self) -> int:
        return 2 if self.narrow else 4

    @property
    def stored_steps(self) -> Size:
        return Size(0, self.steps.at(self.tile)) if self.tile else self.steps

    @property
    def stride(self) -> int:
        """Bytes per row. Long rows take an odd number of cache lines, to use every cache set."""
        used = self.columns * self.itemsize
        if used <= CACHE_LINE:
            return used
        lines = -(-used // CACHE_LINE)
        return CACHE_LINE * (lines | 1 if lines > 2 else lines)

    @property
    def bytes(self) -> Size:
        """Bytes per line, in whole cache lines."""
        steps, step = self.stored_steps, self.planes * self.stride
        return Size(
            *(-(-n * step // CACHE_LINE) * CACHE_LINE for n in (steps.per_unit, steps.fixed))
        )


class Block(NamedTuple):
    """Some rows of the network's matrix number `matrix`, with or without the bias.

    Products with an `int16` block round their operands, where the processor is faster that way.
    """

    matrix: int
    row: int
    rows: int
    bias: bool = False
    transposed: bool = False
    int16: bool = False

    @property
    def backward(self) -> Block:
        return self._replace(bias=False, transposed=True)


class Parameters(NamedTuple):
    """What kernels are told besides their operands. Each reads the few that concern it."""

    accumulates: int = 0  # add to the result instead of overwriting it
    exact: int = 0  # Tesseract's 8-bit arithmetic
    axis: int = X
    reverse: int = 0
    activation: int = 0  # index into ACTIVATION_CODES
    height: int = 0  # of a window or tile
    width: int = 0
    planes: int = 0  # of the image that noise is drawn around
    depth: int = 0
    divisor: int = 0
    sources: int = 0  # of a gather
    at_end: int = 0  # bit k: a gather's source k fills the end of the result, not its start
    updates: int = 0  # a backward recurrence sums its weight gradient, step by step
    binary: int = 0  # a softmax LSTM feeds back the bits of its winner
    plain: int = 0  # the target is label k at frame k, not CTC
    blank: int = 0
    dropped: int = 0  # the share that dropout removes, times SHARE_RANGE
    variance: int = 0  # what a selection of frames may add, as a share times SHARE_RANGE
    least: int = 0  # what it adds to the derivative's square before it takes that share, likewise
    salt: int = 0  # keeps the chances of one selection apart from the others'
    weighted: int = 0  # picked frames are multiplied by their weights
    narrow: int = 0  # picked frames are int16


ACTIVATION_CODES = ("linear", "tanh", "logistic", "relu", "positive_clip", "symmetric_clip")
SHARE_RANGE = 1 << 16


class Traits(NamedTuple):
    """What the passes may assume about an operation. Operands count reads first, then writes."""

    in_place: tuple[int, int] | None = None  # these two may be the same memory
    modifies: int | None = None  # this write is also read
    whole: tuple[int, ...] = ()  # these are used outside the columns being worked on
    local: bool = True  # one column's result needs no other column, `whole` operands aside
    directed: bool = False  # ... but that holds only when it runs along y


OPERATIONS = {
    "accept": Traits(local=False),
    "handover": Traits(modifies=2, local=False),  # has no kernel: the engine reads the results
    "zero": Traits(),
    "add": Traits(),
    "gather": Traits(directed=True),
    "mirror": Traits(directed=True),
    "noise": Traits(local=False),
    "patches": Traits(whole=(0, 1)),
    "patches_back": Traits(modifies=1, whole=(1,)),
    "product": Traits(),
    "update": Traits(),
    "update_winners": Traits(),
    "activate": Traits(in_place=(0, 1)),
    "activate_back": Traits(in_place=(1, 2)),
    "softmax": Traits(in_place=(0, 1)),
    "softmax_back": Traits(in_place=(1, 2)),
    "dropout": Traits(in_place=(0, 1)),
    "pool": Traits(),
    "pool_back": Traits(),
    "fold": Traits(),
    "fold_back": Traits(),
    "recur": Traits(in_place=(0, 1), directed=True),
    "recur_back": Traits(in_place=(0, 3), modifies=4, directed=True),
    "recur_2d": Traits(in_place=(0, 1), local=False),
    "recur_2d_back": Traits(in_place=(0, 2), modifies=3, local=False),
    "recur_softmax": Traits(in_place=(0, 1), local=False),
    "recur_softmax_back": Traits(in_place=(0, 3), modifies=4, local=False),
    "narrow": Traits(),
    "widen": Traits(),
    "loss": Traits(local=False),
    "select": Traits(local=False),
    "pick": Traits(whole=(0, 1)),
    "pick_patches": Traits(whole=(0, 1, 2)),
    "place": Traits(whole=(1, 2)),
}


@dataclass(frozen=True)
class Command:
    """One kernel call.

    Neighbours with the same `loop` run together, tile after tile. `branch` is (fork, number):
    the branches of one fork may run at the same time. A `windowed` command works only on the
    frames in the plan's derivative window.
    """

    operation: str
    reads: tuple[View, ...] = ()
    writes: tuple[View, ...] = ()
    weights: tuple[Block, ...] = ()
    gradient: Block | None = None
    parameters: Parameters = Parameters()  # noqa: RUF009 (immutable)
    backward: bool = False
    windowed: bool = False
    loop: int | None = None
    branch: tuple[int, int] | None = None

    @property
    def traits(self) -> Traits:
        return OPERATIONS[self.operation]

    @property
    def views(self) -> tuple[View, ...]:
        return self.reads + self.writes

    @property
    def fork(self) -> int | None:
        return self.branch[0] if self.branch else None

    @property
    def is_copy(self) -> bool:
        return self.operation == "add" and not self.parameters.accumulates

    def with_parameters(self, **changes: int) -> Command:
        return replace(self, parameters=self.parameters._replace(**changes))

    def beside(self, operation: str, *views: View, **parameters: int) -> Command:
        """Make a command in the same branch and pass that writes the last of `views`."""
        return Command(
            operation,
            views[:-1],
            views[-1:],
            parameters=Parameters(**parameters),
            backward=self.backward,
            branch=self.branch,
        )


@dataclass(frozen=True)
class Plan:
    """The commands of one micro-batch. `window` holds the frames whose derivatives count."""

    buffers: Mapping[str, Buffer]
    commands: tuple[Command, ...]
    window: tuple[Size, Size] | None = None

    def edited(self, commands: Iterable[Command], buffers: Iterable[Buffer] = ()) -> Plan:
        """Swap in new commands and add or replace buffers. What nothing uses is dropped."""
        commands = tuple(commands)
        used = {view.buffer for each in commands if each.operation != "zero" for view in each.views}
        known = {**self.buffers, **{buffer.name: buffer for buffer in buffers}}
        return Plan(
            {name: buffer for name, buffer in known.items() if name in used},
            tuple(each for each in commands if each.views[0].buffer in used),
            self.window,
        )

    def rehoused(self, homes: Mapping[str, View]) -> Iterator[Command]:
        """Yield the commands with each buffer named in `homes` replaced by a view of another."""

        def moved(views: tuple[View, ...]) -> tuple[View, ...]:
            return tuple(v.inside(homes[v.buffer]) if v.buffer in homes else v for v in views)

        for command in self.commands:
            if any(view.buffer in homes for view in command.views):
                command = replace(command, reads=moved(command.reads), writes=moved(command.writes))
            yield command

    def frames(self, units: int) -> tuple[int, int]:
        """Return the start and stop of the derivative window at a width."""
        start, stop = (edge.at(units) for edge in self.window or (ZERO, Size(1)))
        return start, max(start, min(stop, units))

    @cached_property
    def handover(self) -> int:
        """The position at which the engine reads the results."""
        return [command.operation for command in self.commands].index("handover")

    @cached_property
    def forks(self) -> bool:
        return any(command.branch for command in self.commands)

    def lifetime(self, buffer: Buffer) -> tuple[int, int]:
        return buffer.live or (0, len(self.commands) - 1)

    @cached_property
    def arena(self) -> Size:
        """Bytes per line that hold all buffers."""
        return upper_bound(buffer.offset + buffer.bytes for buffer in self.buffers.values())


def upper_bound(sizes: Iterable[Size]) -> Size:
    """Return a size that is at least each of `sizes`, at every width."""
    sizes = [ZERO, *sizes]
    return Size(max(size.per_unit for size in sizes), max(size.fixed for size in sizes))


def previous_steps(
    like: Command, sequence: View, initial: View, result: View, axis: int, reverse: int
) -> Command:
    """Gather into `result` the step before each step of `sequence`, `initial` before the first."""
    rest = sequence.part(axis, sequence.length(axis) - ONE, at_end=bool(reverse))
    sources = (initial, rest) if rest.length(axis) != ZERO else (initial,)
    at_end = 0b01 if reverse else 0b10
    return like.beside(
        "gather", *sources, result, accumulates=1, axis=axis, sources=len(sources), at_end=at_end
    )
