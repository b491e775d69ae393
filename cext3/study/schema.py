"""The study file: what its keys mean, and how it is read."""

import contextlib
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import AfterValidator, BeforeValidator, Field

from cext3.errors import InputError
from cext3.game.config import MEASURES_BY_NAME
from cext3.settings import Settings
from cext3.study.validation import validated

PAPER_METHODS = ("no_intervention", "uir", "cmaes", "ppo", "sac", "td3")
PAPER_ENVIRONMENTS = ("ideal", "multi_cluster", "sparse")


def _safe(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]{0,63}", name) or name.endswith("."):
        raise ValueError(
            f"{name!r} is not safe in a path; use up to 64 letters, digits and _ . + -, "
            "starting with a letter or digit"
        )
    return name


def _readable(label: str) -> str:
    if not (0 < len(label) <= 80 and label.isprintable() and label == label.strip()):
        raise ValueError(f"{label!r} is no label; use up to 80 characters on one line")
    return label


def _not_reserved(name: str) -> str:
    if name.lower() in ("cells", "published"):
        raise ValueError(f"{name!r} is the name of another folder in results/")
    return name


def _distinct(seeds: tuple[int, ...]) -> tuple[int, ...]:
    if repeated := [seed for seed, count in Counter(seeds).items() if count > 1]:
        raise ValueError(f"seed {repeated[0]} is listed more than once")
    return seeds


def _as_mapping(entries: Any) -> Any:
    """Let a list of names, or a name without settings, stand for names with `{}`."""
    if isinstance(entries, list | tuple) and all(isinstance(name, str) for name in entries):
        return {name: {} for name in entries}
    if isinstance(entries, Mapping):
        return {name: {} if values is None else values for name, values in entries.items()}
    return entries


Name = Annotated[str, AfterValidator(_safe)]
Label = Annotated[str, AfterValidator(_readable)]
Builder = Annotated[str, Field(pattern=r"^[\w.]+:[\w.]+$")]
Seeds = Annotated[
    tuple[Annotated[int, Field(ge=0, lt=2**31)], ...],
    Field(min_length=1),
    AfterValidator(_distinct),
]
Episodes = Annotated[int, Field(ge=1, le=10_000)]
Entries = Annotated[dict[Label, dict[str, Any]], BeforeValidator(_as_mapping)]
NamedEntries = Annotated[dict[Name, dict[str, Any]], BeforeValidator(_as_mapping)]
SettingsGrid = dict[str, Annotated[list[Any], Field(min_length=1)]]


class Block(Settings):
    """Methods, each run in every environment. Names and bases refer first to the study's own."""

    methods: Entries = Field(min_length=1)
    """The methods."""
    environments: Entries | None = None
    """The environments; by default the study's."""


class TableSettings(Settings):
    """What a comparison or a sweep may set for itself. By default it follows the study."""

    description: str = Field(default="", max_length=2000)
    """What it asks, in plain text. Its section of the report opens with this."""
    seeds: Seeds | None = None
    """Seeds."""
    test_episodes: Episodes | None = None
    """Test populations for each seed."""
    reference: Label | None = None
    """The method to compare with, which is run in every environment."""


class Comparison(TableSettings):
    """A table of its own."""

    blocks: list[Block] = Field(min_length=1)
    """The methods and environments in it."""
    across_worlds: bool = False
    """Also report each method's worst and mean environment, and who bears its cost."""


class Sweep(TableSettings, Block):
    """Every combination of some values of settings."""

    method_grid: SettingsGrid = Field(default_factory=dict)
    """Values for settings of the methods. A dotted key reaches a nested setting."""
    environment_grid: SettingsGrid = Field(default_factory=dict)
    """Values for settings of the environments."""


class Study(Settings):
    """A cext3 study. What it omits takes the paper's default."""

    name: Annotated[Name, AfterValidator(_not_reserved)] = "paper"
    """Names the folders in results/ and figures/; by default the file's own name."""
    demo: bool = False
    """Marks every output as a demo, and withholds verdicts on trained methods."""
    seeds: Seeds = (0, 1, 2, 3, 4)
    """Each seed trains a method once and has its own populations."""
    test_episodes: Episodes = 20
    """Test populations for each seed."""
    validation_episodes: Episodes = 2
    """Populations on which checkpoints and variants are chosen."""
    reference: Label | None = None
    """The method that gains are measured against; by default `uir`, if the study has it."""
    environments: Entries = Field(default={name: {} for name in PAPER_ENVIRONMENTS})
    """Label -> `base`, `data` and any setting of the game."""
    methods: Entries = Field(default={name: {} for name in PAPER_METHODS})
    """Label -> `base`, `reference` and the method's settings. These make the main table."""
    mechanisms: Entries = Field(default_factory=dict)
    """More methods, run likewise, that appear in the mechanisms table but not in the main one."""
    measures: Annotated[dict[str, Any], MEASURES_BY_NAME] = Field(default_factory=dict)
    """Name -> `base` and the settings of a measure that every environment takes."""
    comparisons: dict[Name, Comparison] = Field(default_factory=dict)
    """Further tables."""
    sweep: dict[Name, Sweep] = Field(default_factory=dict)
    """Grids of settings, each with a table and a plot."""
    evaluate_on: Entries = Field(default_factory=dict)
    """Environments in which every trained policy is also tested, without retraining."""
    promotion: NamedEntries = Field(default_factory=dict)
    """Name -> `base` and the settings of a promotion experiment or campaign."""
    experiments: NamedEntries = Field(default_factory=dict)
    """Name -> `base` and the settings of any other experiment."""
    tables: dict[Name, Builder] = Field(default_factory=dict)
    """Name -> `module:function`, which makes a DataFrame from the study's results."""
    figures: dict[Name, Builder] = Field(default_factory=dict)
    """Name -> `module:function`, which makes a Matplotlib figure from them."""
    claims: bool | None = None
    """Judge the two papers' claims by this study; by default, if it has their illustrations."""
    illustrations: bool = False
    """Also draw the paper's explanatory figures (1, 3, 6, 7 and 12), from a small cell."""


class _Loader(yaml.SafeLoader):
    """PyYAML would let a repeated key silently replace the first."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
        for index, key in enumerate(keys):
            if key.value in (earlier.value for earlier in keys[:index]):
                problem = f"the key {key.value!r} appears twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def merged(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """Return `below` with the values of `above`, nested mappings being merged in turn."""
    result = dict(below)
    for key, value in above.items():
        both = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if both else value
    return result


def standalone_text(path: Path, study: Study) -> str:
    """Return a file that gives `study` under any file name and without overrides."""
    text = path.read_text(encoding="utf-8", errors="replace")
    with contextlib.suppress(yaml.YAMLError, InputError):
        if "name" in (values := yaml.safe_load(text) or {}) and validated(Study, values) == study:
            return text
    values = study.model_dump(mode="json", exclude_unset=True)
    return yaml.safe_dump(values, sort_keys=False, allow_unicode=True)


def read_study(path: Path, overrides: Mapping[str, Any] | None = None) -> Study:
    try:
        with path.open("rb") as file:
            values = yaml.load(file, _Loader) or {}
    except yaml.YAMLError as error:
        raise InputError(f"not valid YAML: {error}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path} must be a mapping of keys such as `seeds` and `methods`")
    return validated(Study, merged({"name": path.stem} | values, overrides or {}))
