"""What one Python file refers to, and a hash of it less the prose that cannot change a result."""

import ast
import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple, TypeGuard

_DOCSTRINGS, _MESSAGES = "__doc__", "messages"
_ERRORS = ("Error", "Exception")
"""How the names of exceptions end, if what they carry is taken for a message."""
_OWN_DOCSTRING = "docstring of "
_LABELS = ("observes", "changes")
_FIELD_LABELS = ("description", "title")
_READS_MESSAGES = {"exc_info", "exception", "format_exc", "raises", "__exit__"}
_HOLDS_STATEMENTS = (ast.Module, ast.stmt, ast.ExceptHandler, ast.match_case)
_FORMATTING = {"format", "join", "len", "list", "max", "min", "repr", "sorted", "str", "tolist"}


class Source(NamedTuple):
    imports: tuple[tuple[str, str | None], ...]
    """(module, name): relative modules keep their dots, and `import module` has no name."""
    attributes: frozenset[str]
    strings: frozenset[str]
    """Those outside prose."""
    registry: tuple[tuple[str, str], ...]
    """Entries of dictionaries from one string to another."""
    defines_code: bool
    """Whether it has a class or function, other than one that imports on first use."""
    reads: frozenset[str]
    """The kinds of prose that this code looks at, and that may therefore change its results."""
    classes: tuple[tuple[str, str], ...]
    """(class, one of its bases)."""
    digest: str
    """Of the code without any of its prose."""


def _is_string(node: ast.AST | None) -> TypeGuard[ast.Constant]:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _name(node: ast.AST) -> str:
    return str(getattr(node, "id", None) or getattr(node, "attr", ""))


def _message_of(node: ast.AST) -> list[ast.expr]:
    """Return the expressions that a node words an error or a warning with."""
    if isinstance(node, ast.Assert):
        return [node.msg] if node.msg else []
    if isinstance(node, ast.Call):
        if _name(node.func).endswith(_ERRORS):
            return node.args
        if _name(node.func) == "warn":
            return node.args[:1]
    return []


def _effects(parts: Iterable[ast.AST]) -> Iterator[ast.expr]:
    """Yield what a message does beyond putting text together, such as drawing a random number."""
    for part in parts:
        is_call = isinstance(part, ast.Call) and _name(part.func) not in _FORMATTING
        if isinstance(part, ast.expr) and (is_call or isinstance(part, ast.NamedExpr | ast.Yield)):
            yield part
        else:
            yield from _effects(ast.iter_child_nodes(part))


def _drop_message_variables(function: ast.FunctionDef) -> None:
    """Empty the local variables that nothing but messages use."""
    nodes = list(ast.walk(function))
    messages = [part for node in nodes for part in _message_of(node)]
    if not messages or any(isinstance(node, ast.Global | ast.Nonlocal) for node in nodes):
        return
    wording = {inner for part in messages for inner in ast.walk(part)}
    wording -= {inner for effect in _effects(messages) for inner in ast.walk(effect)}
    loads = [node for node in nodes if _is_load(node)]
    used = {load.id for load in loads if load not in wording}
    if used & {"locals", "vars", "eval"} or any(isinstance(n, ast.ClassDef) for n in nodes):
        return
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(name)], value) if name not in used and _is_wording(value):
                node.value = ast.List(list(_effects([value])))


def _is_wording(node: ast.expr) -> bool:
    if isinstance(node, ast.IfExp):
        return _is_wording(node.body) or _is_wording(node.orelse)
    return _is_string(node) or isinstance(node, ast.JoinedStr)


def _without_prose(source: bytes, kept: frozenset[str]) -> ast.Module:
    tree = ast.parse(source)
    nodes = list(ast.walk(tree))
    worded = [
        node for node in nodes if isinstance(node, ast.Call | ast.Assert) and _message_of(node)
    ]
    if _MESSAGES not in kept:
        for function in (node for node in nodes if isinstance(node, ast.FunctionDef)):
            if any(function.lineno <= node.lineno <= (function.end_lineno or 0) for node in worded):
                _drop_message_variables(function)
        for error in worded:
            effects = list(_effects(message := _message_of(error)))
            if isinstance(error, ast.Assert):
                error.msg = ast.List(effects)
            else:
                error.args[: len(message)] = effects
    for node in nodes:
        if isinstance(node, ast.Call) and _name(node.func) == "Field":
            node.keywords = [
                k for k in node.keywords if k.arg not in _FIELD_LABELS or k.arg in kept
            ]
        elif isinstance(node, ast.ClassDef) and set(map(_label, node.body)) & set(_LABELS):
            dropped = set(_LABELS) - kept - {n.id for n in ast.walk(node) if _is_load(n)}
            node.body = [line for line in node.body if _label(line) not in dropped]
        if isinstance(node, ast.ClassDef) and _OWN_DOCSTRING + node.name in kept:
            node.body.append(ast.Expr(ast.List([ast.Constant(ast.get_docstring(node, False))])))
        if isinstance(node, _HOLDS_STATEMENTS) and _DOCSTRINGS not in kept:
            for field in ("body", "orelse", "finalbody"):
                if block := getattr(node, field, None):
                    block[:] = [line for line in block if not _is_inert(line)]
    return tree


def _is_load(node: ast.AST) -> TypeGuard[ast.Name]:
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)


def _label(line: ast.stmt) -> str | None:
    """Return the name that a statement gives a piece of text."""
    match line:
        case ast.AnnAssign(ast.Name(name), _, value) | ast.Assign([ast.Name(name)], value):
            return name if _is_string(value) else None
    return None


def _is_inert(line: ast.stmt) -> bool:
    """Say whether a statement is a docstring, or the `pass` that stands where one is left out."""
    is_text = isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)
    return is_text or isinstance(line, ast.Pass)


def _may_use_a_message(node: ast.AST) -> bool:
    """Say whether code goes on with an error that it caught, or can catch one by another name."""
    if isinstance(node, ast.ClassDef) and node.name.endswith(_ERRORS):
        return not all(_name(base).endswith(_ERRORS) for base in node.bases)
    if isinstance(node, ast.Call) and _name(node.func) == "catch_warnings":
        return any(keyword.arg in ("record", None) for keyword in node.keywords)
    if not isinstance(handler := node, ast.ExceptHandler):
        return False
    if (
        isinstance(handler.type, ast.Name)
        and re.fullmatch("[A-Z][a-z]+", handler.type.id)
        and not handler.type.id.endswith(_ERRORS)
    ):
        return False  # its arguments are hashed anyway
    inside = list(ast.walk(handler))
    leaves = any(isinstance(node, ast.Return | ast.Continue | ast.Break) for node in inside)
    uses = any(isinstance(node, ast.Name) and node.id == handler.name for node in inside)
    return uses and (leaves or not isinstance(handler.body[-1], ast.Raise))


def _is_own_docstring(node: ast.AST) -> bool:
    is_docstring = isinstance(node, ast.Attribute) and node.attr == "__doc__"
    return is_docstring and ast.unparse(node).split(".__")[0] in ("self", "cls", "type(self)")


def _prose_read(nodes: list[ast.AST]) -> frozenset[str]:
    names, own, passed_over = set(), set(), set[ast.AST]()
    for node in nodes:  # each comes before those inside it
        match node:
            case ast.FunctionDef("__get_pydantic_json_schema__"):
                passed_over |= set(ast.walk(node))
            case ast.Call(ast.Attribute(_, "description" | "title") as called):
                passed_over.add(called)
            case ast.Attribute(_, name) if node not in passed_over:
                names.add(name)
            case ast.ClassDef(name, body=body):
                for method in (line for line in body if isinstance(line, ast.FunctionDef)):
                    if found := set(filter(_is_own_docstring, ast.walk(method))):
                        own.add(_OWN_DOCSTRING + name)
                        passed_over |= found
        if isinstance(node, ast.Call) and _name(node.func) in ("getattr", "attrgetter"):
            names |= {str(part.value) for part in node.args if _is_string(part)}
    kinds = names & {_DOCSTRINGS, *_LABELS, *_FIELD_LABELS}
    names |= {node.id for node in nodes if isinstance(node, ast.Name)}
    names |= {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.alias)}
    # The docstring under a field is its description.
    if names & {_DOCSTRINGS, "getdoc"} or "description" in kinds:
        kinds.add(_DOCSTRINGS)
    if names & {"model_json_schema", "getsource"}:
        kinds |= {_DOCSTRINGS, *_FIELD_LABELS}
    if names & _READS_MESSAGES or any(map(_may_use_a_message, nodes)):
        kinds.add(_MESSAGES)
    return frozenset(kinds | own)


class _SpellOutFStrings(ast.NodeTransformer):
    """Writes an f-string as its parts, since Python versions quote them differently."""

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        parts = [self.visit(part) for part in node.values if getattr(part, "value", None) != ""]
        return ast.Call(ast.Name("<f-string>"), parts, [])

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.expr:
        parts = (node.value, ast.Constant(node.conversion), node.format_spec or ast.Constant(None))
        return ast.Tuple([self.visit(part) for part in parts])


def _hash(tree: ast.Module) -> str:
    # ast.dump would differ between Python versions.
    return hashlib.sha256(ast.unparse(_SpellOutFStrings().visit(tree)).encode()).hexdigest()


@cache
def analyse(source: bytes) -> Source:
    tree = _without_prose(source, frozenset())
    nodes = [node for node in ast.walk(tree) if not isinstance(node, ast.expr_context)]
    imports: list[tuple[str, str | None]] = []
    registry = []
    for node in nodes:
        if isinstance(node, ast.Import):
            imports += [(alias.name, None) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            imports += [(module, alias.name) for alias in node.names]
        elif isinstance(node, ast.Call) and _name(node.func) in ("import_module", "__import__"):
            imports += [(str(part.value), None) for part in node.args[:1] if _is_string(part)]
        elif isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            registry += [
                (str(k.value), str(v.value)) for k, v in pairs if _is_string(k) and _is_string(v)
            ]
    defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    return Source(
        tuple(imports),
        frozenset(node.attr for node in nodes if isinstance(node, ast.Attribute)),
        frozenset(str(node.value) for node in nodes if _is_string(node)),
        tuple(registry),
        bool(defined - {"__getattr__", "__dir__"}),
        _prose_read(nodes),
        tuple((n.name, _name(b)) for n in nodes if isinstance(n, ast.ClassDef) for b in n.bases),
        _hash(tree),  # last, since it rewrites the tree
    )


def prose_in_use(sources: Iterable[Source]) -> frozenset[str]:
    """Return the kinds of prose that count. A class that reads its docstring reads its heirs'."""
    sources = list(sources)
    kept = {kind for source in sources for kind in source.reads}
    heirs = [(_OWN_DOCSTRING + n, _OWN_DOCSTRING + b) for s in sources for n, b in s.classes]
    while more := {heir for heir, base in heirs if base in kept} - kept:
        kept |= more
    return frozenset(kept)


def holds_prose(source: bytes, kinds: frozenset[str]) -> bool:
    """Say whether a file may hold any of these kinds of prose."""
    return any(kind in (_DOCSTRINGS, _MESSAGES) or _sets(source, kind) for kind in kinds)


@cache
def digest(source: bytes, kept: frozenset[str]) -> str:
    """Hash the code, and of its prose only the kinds in `kept`."""
    return _hash(_without_prose(source, kept))


def _sets(source: bytes, kind: str) -> bool:
    """Say whether a file may hold a label, or a class, of this name."""
    name = kind.removeprefix(_OWN_DOCSTRING)
    return (f"class {name}" if name != kind else name).encode() in source
