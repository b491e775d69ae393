"""What each name in a study means, from its own description and from the settings that it has."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from markupsafe import Markup

from cext3.control.method import Method
from cext3.control.methods import METHODS
from cext3.game.config import CATALOGUES, GameConfig
from cext3.game.environments import DESCRIPTIONS, ENVIRONMENTS
from cext3.game.payout import PAYOUTS
from cext3.loading import load_object
from cext3.report.docstrings import Docstrings, of_class
from cext3.report.prose import counted, listed, name, paragraph, sentence
from cext3.report.results import GridResults
from cext3.study.manifest import Entry

Values = Mapping[str, Any]

_PARTS = CATALOGUES | {"payout": PAYOUTS}
_SET_BY_A_FILE = ("group_sizes", "dim", "centres", "cluster_std")
_LONGEST_VALUE = 60


class Term(NamedTuple):
    kind: str
    """The heading under which it is listed."""
    label: str
    definition: str


@cache
def _named_games() -> dict[str, Values]:
    return {label: game.model_dump(mode="json") for label, game in ENVIRONMENTS.items()}


@cache
def _built_in(base: str) -> tuple[Docstrings, Values]:
    method = load_object("method", base, METHODS)
    return of_class(method), method().model_dump(mode="json")


def _differences(values: Values, usual: Values) -> dict[str, Any]:
    """Return the settings that differ, with dotted names for those inside a plain group."""
    found: dict[str, Any] = {}
    for key, value in values.items():
        other = usual.get(key)
        if isinstance(value, dict) and isinstance(other, dict) and "base" not in value:
            found |= {f"{key}.{inner}": v for inner, v in _differences(value, other).items()}
        elif value != other:
            found[key] = value
    return found


def _value_text(key: str, value: Any) -> str:
    if key == "group_sizes":
        return f"{counted(sum(value), 'user')} in {counted(len(value), 'group')}"
    if isinstance(value, dict):
        part = _PARTS[key].built_in.get(value["base"]) if key in _PARTS else None
        fields = part.model_fields if part else {}
        defaults: Values = {
            k: [] if field.default == () else field.default for k, field in fields.items()
        }
        changed = (item for item in _differences(value, defaults).items() if item[0] != "base")
        settings = ", ".join(f"{inner} = {_value_text(inner, v)}" for inner, v in changed)
        return " ".join(filter(None, [value.get("base"), settings and f"({settings})"]))
    if isinstance(value, list) and value:
        text = ", ".join(_value_text(key, item) for item in value)
        return text if len(text) <= _LONGEST_VALUE else "as listed under Settings"
    if value is None or value == []:
        return "none"
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _as_sentence(docstring: str) -> Markup:
    """Set a docstring's `names` as names."""
    pieces = (docstring if docstring[-1:] in ".!?" else f"{docstring}.").split("`")
    return Markup().join(name(piece) if k % 2 else piece for k, piece in enumerate(pieces))


class Glossary:
    """Defines names in the order in which a page meets them, so that one can build on another."""

    def __init__(self, plug_ins: Mapping[str, Docstrings]) -> None:
        self._plug_ins = plug_ins
        self._known: dict[str, dict[str, tuple[Values, list[Term]]]] = {}
        """By kind and label, the settings and the terms that explain them."""
        self._method_settings: dict[str, Term] = {}

    def knows(self, target: str) -> bool:
        return target in self._plug_ins

    def docstring(self, target: str) -> str:
        """Return the description of a user's `module:name`, if it has one."""
        return self._plug_ins.get(target, {}).get("", "")

    def plug_in(self, target: str) -> Markup:
        if docstring := self.docstring(target):
            return _as_sentence(docstring)
        return sentence("This study's own {}, which has no docstring.", name(target))

    def of_grid(self, found: GridResults) -> list[Term]:
        """Return a grid's environments, methods and measures, and the settings that these name."""
        configs, entries = found.results.manifest.configs, found.grid.entries
        terms = []
        for entry in {e.environment_family: e for e in entries}.values():
            terms += self._environment(entry, configs[entry.key]["environment"])
        for entry in {e.method_family: e for e in entries}.values():
            terms += self._method(entry, configs[entry.key]["method"])
        for key, variable in found.summary.data_vars.items():
            if (measure := str(key).removeprefix("measure_")) != key:
                terms.append(Term("Measures", measure, _as_sentence(variable.long_name)))
        return terms

    def _define(
        self,
        kind: str,
        label: str,
        values: Values,
        origins: Iterable[tuple[str, Values]],
        docstrings: Docstrings,
        swept: Iterable[str],
    ) -> list[Term]:
        """Describe some settings by how they differ from the nearest origin or earlier name."""
        known, swept = self._known.setdefault(kind, {}), list(swept)

        def changes(usual: Values) -> dict[str, Any]:
            return {
                key: value
                for key, value in _differences(values, usual).items()
                if not any(f"{each}.".startswith(f"{key}.") for each in swept)
            }

        explained = [term for key in swept for term in self._setting(key, None, docstrings)]
        if label in known and not changes(known[label][0]):
            return known[label][1] + explained
        known.pop(label, None)
        origin = min(origins, key=lambda origin: len(changes(origin[1])))
        # An earlier name serves only if this one keeps what is special about it.
        earlier = [
            (sentence("As {}", name(other)), usual)
            for other, (usual, _) in known.items()
            if usual.get("base") == values.get("base")
            and changes(usual).keys() <= changes(origin[1]).keys()
            and label not in ENVIRONMENTS
        ]
        origin = min([*earlier, origin], key=lambda origin: len(changes(origin[1])))
        text, changed = origin[0], changes(origin[1])
        settings = [sentence("{} = {}", name(k), _value_text(k, v)) for k, v in changed.items()]
        if origin in earlier:
            text = sentence("{}, with {}.", text, listed(settings)) if settings else text + "."
        elif settings:
            # A plug-in's defaults are unknown, since its code is not run.
            lead = (
                "Its settings"
                if kind == "Methods" and values["base"] not in METHODS
                else "Changed here"
            )
            text = sentence("{} {}: {}.", text, lead, listed(settings))
        terms = [Term(kind, label, text)]
        terms += [term for item in changed.items() for term in self._setting(*item, docstrings)]
        if not swept:
            known[label] = values, terms
        return terms + explained

    def _setting(self, key: str, value: Any, docstrings: Docstrings) -> Iterator[Term]:
        """Yield a setting's meaning, and that of any part of the game that its value names."""
        if docstring := docstrings.get(key):
            yield Term("Settings", key, _as_sentence(docstring))
        elif "." in key:
            yield from self._setting(key.partition(".")[0], None, docstrings)
        for part in (value if isinstance(value, list) else [value]) if key in _PARTS else ():
            base = part["base"] if isinstance(part, dict) else part
            if base in _PARTS[key].built_in:
                docstring = of_class(_PARTS[key].built_in[base])[""]
                yield Term("Settings", f"{key} = {base}", _as_sentence(docstring))
            elif base:
                yield Term("Settings", f"{key} = {base}", self.plug_in(base))

    def _environment(self, entry: Entry, config: Values) -> list[Term]:
        label, is_file = entry.environment_family, "data" in config
        ignored = ("measures", "data", *(_SET_BY_A_FILE if is_file else ()))
        values = {key: value for key, value in config.items() if key not in ignored}
        games = sorted(_named_games().items(), key=lambda game: game[0] != label)
        origins = [(DESCRIPTIONS[game], usual) for game, usual in games]
        if is_file:
            # Its users make it another environment than any before, whatever its settings.
            values["base"] = source = str(config["data"])
            text = "Users from the study's own data file, tested on a part that nothing trains on."
            origins = [(text, {**_named_games()["ideal"], "base": source})]
        docstrings, swept = of_class(GameConfig), entry.environment_point
        return self._define("Environments", label, values, origins, docstrings, swept)

    def _method(self, entry: Entry, config: Values) -> list[Term]:
        if entry.base in METHODS:
            docstrings, defaults = _built_in(entry.base)
            text = _as_sentence(docstrings[""])
        else:
            parent = entry.ancestors[-1] if entry.ancestors else "no_intervention"
            inherited, defaults = _built_in(parent if parent in METHODS else "no_intervention")
            docstrings = inherited | self._plug_ins.get(entry.base, {})
            derived = sentence("It derives from {}.", name(parent)) if entry.ancestors else ""
            text = paragraph([self.plug_in(entry.base), derived])
        docstrings = docstrings | _nested_docstrings(entry.base)
        origins = [(text, {**defaults, "base": entry.base})]
        label, swept = entry.method_family, entry.method_point
        method, *settings = self._define("Methods", label, config, origins, docstrings, swept)
        return [method, *(self._unambiguous(term, entry.base) for term in settings)]

    def _unambiguous(self, setting: Term, base: str) -> Term:
        """Two methods, or a method and the game, may mean different things by one word."""
        first = self._method_settings.setdefault(setting.label, setting)
        if first == setting and setting.label not in GameConfig.model_fields:
            return setting
        owner = "a method" if setting.label in Method.model_fields else base
        return setting._replace(label=f"{setting.label} of {owner}")


def _nested_docstrings(base: str) -> Docstrings:
    """Return those of a built-in method's groups of settings, such as `observation.history`."""
    fields = load_object("method", base, METHODS).model_fields if base in METHODS else {}
    return {
        f"{key}.{inner}": docstring
        for key, field in fields.items()
        if hasattr(field.default, "model_dump")
        for inner, docstring in of_class(type(field.default)).items()
    }
