"""`Lanes`: a Numba type that holds one float32 for each of `WIDTH` users.

Kernels read as scalar code, or as NumPy code, and always compile to vector instructions. Leaving
that to LLVM's loop vectoriser is slower, and fails silently on a small edit. Lanes support the
operations of `instructions`, with comparisons giving 0 or 1.
"""

import ctypes
import itertools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_jitable,
    register_model,
    typeof_impl,
)

from cext3.game.kernels.arithmetic import Rows, against_odds, bounded_exp2, multiply_add
from cext3.game.kernels.formula import Program
from cext3.game.kernels.instructions import (
    EMITTERS,
    FLOATS,
    WIDTH,
    Emitter,
    broadcast,
    constant,
    opaque,
)

inlined = register_jitable(forceinline=True, error_model="numpy", _nrt=False)


class _LanesType(types.Type):
    pass


class _ProgramType(types.Dummy):
    """Each program is a type of its own, so that `evaluate` knows it while compiling."""

    def __init__(self, program: Program) -> None:
        self.program = program
        super().__init__(name=repr(program))


_LANES = _LanesType(name=f"Lanes{WIDTH}")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))
register_model(_ProgramType)(models.OpaqueModel)
typeof_impl.register(Program)(lambda program, _context: _ProgramType(program))


def aligned_empty(*shape: int) -> Rows:
    """Return a (*shape, WIDTH) array whose rows each start on a cache line."""
    size = WIDTH * math.prod(shape)
    padded = np.empty(size + 16, np.float32)
    start = -ctypes.addressof(ctypes.c_char.from_buffer(padded.data)) % 64 // 4
    return padded[start : start + size].reshape(*shape, WIDTH)


def _spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    return broadcast(builder, context.cast(builder, value, kind, types.float32))


def _define(function: Callable[..., Any], emit: Emitter) -> None:
    """Make `function` emit vector code whenever one of its arguments is Lanes."""

    @infer_global(function)
    class Typing(AbstractTemplate):
        def generic(self, operands: Any, _keywords: Any) -> Any:
            return _LANES(*operands) if _LANES in operands else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = zip(arguments, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *operand) for operand in operands))

    for count in (1, 2, 3):
        for kinds in itertools.product((_LanesType, types.Number, types.Boolean), repeat=count):
            if _LanesType in kinds:
                lower_builtin(function, *kinds)(generate)


for _function in (
    *(np.sqrt, np.minimum, np.maximum, np.where, np.exp2, np.log2),
    *(multiply_add, bounded_exp2, against_odds),
):
    _define(_function, EMITTERS[_function.__name__])
for _operator, _name in {
    operator.add: "add",
    operator.iadd: "add",
    operator.sub: "subtract",
    operator.isub: "subtract",
    operator.mul: "multiply",
    operator.imul: "multiply",
    operator.truediv: "divide",
    operator.neg: "negative",
    operator.lt: "less",
    operator.le: "less_equal",
    operator.gt: "greater",
    operator.ge: "greater_equal",
    operator.eq: "equal",
    operator.ne: "not_equal",
    abs: "absolute",
}.items():
    _define(_operator, EMITTERS[_name])  # type: ignore[arg-type]


@intrinsic
def evaluate(_typing: Any, program: Any, constants: Any, inputs: Any) -> Any:
    """Run a formula's program, with its float32 `constants`, on a tuple of lanes and numbers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        numbers = context.make_array(constants)(context, builder, arguments[1]).data
        values: list[Any] = []
        for operation, *operands in program.program.steps():
            if operation == "input":
                given = builder.extract_value(arguments[2], operands[0])
                values.append(_spread(context, builder, given, inputs[operands[0]]))
            elif operation == "literal":
                values.append(constant(operands[0]))
            elif operation == "constant":
                address = builder.gep(numbers, [ir.IntType(32)(operands[0])])
                values.append(broadcast(builder, builder.load(address)))
            else:
                values.append(EMITTERS[operation](builder, *(values[k] for k in operands)))
        return values[-1]

    return _LANES(program, constants, inputs), generate


def _row_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    _keep_loops_tight(builder)
    rows = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(builder.bitcast(rows.data, FLOATS.as_pointer()), [arguments[1]])


@intrinsic
def load(_typing: Any, rows: Any, row: Any) -> Any:
    """Read one row of a contiguous (..., WIDTH) float32 array, counted as if it had two axes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_address(context, builder, signature, arguments), align=4)

    return _LANES(rows, types.intp), generate


@intrinsic
def store(_typing: Any, rows: Any, row: Any, value: Any) -> Any:
    """Write lanes, or one number in every lane, to a row of a contiguous (rows, WIDTH) array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _row_address(context, builder, signature, arguments)
        # Shown a choice that may keep what is there, LLVM makes a masked store, which is slow.
        stored = opaque(builder, _spread(context, builder, arguments[2], value))
        builder.store(stored, address, align=4)

    return types.none(rows, types.intp, value), generate


@intrinsic
def spread(_typing: Any, numbers: Any, index: Any) -> Any:
    """Read one number of a contiguous array, counted as if it were flat, into every lane."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first = context.make_array(numbers)(context, builder, arguments[0]).data
        number = builder.load(builder.gep(first, [arguments[1]]))
        return _spread(context, builder, number, numbers.dtype)

    return _LANES(numbers, types.intp), generate


def _keep_loops_tight(builder: Any) -> None:
    # Unrolled, loops over lanes spill registers and are slow to compile. Unaligned, spills stall.
    builder.function.attributes.add("optsize")
    builder.function.attributes.alignstack = 64


@intrinsic
def inner_loops(_typing: Any) -> Any:
    """Mark a kernel as one whose speed matters, and whose array arguments never overlap."""

    def generate(_context: Any, builder: Any, _signature: Any, _arguments: Any) -> None:
        _keep_loops_tight(builder)
        for argument in builder.function.args:
            if isinstance(argument.type, ir.PointerType):
                argument.add_attribute("noalias")

    return types.none(), generate


@intrinsic
def zeros(_typing: Any) -> Any:
    return _LANES(), lambda *_: constant(0)


@intrinsic
def every(_typing: Any, test: Any) -> Any:
    """Say whether a comparison holds in all lanes."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        bits = ir.IntType(WIDTH)
        failed = builder.bitcast(builder.fcmp_ordered("==", arguments[0], constant(0)), bits)
        return builder.icmp_unsigned("==", failed, bits(0))

    return types.boolean(_LANES), generate


@intrinsic
def total(_typing: Any, value: Any) -> Any:
    """Sum the lanes pairwise, in a fixed order."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        (sums,) = arguments
        while (half := sums.type.count // 2) > 0:
            indices = ir.VectorType(ir.IntType(32), half)
            low, high = (indices(list(range(start, start + half))) for start in (0, half))
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, part) for part in (low, high)))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(_LANES), generate


@intrinsic
def prefetch(_typing: Any, rows: Any, row: Any) -> Any:
    """Start fetching a row of any (..., WIDTH) array into cache. It may lie past the end."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        byte, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        address = builder.bitcast(_row_address(context, builder, signature, arguments), byte)
        kind = ir.FunctionType(ir.VoidType(), [byte, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for line in range(0, 4 * WIDTH, 64):
            builder.call(function, [builder.gep(address, [word(line)]), word(0), word(2), word(1)])

    return types.none(rows, types.intp), generate
