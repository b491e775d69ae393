"""Turn a small NumPy function into a program for the kernels, by calling it on symbols.

The function runs as ordinary Python, so it may use helpers, closures, settings and globals. The
numbers that it meets become run-time constants: new values need no new kernel, and none is frozen.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from cext3.errors import InputError

ALLOWED = (
    "+ - * / **, comparisons, & | ~, abs, and NumPy's minimum, maximum, clip, where, sign, sqrt, "
    "square, power, exp, exp2, log, log2, log10, log1p and tanh"
)
_PRIMITIVES = {
    *("add", "subtract", "multiply", "divide", "negative", "absolute", "sqrt", "exp2", "log2"),
    *("less", "less_equal", "greater", "greater_equal", "equal", "not_equal"),
}


class Symbol(NDArrayOperatorsMixin):
    """A value that is not yet known: an operation, and the symbols or numbers that it takes."""

    __slots__ = ("operands", "operation")

    def __init__(self, operation: str, *operands: Any) -> None:
        self.operation, self.operands = operation, operands

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **_out: Any) -> Any:
        name = ufunc.__name__
        if method == "__call__" and name in _PRIMITIVES:
            return Symbol(name, *operands)
        if method == "__call__" and name in _DERIVED:
            return _DERIVED[name](*operands)
        raise TypeError(f"{name if method == '__call__' else method} is not available")

    def __array_function__(self, function: Any, _types: Any, operands: Any, keywords: Any) -> Any:
        if function is np.where:
            return Symbol("where", *operands)
        if function is np.clip:
            return _clip(*operands, **keywords)
        raise TypeError(f"{function.__name__} is not available")

    def __bool__(self) -> NoReturn:
        raise TypeError("it cannot branch on its inputs, as if, and, or, min and max do")


def _extremum(name: str) -> Callable[[Any, Any], Symbol]:
    # With the symbol second, its NaN comes through as it does in NumPy.
    return lambda a, b: Symbol(name, a, b) if isinstance(b, Symbol) else Symbol(name, b, a)


def _clip(x: Any, a_min: Any = None, a_max: Any = None) -> Any:
    x = x if a_min is None else np.maximum(x, a_min)
    return x if a_max is None else np.minimum(x, a_max)


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(exponent, Symbol):
        return np.where(exponent == 0, 1.0, np.exp2(exponent * np.log2(base)))
    if exponent < 0:
        return 1.0 / _power(base, -exponent)
    if exponent in (0, 1):
        return base if exponent else 1.0
    if exponent == 0.5:
        return np.sqrt(base)
    if exponent % 1:
        return np.exp2(exponent * np.log2(base))
    # Whole powers are products, which also hold for a negative base.
    half = _power(base, exponent // 2)
    return half * half * base if exponent % 2 else half * half


def _log1p(x: Any) -> Any:
    rounded = 1.0 + x
    return np.where(rounded == 1.0, x, np.log(rounded) * (x / (rounded - 1.0)))


_DERIVED: dict[str, Callable[..., Any]] = {
    "minimum": _extremum("minimum"),
    "maximum": _extremum("maximum"),
    "positive": lambda x: x,
    "square": lambda x: x * x,
    "power": _power,
    "sign": lambda x: (x > 0.0) - (x < 0.0),
    "exp": lambda x: np.exp2(x * np.log2(np.e)),
    "log": lambda x: np.log2(x) * np.log(2),
    "log10": lambda x: np.log2(x) * np.log10(2),
    "log1p": _log1p,
    "tanh": lambda x: 1.0 - 2.0 / (np.exp(2.0 * x) + 1.0),
    **dict.fromkeys(("logical_and", "bitwise_and"), lambda a, b: (a != 0.0) * (b != 0.0)),
    **dict.fromkeys(("logical_or", "bitwise_or"), lambda a, b: np.maximum(a != 0.0, b != 0.0)),
    **dict.fromkeys(("logical_not", "invert"), lambda x: x == 0.0),
}


def derivative(value: Any, by: Symbol) -> Any:
    """Return the derivative of a symbol by one of its inputs."""
    known: dict[int, Any] = {id(by): 1.0}

    def of(node: Any) -> Any:
        if not isinstance(node, Symbol):
            return None
        if id(node) not in known:
            known[id(node)] = _chain(node, [of(operand) for operand in node.operands])
        return known[id(node)]

    slope = of(value)
    return 0.0 if slope is None else slope


def _chain(node: Any, slopes: list[Any]) -> Any:
    """Return a node's derivative from those of its operands. None stands for zero."""
    if all(slope is None for slope in slopes):
        return None
    first, last = node.operands[0], node.operands[-1]
    filled = [0.0 if slope is None else slope for slope in slopes]
    partials: tuple[Any, ...]
    match node.operation:
        case "where":
            return Symbol("where", first, *filled[1:])
        case "minimum":
            return Symbol("where", first < last, *filled)
        case "maximum":
            return Symbol("where", first >= last, *filled)
        case "add":
            partials = 1.0, 1.0
        case "subtract":
            partials = 1.0, -1.0
        case "negative":
            partials = (-1.0,)
        case "multiply" if first is last:
            return first * (2.0 * slopes[0])
        case "multiply":
            partials = last, first
        case "divide":
            partials = 1.0 / last, -node / last
        case "absolute":
            partials = (np.sign(first),)
        case "sqrt":
            partials = (0.5 / np.maximum(node, 1e-12),)  # finite where content sits on a user
        case "exp2":
            partials = (node * np.log(2),)
        case "log2":
            partials = (np.log2(np.e) / first,)
        case _:  # comparisons
            return None
    terms = [a * b for a, b in zip(partials, slopes, strict=True) if b is not None]
    return sum(terms[1:], terms[0])


def split_factor(value: Any) -> tuple[Any, float]:
    """Return a symbol without any number that it is last multiplied by, and that number."""
    if isinstance(value, Symbol) and value.operation == "multiply":
        rest, factor = value.operands
        if not isinstance(factor, Symbol):
            return rest, float(factor)
    return value, 1.0


def weighted(value: Any, weight: Symbol, early: Symbol) -> Any:
    """Return weight * value. If the input `early` is a factor, it takes the weight in advance."""
    if isinstance(value, Symbol) and value.operation == "multiply":
        for one, other in (value.operands, value.operands[::-1]):
            if one is early:
                return (weight * early) * other
    return weight * value


def accumulate(total: Any, term: Any) -> Any:
    """Return total + term, in one instruction if the term is a product."""
    if isinstance(term, Symbol) and term.operation == "multiply":
        return Symbol("multiply_add", *term.operands, total)
    return total + term


@dataclass(frozen=True)
class Program:
    """A formula without its constants. Text, so that equal programs pickle and hash alike."""

    text: str

    def steps(self) -> list[list[Any]]:
        """Return [operation, *operands] in order. An operand is an earlier step's index."""
        return list(json.loads(self.text))

    @cache  # noqa: B019 (programs are few, and their kernels are kept too)
    def reads(self, *inputs: int) -> bool:
        """Say whether its result depends on any of these inputs."""
        return any(["input", index] in self.steps() for index in inputs)

    @cache  # noqa: B019
    def vanishes_with(self, *inputs: int) -> bool:
        """Say whether its form shows that it gives zero wherever these inputs all are zero."""
        zero: list[bool] = []
        for operation, *operands in self.steps():
            if operation in ("input", "literal", "constant"):
                zero.append(operands[0] in {"input": inputs, "literal": (0,)}.get(operation, ()))
                continue
            known = [zero[step] for step in operands]
            match operation:
                case "multiply":
                    zero.append(any(known))
                case "multiply_add":
                    zero.append(any(known[:2]) and known[2])
                case "divide" | "negative" | "absolute" | "sqrt":
                    zero.append(known[0])
                case "add" | "subtract" | "minimum" | "maximum" | "where":
                    zero.append(all(known[-2:]))
                case _:
                    zero.append(False)
        return zero[-1]


class Formula(NamedTuple):
    program: Program
    constants: NDArray[np.float32]


def trace(function: Callable[..., Any], inputs: int, name: str) -> Formula:
    """Return what `function` does to `inputs` arguments. `name` is for the error if it fails."""
    steps: list[str] = []
    constants: list[float] = []
    places: dict[int, int] = {}

    def record(node: Any) -> int:
        if not isinstance(node, Symbol):
            if (number := float(node)) in (0, 1):
                steps.append(f'["literal",{int(number)}]')
            else:
                steps.append(f'["constant",{len(constants)}]')
                constants.append(number)
            return len(steps) - 1
        if id(node) not in places:
            operands = node.operands if node.operation == "input" else map(record, node.operands)
            steps.append(f'["{node.operation}",{",".join(map(str, operands))}]')
            places[id(node)] = len(steps) - 1
        return places[id(node)]

    try:
        record(function(*(Symbol("input", index) for index in range(inputs))))
    except (TypeError, AttributeError) as error:
        reason = str(error).replace("Symbol", "an input")
        raise InputError(f"{name} cannot be compiled: {reason}. It may use {ALLOWED}") from error
    return Formula(Program(f"[{','.join(steps)}]"), np.array(constants, np.float32))
