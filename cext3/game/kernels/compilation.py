"""Compile kernels for the rules they are given, with a disk cache that cannot go stale."""

import contextlib
import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba import types
from numba.extending import intrinsic

from cext3.game.kernels.formula import Program
from cext3.game.kernels.instructions import CPU_FEATURES
from cext3.game.kernels.lanes import inlined

Function = Callable[..., Any]

_OURS = ("cext3.game.kernels.", "cext3.game.matching.", "cext3.game.pointwise.")
_FILES = [
    path
    for pattern in ("kernels/*.py", "matching/*.py", "pointwise.py")
    for path in sorted(Path(__file__).parents[1].glob(pattern))
]
# Read on import, so that it describes the code in memory even if a file is edited later.
_SOURCES = hashlib.sha256(b"".join(path.read_bytes() for path in _FILES))


def _identity(part: Function | Program) -> str | None:
    """Return text that, with `_SOURCES`, determines what a part does, if there is any."""
    if isinstance(part, Program):
        return part.text
    name = f"{part.__module__}.{part.__qualname__}"
    return name if name.startswith(_OURS) else None


_make_callable = cache(inlined)


def _dispatcher(function: Function, parts: tuple[Function | Program, ...], **options: bool) -> Any:
    """Numba's cache misses edits to functions in other files, and processes that save different
    versions of one function can swap them. Naming each kernel after all that determines it avoids
    both. A user's matching rule, whose code we cannot see, is compiled afresh in every process.
    """
    if parts:
        kernel = function(*(p if isinstance(p, Program) else _make_callable(p) for p in parts))
    else:
        kernel = FunctionType(function.__code__, function.__globals__)  # a copy, to be renamed
    identities = [_identity(part) for part in (function, *parts)]
    digest = _SOURCES.copy()
    digest.update(repr((identities, options, CPU_FEATURES, numba.config.CPU_NAME)).encode())
    kernel.__qualname__ = f"{kernel.__name__}_{digest.hexdigest()[:16]}"
    # Kernels allocate nothing, so they can go without reference counting.
    dispatcher = numba.njit(
        kernel, nogil=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True, **options
    )
    if None not in identities:
        with contextlib.suppress(RuntimeError):  # raised where no folder is writable
            dispatcher.enable_caching()
    return dispatcher


@cache
def compiled(function: Function, *parts: Function | Program) -> Function:
    """Return `function` compiled, or with `parts` the kernel that it builds from them.

    Parts are inlined. The kernel releases the GIL.
    """
    return _dispatcher(function, parts)


@cache
def unchecked(function: Function, *parts: Function | Program) -> Function:
    """As `compiled`, for a caller that always passes arguments of the same types and layouts.

    Numba takes longer to check a few named tuples than a small game takes to play.
    """
    dispatcher: Any = compiled(function, *parts)
    entry: Function | None = None

    def kernel(*arguments: Any) -> None:
        nonlocal entry
        if entry is None:
            entry = dispatcher.compile(tuple(map(numba.typeof, arguments)))
        entry(*arguments)

    return kernel


class Routine:
    """A kind of kernel that other kernels call by its address.

    Its callers are thus compiled once for all games, and a new rule costs only its own small loop.
    """

    def __init__(self, signature: Any, *, for_python_too: bool = False) -> None:
        returns, takes = signature.return_type, signature.args

        @intrinsic
        def call(_typing: Any, address: Any, arguments: Any) -> Any:
            def generate(context: Any, builder: Any, _signature: Any, given: Any) -> Any:
                kind = context.call_conv.get_function_type(returns, takes).as_pointer()
                values = [builder.extract_value(given[1], k) for k in range(len(takes))]
                callee = builder.inttoptr(given[0], kind)
                status, result = context.call_conv.call_function(
                    builder, callee, returns, takes, values
                )
                with builder.if_then(status.is_error, likely=False):
                    context.call_conv.return_status_propagate(builder, status)
                return result

            return returns(types.intp, types.Tuple(takes)), generate

        @cache
        def address(function: Function, *parts: Function | Program) -> int:
            dispatcher: Any
            if for_python_too:
                dispatcher = compiled(function, *parts)
            else:
                dispatcher = _dispatcher(function, parts, no_cpython_wrapper=True)
                self._kept.append(dispatcher)
            dispatcher.compile(takes)
            result = dispatcher.overloads[takes]
            return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))

        self._kept: list[Any] = []
        self.call = call
        """In a kernel, `call(address, (arguments...))`."""
        self.address = address
        """Takes what `compiled` does. An address holds in this process only."""


def floats(axes: int) -> Any:
    """Return Numba's type of a contiguous float32 array."""
    return types.Array(types.float32, axes, "C")


def doubles(axes: int) -> Any:
    return types.Array(types.float64, axes, "C")
