"""The Python reference. It reads source, where types are short and attributes have docstrings."""

import ast
import inspect
import pkgutil
import textwrap
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import cext3
import cext3.promotion
from cext3.settings import Settings
from docgen.markdown import code
from docgen.settings import fields

UNEXPORTED = [
    "cext3.advice.answer:Answer",
    "cext3.game.epoch:Epoch",
    "cext3.game.creators.turn:Turn",
    "cext3.game.payout:Statement",
    "cext3.game.parts:Part",
    "cext3.game.matching.rule:Matching",
    "cext3.control.method:Training",
    "cext3.control.learned:NetworkMethod",
    "cext3.control.methods.groupwise:Groupwise",
    "cext3.control.learners.sac:train",
    "cext3.control.learners.sac_settings:SACSettings",
    "cext3.report.results:Results",
    "cext3.report.results:GridResults",
    "cext3.promotion.bidding.hindsight:HindsightOptimum",
    "cext3.promotion.information.selection:Selection",
    "cext3.promotion.lift.analysis:Lift",
    "cext3.promotion.training:Quality",
    "cext3.settings:Settings",
    "cext3.settings:DataFile",
    "cext3.errors:InputError",
]
"""What the manual has users import from a module, or hands to their code."""

INTERNAL = {
    "AdaptivePacer": "__init__ bid after_auction state",
    "Answer": "sections",
    "ContentSpace": "length_bounds",
    "Epoch": "market incentives",
    "GameConfig": "relevance_is_unlimited why_no_placement_is_best parts",
    "GridResults": "__init__ on_files cells first_cell sampling_note",
    "Groupwise": "observes uses_module fit",
    "LearnedMethod": "observes changes controller",
    "Measure": "description",
    "NetworkMethod": "uses_module spaces load_policy",
    "PayRule": "name formula",
    "Payoff": "rule",
    "Results": "__init__ library_versions",
    "Simulator": "pack_users market turn",
    "Turn": "incentives market noise among taken_by draw_errors",
}
"""Members that only cext3 itself uses. What the reference shows, later releases must keep."""

_IN_SETTINGS_PAGE = {
    "Costs": "costs-power_law",
    "Entry": "creator_entry-when_profitable",
    "GameConfig": "the-game",
    "Groupwise": "groupwise",
    "LearnedMethod": "every-learner",
    "Method": "every-method",
    "NetworkMethod": "every-learner",
    "Measure": "every-measure",
    "SACSettings": "sac",
    "Slate": "choice-slate",
}


def _signature(name: str, function: ast.FunctionDef) -> str:
    arguments = function.args
    arguments.args = [each for each in arguments.args if each.arg not in ("self", "cls")]
    for each in (*arguments.args, *arguments.kwonlyargs):
        if isinstance(each.annotation, ast.Constant):
            each.annotation = ast.Name(str(each.annotation.value))
    returns = ast.unparse(function.returns).strip("'") if function.returns else "None"
    return f"{name}({ast.unparse(arguments)})" + ("" if returns == "None" else f" -> {returns}")


def _attributes(body: list[ast.stmt]) -> Iterator[tuple[str, str, str]]:
    """Yield the name, declaration and docstring of each annotated or documented assignment."""
    for node, after in pairwise([*body, ast.Pass()]):
        text = after.value if isinstance(after, ast.Expr) else None
        doc = inspect.cleandoc(str(text.value)) if isinstance(text, ast.Constant) else ""
        if isinstance(node, ast.AnnAssign):
            name = ast.unparse(node.target).removeprefix("self.")
            kind = ast.unparse(node.annotation).strip("'")
            is_plain = node.simple and not isinstance(node.value, ast.Call)
            default = f" = {ast.unparse(node.value)}" if node.value and is_plain else ""
            if doc or node.simple:
                yield name, f"{name}: {kind}{default}", doc
        elif isinstance(node, ast.Assign) and doc:
            name = ast.unparse(node.targets[0]).removeprefix("self.")
            yield name, name, doc


def _members(kind: type) -> Iterator[tuple[str, str, str]]:
    """Yield the same for a class's attributes and methods, and those of its private bases."""
    for base in reversed(kind.__mro__):
        if base is not kind and not base.__name__.startswith("_"):
            continue
        definition = ast.parse(inspect.getsource(base)).body[0]
        assert isinstance(definition, ast.ClassDef)
        yield from _attributes(definition.body)
        for node in definition.body:
            if not isinstance(node, ast.FunctionDef):
                continue
            member = getattr(kind, node.name, None)
            doc = ast.get_docstring(node) or ""
            if node.name == "__init__":
                yield node.name, _signature(kind.__name__, node), doc
                yield from _attributes(node.body)
            elif inspect.ismethod(member):  # of the class, not of an instance
                yield node.name, _signature(f"{kind.__name__}.{node.name}", node), doc
            elif callable(member):
                yield node.name, _signature(node.name, node), inspect.getdoc(member) or ""
            elif node.returns and len(node.args.args) == 1:
                yield node.name, f"{node.name}: {ast.unparse(node.returns)}", doc


def _class(kind: type) -> Iterator[str]:
    name, hidden = kind.__name__, set(INTERNAL.get(kind.__name__, "").split())
    bases = [base.__name__ for base in kind.__bases__ if base.__module__.startswith("cext3")]
    if listed := [base for base in bases if base in _names()]:
        yield f"Extends {', '.join(f'[`{base}`](#{base.lower()})' for base in listed)}."
    yield inspect.cleandoc(kind.__doc__ or "")
    if issubclass(kind, Settings):
        hidden |= set(kind.model_fields)
        anchor = _IN_SETTINGS_PAGE.get(name)
        yield f"See [its settings](settings.md#{anchor})." if anchor else fields(kind)
    entries = {
        member: f"- {code(declaration)}"
        + (f": {textwrap.indent(doc, '  ').lstrip()}" if doc else "")
        for member, declaration, doc in _members(kind)
        if member not in hidden and (member[0] != "_" or member in ("__init__", "__call__"))
    }
    yield "\n".join(entries.values())


def _variable(name: str, home: str) -> str:
    """Return the docstring that follows a constant or a type alias in its module."""
    body = ast.parse(inspect.getsource(pkgutil.resolve_name(home))).body
    return next((doc for found, _, doc in _attributes(body) if found == name), "")


def _entry(home: str, name: str) -> str:
    thing = pkgutil.resolve_name(f"{home}:{name}")
    parts = [f"### `{name}`"]
    if f"{home}:{name}" in UNEXPORTED:
        parts.append(code(f"from {home} import {name}"))
    if inspect.isclass(thing):
        parts += _class(thing)
    elif inspect.isfunction(thing):
        function = ast.parse(inspect.getsource(thing)).body[0]
        assert isinstance(function, ast.FunctionDef)
        parts += [code(_signature(name, function)), inspect.getdoc(thing) or ""]
    else:
        parts.append(_variable(name, _homes().get(name, home)))
    return "\n\n".join(part.strip() for part in parts if part)


def _homes() -> dict[str, str]:
    """Return the module that defines each exported name, as the packages tell type checkers."""
    return {
        alias.name: node.module or ""
        for package in (cext3, cext3.promotion)
        for node in ast.walk(ast.parse(inspect.getsource(package)))
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }


def sections() -> dict[str, list[tuple[str, str]]]:
    """Return the (module, name) of each entry, by heading."""
    exported = {
        code(package.__name__): [(package.__name__, name) for name in sorted(package.__all__)]
        for package in (cext3, cext3.promotion)
    }
    others = [(home, name) for home, name in (path.split(":") for path in UNEXPORTED)]
    return exported | {"Other modules": sorted(others, key=lambda entry: entry[1])}


def _names() -> set[str]:
    return {name for entries in sections().values() for _, name in entries}


def reference() -> str:
    parts: list[str] = []
    seen: Counter[str] = Counter()
    for heading, entries in sections().items():
        links = []
        for _, name in entries:
            anchor = name.lower()  # so `Lift` is numbered, after `lift`
            links.append(f"[`{name}`](#{anchor}{f'-{seen[anchor]}' if seen[anchor] else ''})")
            seen[anchor] += 1
        parts += [f"## {heading}", ", ".join(links), *(_entry(*entry) for entry in entries)]
    return "\n\n".join(parts)
