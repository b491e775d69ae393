"""Find a class by the name that a study gives it."""

import difflib
import pkgutil
from collections.abc import Iterable, Mapping
from typing import TypeVar

from cext3.errors import InputError

Base = TypeVar("Base")


def unknown(kind: str, name: object, valid: Iterable[str]) -> InputError:
    """Return the error for a name that is not among the valid ones, with the nearest that is."""
    valid = list(valid)
    nearest = difflib.get_close_matches(str(name).lower(), valid, n=1, cutoff=0.5)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"use one of {', '.join(valid)}"
    return InputError(f"unknown {kind} {name!r}; {hint}")


def load_class(kind: str, name: str, known: Mapping[str, str], base: type[Base]) -> type[Base]:
    """Return the class for a name in `known`, or for `module:Class`."""
    if name not in known and ":" not in name:
        raise unknown(kind, name, known)
    try:
        found = pkgutil.resolve_name(known.get(name, name))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot load the {kind} {name!r}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"the {kind} {name!r} is not a subclass of {base.__name__}")
    return found
