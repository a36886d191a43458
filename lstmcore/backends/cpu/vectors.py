"""Vectors of float32 for kernels: a Numba type, its arithmetic, and loads and stores.

Kernels address memory by plain integers, in bytes. A load may read past the end of a row, since
every allocation has slack; a store writes only the lanes that lie inside the row.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin, models, register_model

from lstmcore.backends.cpu.target import IS_X86, LANES

F32, I16, I32, I64 = ir.FloatType(), ir.IntType(16), ir.IntType(32), ir.IntType(64)
FLOATS, SHORTS, INTS = (ir.VectorType(element, LANES) for element in (F32, I16, I32))


class VectorType(types.Type):
    """LANES float32 values in registers."""


VECTOR = VectorType("vector")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, FLOATS)


def primitive(returns: Any) -> Callable[[Callable[..., Any]], Any]:
    """Let kernels call a function that emits LLVM: `emit(builder, *arguments)`.

    Integers and truth values arrive as int64, reals as float32. Unlike a jitted function, a
    primitive costs no run of Numba's compiler.
    """

    def register(emit: Callable[..., Any]) -> Any:
        class Template(AbstractTemplate):
            key = staticmethod(emit)

            def generic(self, arguments: Any, _: Any) -> Any:
                return signature(returns, *map(_widened, arguments))

        infer_global(emit, types.Function(Template))

        @lower_builtin(emit, types.VarArg(types.Any))
        def lower(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            # These loops are vectorised already. Unrolling them only spills registers.
            builder.function.attributes.add("optsize")
            result = emit(builder, *arguments)
            if isinstance(result, tuple):
                return context.make_tuple(builder, returns, result)
            return context.get_dummy_value() if result is None else result

        return emit

    return register


def _widened(kind: Any) -> Any:
    if isinstance(kind, types.Integer | types.Boolean):
        return types.int64
    return types.float32 if isinstance(kind, types.Float) else kind


def call(builder: Any, name: str, returns: Any, arguments: Sequence[Any]) -> Any:
    """Call one of LLVM's intrinsic functions."""
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def spread(builder: Any, scalar: Any) -> Any:
    """Repeat a scalar in every lane."""
    empty = ir.Constant(ir.VectorType(scalar.type, LANES), ir.Undefined)
    return builder.shuffle_vector(builder.insert_element(empty, scalar, I32(0)), empty, INTS(None))


class Lanes:
    """A vector while code is being emitted, with operators, so that formulas read as formulas."""

    value: Any

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder = builder
        if isinstance(value, Lanes):
            value = value.value
        elif isinstance(value, int | float):
            value = FLOATS([F32(float(value))] * LANES)
        elif value.type == F32:
            value = spread(builder, value)
        self.value = value

    def like(self, value: Any) -> Lanes:
        return Lanes(self.builder, value)

    def _apply(self, name: str, other: Any) -> Lanes:
        return self.like(getattr(self.builder, name)(self.value, self.like(other).value))

    def __add__(self, other: Any) -> Lanes:
        return self._apply("fadd", other)

    def __sub__(self, other: Any) -> Lanes:
        return self._apply("fsub", other)

    def __rsub__(self, other: Any) -> Lanes:
        return self.like(other) - self

    def __mul__(self, other: Any) -> Lanes:
        return self._apply("fmul", other)

    def __truediv__(self, other: Any) -> Lanes:
        return self._apply("fdiv", other)

    def __neg__(self) -> Lanes:
        return self.like(self.builder.fneg(self.value))

    def __abs__(self) -> Lanes:
        return self.intrinsic("fabs")

    def __lt__(self, other: Any) -> Any:
        return self.builder.fcmp_ordered("<", self.value, self.like(other).value)

    def __gt__(self, other: Any) -> Any:
        return self.like(other) < self

    def intrinsic(self, name: str, *others: Any) -> Lanes:
        arguments = [self.value, *(self.like(other).value for other in others)]
        return self.like(call(self.builder, f"llvm.{name}.v{LANES}f32", FLOATS, arguments))

    def fma(self, factor: Any, addend: Any) -> Lanes:
        """self * factor + addend, fused where the processor can. No other sum is ever fused."""
        return self.intrinsic("fmuladd", factor, addend)

    def where(self, mask: Any, other: Any) -> Lanes:
        """Keep the lanes in which `mask` holds, and take `other` in the rest."""
        return self.like(self.builder.select(mask, self.value, self.like(other).value))

    def at_least(self, low: Any) -> Lanes:
        """Clamp from below. A NaN stays a NaN, so that it reaches the check of the gradient."""
        return self.like(low).where(self < low, self)

    def at_most(self, high: Any) -> Lanes:
        return self.like(high).where(self > high, self)

    def clamp(self, low: float, high: float) -> Lanes:
        return self.at_least(low).at_most(high)


def formula(results: int = 1) -> Callable[[Callable[..., Any]], Any]:
    """Let kernels call a function of Lanes. Integer arguments reach it as LLVM values."""

    def register(function: Callable[..., Any]) -> Any:
        @primitive(VECTOR if results == 1 else types.UniTuple(VECTOR, results))
        def emit(builder: Any, *values: Any) -> Any:
            result = function(*(v if v.type == I64 else Lanes(builder, v) for v in values))
            return result.value if results == 1 else tuple(each.value for each in result)

        return emit

    return register


def _define_operator(function: Any) -> None:
    @infer_global(function)
    class Template(AbstractTemplate):
        def generic(self, arguments: Any, _: Any) -> Any:
            return signature(VECTOR, VECTOR, VECTOR) if arguments == (VECTOR, VECTOR) else None

    @lower_builtin(function, VectorType, VectorType)
    def lower(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return function(Lanes(builder, arguments[0]), arguments[1]).value


for _function in (operator.add, operator.sub, operator.mul):
    _define_operator(_function)

splat = formula()(lambda value: value)
maximum = formula()(Lanes.at_least)
fma = formula()(Lanes.fma)


def pointer(builder: Any, address: Any, kind: Any, element: Any, column: Any) -> Any:
    """Return a pointer to `kind` at an element of the row that starts at `address`."""
    start = builder.inttoptr(address, element.as_pointer())
    return builder.bitcast(builder.gep(start, [column]), kind.as_pointer())


def _first_lanes(builder: Any, count: Any) -> Any:
    return builder.icmp_signed(
        "<", INTS(list(range(LANES))), spread(builder, builder.trunc(count, I32))
    )


def store_first(builder: Any, target: Any, value: Any, count: Any) -> None:
    """Store the first `count` lanes. Masked stores are slow, so whole vectors avoid them."""
    with builder.if_else(builder.icmp_signed(">=", count, I64(LANES)), likely=True) as (
        whole,
        part,
    ):
        with whole:
            builder.store(value, target, align=1)
        with part:
            name = f"llvm.masked.store.v{LANES}{'f32' if value.type == FLOATS else 'i16'}.p0"
            call(
                builder, name, ir.VoidType(), [value, target, I32(1), _first_lanes(builder, count)]
            )


@primitive(types.none)
def prefetch(builder: Any, address: Any) -> None:
    """Ask for a cache line. Any address is harmless."""
    line = builder.inttoptr(address, cgutils.voidptr_t)
    call(builder, "llvm.prefetch.p0", ir.VoidType(), [line, I32(0), I32(3), I32(1)])


@primitive(VECTOR)
def load(builder: Any, row: Any, column: Any) -> Any:
    return builder.load(pointer(builder, row, FLOATS, F32, column), align=1)


@primitive(types.none)
def store(builder: Any, row: Any, column: Any, columns: Any, value: Any) -> None:
    """Store at `column` of a row that has `columns` columns."""
    target = pointer(builder, row, FLOATS, F32, column)
    store_first(builder, target, value, builder.sub(columns, column))


@primitive(VECTOR)
def load_int16(builder: Any, row: Any, column: Any) -> Any:
    return builder.sitofp(builder.load(pointer(builder, row, SHORTS, I16, column), align=1), FLOATS)


@primitive(types.none)
def store_int16(builder: Any, row: Any, column: Any, columns: Any, value: Any) -> None:
    shorts = builder.trunc(builder.fptosi(value, INTS), SHORTS)
    target = pointer(builder, row, SHORTS, I16, column)
    store_first(builder, target, shorts, builder.sub(columns, column))


@primitive(VECTOR)
def inside(builder: Any, value: Any, count: Any, filler: Any) -> Any:
    """Replace all but the first `count` lanes."""
    return Lanes(builder, value).where(_first_lanes(builder, count), filler).value


@primitive(types.float32)
def total(builder: Any, value: Any) -> Any:
    return _reduce(builder, value, Lanes.__add__)


@primitive(types.float32)
def largest(builder: Any, value: Any) -> Any:
    return _reduce(builder, value, Lanes.at_least)


def _reduce(builder: Any, value: Any, combine: Callable[[Lanes, Any], Lanes]) -> Any:
    distance = LANES
    while distance := distance // 2:
        swapped = builder.shuffle_vector(value, value, INTS([n ^ distance for n in range(LANES)]))
        value = combine(Lanes(builder, value), swapped).value
    return builder.extract_element(value, I32(0))


def _scalars(kind: Any, element: Any) -> Any:
    """Make the primitive that lets a kernel index single values at an address."""
    return primitive(types.CPointer(kind))(
        lambda b, address: b.inttoptr(address, element.as_pointer())
    )


floats = _scalars(types.float32, F32)
int16s = _scalars(types.int16, I16)
int32s = _scalars(types.int32, I32)
int64s = _scalars(types.int64, I64)
uint64s = _scalars(types.uint64, I64)

SCRATCH_BYTES = 1 << 18


@primitive(types.int64)
def scratch(builder: Any) -> Any:
    """Return the address of SCRATCH_BYTES on the stack, which last until the kernel returns."""
    with builder.goto_entry_block():
        memory = builder.alloca(ir.IntType(8), SCRATCH_BYTES)
    memory.align = 64
    return builder.ptrtoint(memory, I64)


FLUSH_DENORMALS = 0x8040 if IS_X86 else 0  # Other processors compute on denormals at full speed.


@primitive(types.int64)
def swap_float_mode(builder: Any, keep: Any, add: Any) -> Any:
    """Set x86's floating-point control word to (old & keep) | add, and return the old one."""
    if not IS_X86:
        return I64(0)
    word = cgutils.alloca_once(builder, I32)
    address = builder.bitcast(word, cgutils.voidptr_t)
    call(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), [address])
    old = builder.zext(builder.load(word), I64)
    builder.store(builder.trunc(builder.or_(builder.and_(old, keep), add), I32), word)
    call(builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), [address])
    return old
