"""The reference to every setting of a game, a part, a method and an experiment."""

import inspect
import json
import pkgutil
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from cext3.control.interface import Observation
from cext3.control.learned import NetworkMethod
from cext3.control.method import Method
from cext3.control.methods import METHODS
from cext3.game.config import CATALOGUES, GameConfig
from cext3.game.measures import MEASURES, Measure
from cext3.game.payout import PAYOUTS
from cext3.promotion.experiments import EXPERIMENTS
from cext3.promotion.experiments.trials import Experiment
from cext3.settings import Settings
from docgen.markdown import code, table

Schema = Mapping[str, Any]

_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
_TYPES = {"array": "list", "object": "mapping", "string": "text", "null": "`null`"}


@cache
def _properties(kind: type[Settings]) -> Mapping[str, Schema]:
    return dict(kind.model_json_schema()["properties"])


def _values(schema: Schema) -> str:
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return ", ".join(dict.fromkeys(map(_values, options)))
    if "enum" in schema:
        return ", ".join(map(code, schema["enum"]))
    if schema.get("pattern") == ":":
        return "`module:Class`"
    kind = schema.get("type", "object")
    bounds = " and ".join(
        f"{sign} {schema[key]:,.15g}" for key, sign in _BOUNDS.items() if key in schema
    )
    return f"{_TYPES.get(kind, kind)} {bounds}".strip()


def _default(kind: type[Settings], name: str) -> str:
    if kind.model_fields[name].is_required():
        return "required"
    default = _properties(kind)[name].get("default", {})
    return "" if isinstance(default, dict) else code(json.dumps(default).replace('"', ""))


def fields(kind: type[Settings], base: type[Settings] = Settings) -> str:
    """Return a table of the settings that `kind` adds to `base`, or gives another default."""
    rows = [
        [code(name), _default(kind, name), _values(schema), schema.get("description", "")]
        for name, schema in _properties(kind).items()
        if name not in base.model_fields
        or schema.get("default") != _properties(base)[name].get("default")
    ]
    return table(["Setting", "Default", "Values", "Meaning"], rows) if rows else ""


def _entry(heading: str, kind: type[Settings], base: type[Settings] = Settings) -> Iterator[str]:
    yield from (f"### {heading}", inspect.cleandoc(kind.__doc__ or ""), fields(kind, base))


def _sections() -> Iterator[str]:
    yield from ("## The game", fields(GameConfig), "## Parts")
    for setting, catalogue in (CATALOGUES | {"payout": PAYOUTS}).items():
        for name, part in catalogue.built_in.items():
            if part.model_fields and setting != "user_space":  # which repeats content_space
                yield from _entry(code(f"{setting}: {name}"), part)

    yield from ("## Measures", "### Every measure", fields(Measure))
    for name, measure in MEASURES.built_in.items():
        yield from _entry(code(name), measure, Measure)

    yield from ("## Methods", "### Every method", fields(Method))
    yield from ("### Every learner", fields(NetworkMethod, Method))
    yield from _entry("`observation`", Observation)
    for name, path in METHODS.items():
        method = pkgutil.resolve_name(path)
        base = NetworkMethod if issubclass(method, NetworkMethod) else Method
        if fields(method, base):
            yield from _entry(code(name), method, base)

    yield from ("## Promotion experiments", "### Every experiment", fields(Experiment))
    for name, path in EXPERIMENTS.items():
        yield from _entry(code(name), pkgutil.resolve_name(path), Experiment)


def reference() -> str:
    return "\n\n".join(section.strip() for section in _sections() if section)
