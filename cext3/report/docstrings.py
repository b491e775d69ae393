"""The docstrings that define a study's names, read from source files that are never run."""

import ast
import inspect
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import pairwise
from pathlib import Path

from cext3.errors import InputError
from cext3.study.fingerprint import Roots, find_code, roots_in
from cext3.study.manifest import Manifest

Docstrings = dict[str, str]
"""A class's or a function's own under the empty name, and those of its fields and methods."""

_PLUG_IN = re.compile(r"\w[\w.]*:[\w.]+")
# Our own cite equations, sections and symbols that the page does not show.
_CITATION = re.compile(r" \((?:[^()]*Eq\. \d+|\d\.\d|[a-zA-Z](?:_\w+)?|xi|rho|lambda)\)|, Eq\. \d+")


def _summary(docstring: str | None) -> str:
    """Return the first paragraph, on one line."""
    return " ".join(inspect.cleandoc(docstring or "").partition("\n\n")[0].split())


def _members(body: list[ast.stmt]) -> Iterator[tuple[str, str]]:
    for statement, following in pairwise([*body, None]):
        match statement, following:
            case ast.AnnAssign(ast.Name(field)), ast.Expr(ast.Constant(str(text))):
                yield field, _summary(text)
            case ast.FunctionDef(method) as function, _:
                yield method, _summary(ast.get_docstring(function))


@cache
def _definitions(source: bytes) -> dict[str, Docstrings]:
    return {
        node.name: {"": _summary(ast.get_docstring(node)), **dict(_members(node.body))}
        for node in reversed(list(ast.walk(ast.parse(source))))
        if isinstance(node, ast.ClassDef | ast.FunctionDef)
    }


def of_class(built_in: type) -> Docstrings:
    found: Docstrings = {}
    for ancestor in reversed(built_in.__mro__):
        if ancestor.__module__.startswith("cext3."):
            found |= _definitions(Path(inspect.getfile(ancestor)).read_bytes())[ancestor.__name__]
    return {name: _CITATION.sub("", text) for name, text in found.items()}


def _of_plug_in(target: str) -> Docstrings | None:
    """Look in the module that is named, and then in those of the user's that it imports."""
    module, _, attribute = target.partition(":")
    holder, _, member = attribute.partition(".")
    for roots in (Roots(frozenset(), alone=frozenset([module])), Roots(frozenset([module]))):
        with suppress(InputError):  # a report is rebuilt whatever the code has become
            for _, source in find_code(roots).files.values():
                if found := _definitions(source).get(holder):
                    return {"": found.get(member, "")} if member else found
    return None


def _plug_ins(manifest: Manifest) -> list[str]:
    texts = roots_in(manifest.configs).names | {own.builder for own in manifest.own_exhibits}
    return sorted(filter(_PLUG_IN.fullmatch, texts))


def of_plug_ins(manifest: Manifest) -> dict[str, Docstrings]:
    """Return those of every `module:name` in a study whose source can be found."""
    found = {target: _of_plug_in(target) for target in _plug_ins(manifest)}
    return {target: docstrings for target, docstrings in found.items() if docstrings}


def stored_file(manifest: Manifest) -> str:
    return f"{manifest.results}/plug_ins.json"


def with_stored(manifest: Manifest, root: Path) -> dict[str, Docstrings]:
    """An archive lacks the user's code, but holds what its docstrings said."""
    path = root / stored_file(manifest)
    stored = json.loads(path.read_bytes()) if path.exists() else {}
    found = stored | of_plug_ins(manifest)
    return {target: found[target] for target in _plug_ins(manifest) if target in found}
