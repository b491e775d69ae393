"""LLVM instructions for each operation on a vector of `WIDTH` float32.

Nothing is reassociated, so equal inputs give equal bits in every kernel, which the matching rules
rely on to recognise a creator by its relevance.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features

Emitter = Callable[..., Any]

CPU_FEATURES: str = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
# An eighth of the processor's registers to a value. Its parts are independent chains, which hide
# the latency of sqrt, exp and division, and wider values would spill to memory.
WIDTH = 64 if "+avx512f" in CPU_FEATURES else 16
_HAS_ROUNDING = "+sse4.1" in CPU_FEATURES or "+avx" in CPU_FEATURES or "+neon" in CPU_FEATURES

FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
# Minimax fit to 2**x on [-1/2, 1/2], highest power first: exact at 0, relative error under 2e-7.
_EXP2_POLYNOMIAL = (1.32647273e-3, 9.67151299e-3, 5.55073358e-2, 0.240222424, 0.693147004, 1.0)
# (a, b) of the minimax (x*x + a + b*x) / (x*x + a - b*x) there: relative error under 5e-7.
_EXP2_RATIO = (25.039107, 8.6778388)
# log2 x = s * this polynomial in s*s, where s = (x - 1) / (x + 1): the series of atanh.
_LOG2_POLYNOMIAL = tuple(2 / np.log(2) / power for power in (9, 7, 5, 3, 1))
_MANTISSA_BITS = 23
# Adding this rounds to an integer, and leaves that integer in the low bits.
_ROUNDER = 1.5 * 2**_MANTISSA_BITS


def constant(value: float) -> Any:
    return FLOATS([float(value)] * WIDTH)


def broadcast(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(FLOATS(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _integer(value: int) -> Any:
    return _INTEGERS([value] * WIDTH)


def _intrinsic(name: str) -> Emitter:
    def emit(builder: Any, *operands: Any) -> Any:
        signature = ir.FunctionType(FLOATS, [FLOATS] * len(operands))
        function = cgutils.get_or_insert_function(builder.module, signature, f"{name}.v{WIDTH}f32")
        return builder.call(function, operands)

    return emit


opaque = _intrinsic("llvm.arithmetic.fence")
"""The same value, in no instruction, but LLVM does not see how it came about."""


def _pick(test: str) -> Emitter:
    """A NaN in the second operand comes through."""

    def emit(builder: Any, a: Any, b: Any) -> Any:
        if isinstance(a, ir.Constant):  # Shown a zero, LLVM takes two instructions in place of one.
            a = opaque(builder, a)
        return builder.select(builder.fcmp_ordered(test, a, b), a, b)

    return emit


def _compare(test: str) -> Emitter:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        compare = builder.fcmp_unordered if test == "!=" else builder.fcmp_ordered
        return builder.select(compare(test, a, b), constant(1), constant(0))

    return emit


def _where(builder: Any, test: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_unordered("!=", test, constant(0)), a, b)


_fused, _minimum, _maximum = _intrinsic("llvm.fmuladd"), _pick("<"), _pick(">")


def _polynomial(builder: Any, coefficients: tuple[float, ...], x: Any) -> Any:
    value, *rest = map(constant, coefficients)
    for coefficient in rest:
        value = _fused(builder, value, x, coefficient)
    return value


def _split_power(builder: Any, power: Any) -> tuple[Any, Callable[[Any], Any]]:
    """Return a power's fraction in [-1/2, 1/2], and a multiplier by 2 to its whole part."""
    rounder = opaque(builder, constant(_ROUNDER))  # or its negative would take a register too
    rounded = builder.fadd(power, rounder)
    exponent = builder.shl(builder.bitcast(rounded, _INTEGERS), _integer(_MANTISSA_BITS))

    def scale(value: Any) -> Any:
        return builder.bitcast(builder.add(builder.bitcast(value, _INTEGERS), exponent), FLOATS)

    if _HAS_ROUNDING:  # The same number, sooner.
        return builder.fsub(power, _intrinsic("llvm.roundeven")(builder, power)), scale
    return builder.fsub(power, builder.fsub(rounded, rounder)), scale


def _saturated(builder: Any, power: Any) -> Any:
    return _minimum(builder, _maximum(builder, power, constant(-80)), constant(80))


def _bounded_exp2(builder: Any, power: Any) -> Any:
    fraction, scale = _split_power(builder, _saturated(builder, power))
    # Estrin's scheme, whose chain of dependent instructions is shorter than Horner's.
    high, middle, low = (
        _polynomial(builder, _EXP2_POLYNOMIAL[k : k + 2], fraction) for k in (0, 2, 4)
    )
    square = builder.fmul(fraction, fraction)
    return scale(_fused(builder, _fused(builder, high, square, middle), square, low))


def _exp2(builder: Any, power: Any) -> Any:
    """Overflows and underflows as float32 does, and keeps NaN."""
    power = _minimum(builder, constant(160), _maximum(builder, constant(-160), power))
    # The whole part is applied in two halves, each of which an exponent can hold.
    half = builder.fmul(power, constant(0.5))
    half_fraction, scale_by_half = _split_power(builder, half)
    rest = builder.fsub(power, builder.fsub(half, half_fraction))
    fraction, scale_by_rest = _split_power(builder, rest)
    value = _polynomial(builder, _EXP2_POLYNOMIAL, fraction)
    return builder.fmul(builder.fmul(value, scale_by_half(constant(1))), scale_by_rest(constant(1)))


def _log2(builder: Any, x: Any) -> Any:
    subnormal = builder.fcmp_ordered("<", x, constant(2.0**-126))
    normal = builder.select(subnormal, builder.fmul(x, constant(2.0**24)), x)
    # Counting exponents from the root of a half leaves a mantissa on either side of 1.
    bits, root_half = builder.bitcast(normal, _INTEGERS), np.float32(0.5**0.5).view(np.int32)
    exponent = builder.ashr(builder.sub(bits, _integer(int(root_half))), _integer(_MANTISSA_BITS))
    shifted = builder.sub(bits, builder.shl(exponent, _integer(_MANTISSA_BITS)))
    mantissa = builder.bitcast(shifted, FLOATS)
    s = builder.fdiv(builder.fsub(mantissa, constant(1)), builder.fadd(mantissa, constant(1)))
    whole = builder.fsub(
        builder.sitofp(exponent, FLOATS), builder.select(subnormal, constant(24), constant(0))
    )
    value = _fused(builder, s, _polynomial(builder, _LOG2_POLYNOMIAL, builder.fmul(s, s)), whole)
    for test, edge, result in (("==", np.inf, np.inf), ("==", 0, -np.inf)):
        value = builder.select(
            builder.fcmp_ordered(test, x, constant(edge)), constant(result), value
        )
    return builder.select(builder.fcmp_unordered("<", x, constant(0)), constant(np.nan), value)


def _against_odds(builder: Any, odds: Any, power: Any) -> Any:
    # 2**x as a ratio shares the one division, and takes three instructions in place of five.
    fraction, scale = _split_power(builder, _saturated(builder, power))
    even = _fused(builder, fraction, fraction, constant(_EXP2_RATIO[0]))
    above = _fused(builder, fraction, constant(_EXP2_RATIO[1]), even)
    below = _fused(builder, fraction, constant(-_EXP2_RATIO[1]), even)
    return builder.fdiv(below, _fused(builder, scale(above), odds, below))


EMITTERS: dict[str, Emitter] = {
    "add": ir.IRBuilder.fadd,
    "subtract": ir.IRBuilder.fsub,
    "multiply": ir.IRBuilder.fmul,
    "divide": ir.IRBuilder.fdiv,
    "negative": ir.IRBuilder.fneg,
    "less": _compare("<"),
    "less_equal": _compare("<="),
    "greater": _compare(">"),
    "greater_equal": _compare(">="),
    "equal": _compare("=="),
    "not_equal": _compare("!="),
    "absolute": _intrinsic("llvm.fabs"),
    "sqrt": _intrinsic("llvm.sqrt"),
    "minimum": _minimum,
    "maximum": _maximum,
    "where": _where,
    "exp2": _exp2,
    "log2": _log2,
    "multiply_add": _fused,
    "bounded_exp2": _bounded_exp2,
    "against_odds": _against_odds,
}
"""Each is `emit(builder, *operands)`, under NumPy's name for the operation where it has one."""
