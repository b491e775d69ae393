"""From a study to its manifest and the recipes of its cells. Every mistake surfaces here."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from cext3.control.interface import Interface
from cext3.control.method import Method
from cext3.control.methods import METHODS
from cext3.errors import InputError
from cext3.loading import load_object, modules_beside, unknown
from cext3.study import EXPERIMENT_BASES, PROMOTION_BASES
from cext3.study.fingerprint import OwnFiles, find_code
from cext3.study.manifest import MAIN, Entry, ExperimentEntry, Grid, Manifest, OwnExhibit
from cext3.study.recipes import (
    Environment,
    ExperimentRecipe,
    GameRecipe,
    MeasuredRecipe,
    Recipe,
    TransferRecipe,
)
from cext3.study.schema import Block, Study, Sweep, TableSettings, read_study
from cext3.study.validation import describe
from cext3.study.variants import Variant, Variants

RESERVED = (
    *(MAIN, "table5", "mechanisms", "equity", "checkpoints", "transfer", "claims", "report"),
    *("residuals", "creators", "promotion"),
)
Pair = tuple[Variant[Method], Variant[Environment]]


class Plan:
    """`folder` is the study file's, where its data files and modules are looked for."""

    def __init__(self, study: Study, folder: Path) -> None:
        self.study, self.folder = study, folder
        self.recipes: dict[str, Recipe] = {}
        self._code = cache(partial(find_code, own=OwnFiles()))
        self._checked: set[str] = set()
        self._variants = Variants(study, folder)
        with modules_beside(folder):
            self.manifest = self._manifest()

    def _manifest(self) -> Manifest:
        study, variants = self.study, self._variants
        if twice := study.methods.keys() & study.mechanisms.keys():
            raise InputError(f"{min(twice)!r} is in both methods and mechanisms")
        methods = variants.methods(study.methods, "methods", inherit=False)
        methods += variants.methods(study.mechanisms, "mechanisms", inherit=False)
        environments = variants.environments(study.environments, "environments", inherit=False)
        labels = [method.label for method in methods]
        if study.reference and study.reference not in labels:
            raise InputError(f"reference: {unknown('method', study.reference, labels)}")

        pairs = [(method, place) for method in methods for place in environments]
        reference = study.reference or ("uir" if "uir" in labels else None)
        grids = {MAIN: self._grid("main", TableSettings(), reference, pairs)} if pairs else {}
        descriptions = {}
        for name, comparison in study.comparisons.items():
            if name.lower() in RESERVED or name.startswith(("sweep_", "figure")):
                raise InputError(f"comparisons: the name {name!r} is taken by another output")
            grids[name] = self._table(
                "comparison", comparison, comparison.blocks, f"comparisons.{name}"
            )
            grids[name].across_worlds = comparison.across_worlds
            descriptions[name] = comparison.description
        for name, sweep in study.sweep.items():
            if not (sweep.method_grid or sweep.environment_grid):
                raise InputError(f"sweep.{name}: give a method_grid or an environment_grid")
            grids[f"sweep_{name}"] = self._table("sweep", sweep, [sweep], f"sweep.{name}")
            descriptions[f"sweep_{name}"] = sweep.description
        if study.evaluate_on:
            grids["transfer"] = self._transfer(pairs)
        experiments = self._experiments()
        if not self.recipes:
            raise InputError("the study has nothing to run: name some methods and environments")
        return Manifest(
            name=study.name,
            demo=study.demo,
            table5_methods=list(study.methods),
            grids=grids,
            experiments=experiments,
            claims=study.illustrations if study.claims is None else study.claims,
            descriptions={name: text for name, text in descriptions.items() if text},
            own_exhibits=self._own_exhibits(experiments),
            configs={key: recipe.config() for key, recipe in self.recipes.items()},
        )

    def _experiments(self) -> dict[str, ExperimentEntry]:
        study, entries = self.study, {}
        others: dict[str, Any] = {"illustrations": {}} if study.illustrations else {}
        others |= study.experiments
        if twice := study.promotion.keys() & others.keys():
            raise InputError(f"{min(twice)!r} is in both promotion and experiments")
        sections: list[tuple[Any, dict[str, Any], dict[str, str]]] = [
            ("promotion", study.promotion, PROMOTION_BASES),
            ("experiments", others, EXPERIMENT_BASES),
        ]
        for section, named, known in sections:
            for label, values in named.items():
                where = f"{section}.{label}"
                recipe = ExperimentRecipe.of({"base": label} | values, where, self.folder, known)
                key = self._add(recipe, where)
                entries[label] = ExperimentEntry(base=recipe.base, key=key, folder=section)
        return entries

    def _own_exhibits(self, experiments: dict[str, ExperimentEntry]) -> list[OwnExhibit]:
        found = []
        listed: dict[Any, dict[str, str]] = {
            "table": self.study.tables,
            "figure": self.study.figures,
        }
        for kind, builders in listed.items():
            for name, builder in builders.items():
                if not callable(load_object(kind, builder, {})):
                    raise InputError(f"{kind}s.{name}: {builder!r} is not a function")
                found.append(OwnExhibit(kind=kind, name=name, builder=builder))
            for label, entry in experiments.items():
                if ":" in entry.base and hasattr(self.recipes[entry.key].settings()[0], kind):
                    builder = f"{entry.base}.{kind}"
                    found.append(
                        OwnExhibit(kind=kind, name=label, builder=builder, experiment=label)
                    )
        return found

    def _add(self, recipe: Recipe, where: str) -> str:
        _check_inputs(recipe, where, self._checked)
        key = recipe.key(self._code)
        self.recipes[key] = recipe
        return key

    def _entry(self, pair: Pair, test_episodes: int, source: str | None = None) -> Entry:
        method, environment = pair
        try:
            method.settings.game(environment.settings.game)
        except ValueError as error:
            reason = describe(error) if isinstance(error, ValidationError) else error
            raise InputError(f"{method.label} in {environment.label}: {reason}") from None
        episodes = test_episodes, self.study.validation_episodes
        parts = (method.base, method.settings, environment.settings, *episodes)
        where, trained_in = f"environments.{environment.label}.data", None
        recipe = TransferRecipe(*parts, source) if source else GameRecipe(*parts)
        if not source and method.settings.is_trained() and environment.settings.game.measures:
            unmeasured = replace(recipe, environment=environment.settings.without_measures())
            trained_in = self._add(unmeasured, where)
            recipe = MeasuredRecipe(*parts, trained_in)
        observes, changes, lever = _described(method.settings, environment.settings)
        return Entry(
            method=method.label,
            environment=environment.label,
            key=self._add(recipe, where),
            trained_in=trained_in,
            base=method.base,
            observes=observes,
            changes=changes,
            lever=lever,
            trained=method.settings.is_trained(),
            own_reference=method.reference,
            method_family=method.family,
            environment_family=environment.family,
            method_point=dict(method.point),
            environment_point=dict(environment.point),
            ancestors=_ancestors(method.settings),
        )

    def _grid(
        self, kind: Any, table: TableSettings, reference: str | None, pairs: Iterable[Pair]
    ) -> Grid:
        episodes = table.test_episodes or self.study.test_episodes
        entries: dict[tuple[str, str], Entry] = {}
        meanings: dict[tuple[int, str], object] = {}
        for pair in pairs:
            for role, variant in enumerate[Variant](pair):
                if meanings.setdefault((role, variant.label), variant.settings) != variant.settings:
                    raise InputError(f"{variant.label!r} has two meanings in one table; rename one")
            entries[pair[0].label, pair[1].label] = self._entry(pair, episodes)
        labels = [method for method, _ in entries]
        for entry in entries.values():
            if entry.own_reference and entry.own_reference not in labels:
                error = unknown("method", entry.own_reference, labels)
                raise InputError(f"{entry.method}.reference: {error}")
        return Grid(
            kind=kind,
            seeds=table.seeds or self.study.seeds,
            test_episodes=episodes,
            reference=reference,
            entries=list(entries.values()),
        )

    def _table(self, kind: str, table: TableSettings, blocks: Iterable[Block], where: str) -> Grid:
        reference = table.reference or self.study.reference or "uir"
        method_grid, environment_grid = (
            (table.method_grid, table.environment_grid) if isinstance(table, Sweep) else ({}, {})
        )
        given = next((b.methods[reference] for b in blocks if reference in b.methods), {})
        baseline = self._variants.methods({reference: given}, f"{where}.reference", inherit=True)
        pairs = []
        for block in blocks:
            methods = self._variants.methods(block.methods, where, method_grid, inherit=True)
            named = block.environments or {label: {} for label in self.study.environments}
            places = self._variants.environments(named, where, environment_grid, inherit=True)
            pairs += [(method, place) for place in places for method in baseline + methods]
        return self._grid(kind, table, reference, pairs)

    def _transfer(self, pairs: list[Pair]) -> Grid:
        study, reference = self.study, self.study.reference or "uir"
        targets = self._variants.environments(study.evaluate_on, "evaluate_on", inherit=True)
        (baseline,) = self._variants.methods({reference: {}}, "reference", inherit=True)
        grid = self._grid(
            "transfer", TableSettings(), reference, [(baseline, place) for place in targets]
        )
        trained = [pair for pair in pairs if pair[0].settings.is_trained()]
        if not trained:
            raise InputError("evaluate_on: the study has no trained method")
        for method, home in trained:
            own = self._entry((method, home), study.test_episodes)
            for target in targets:
                _check_fit(method, home, target)
                entry = (
                    self._entry((method, target), study.test_episodes, own.trained_in or own.key)
                    if target.settings != home.settings
                    else own
                )
                labels = {
                    "method": f"{method.label} trained in {home.label}",
                    "environment": target.label,
                }
                grid.entries.append(entry.model_copy(update=labels | {"own_reference": None}))
        return grid


def _check_inputs(recipe: Recipe, where: str, done: set[str]) -> None:
    """Have a data source or experiment look at its files, once, if it knows how."""
    source = recipe.environment.data if isinstance(recipe, GameRecipe) else recipe.settings()[0]
    if callable(check := getattr(source, "check", None)) and repr(source) not in done:
        done.add(repr(source))
        try:
            check()
        except InputError as error:
            raise InputError(f"{where}: {error}") from None


def _ancestors(method: Method) -> list[str]:
    classes = {f"{kind.__module__}:{kind.__qualname__}" for kind in type(method).__mro__}
    return [name for name, home in METHODS.items() if home in classes]


def _described(method: Method, environment: Environment) -> tuple[str, str, str]:
    """Return what a variant observes, what it changes, and its lever. Settings can add to each."""
    observes, changes, lever = method.observes, method.changes, method.lever
    if isinstance(method, Interface) and method.observation.creator_summaries:
        observes += ", creators' positions"
    if method.top_k not in (None, environment.game.top_k) and lever != "matching":
        return (
            observes,
            "top-K matching" if lever == "none" else f"top-K matching, {changes}",
            "matching",
        )
    return observes, changes, lever


def _check_fit(
    method: Variant[Method], home: Variant[Environment], target: Variant[Environment]
) -> None:
    """Refuse a transfer between games of different shapes. A file's shape is known only later."""
    if home.settings.data or target.settings.data:
        return
    sees_positions = (
        isinstance(method.settings, Interface) and method.settings.observation.centroids
    )
    for setting in ("n_groups", "dim") if sees_positions else ("n_groups",):
        here, there = (getattr(place.settings.game, setting) for place in (home, target))
        if here != there:
            raise InputError(
                f"evaluate_on.{target.label}: {method.label} is trained in {home.label} with "
                f"{setting} {here}, so it cannot act with {there}"
            )


def single_recipe(path: Path | None, method: str, environment: str) -> GameRecipe:
    """Return the recipe of one pair of a study, resolving nothing else in it."""
    study = read_study(path) if path else Study()
    variants = Variants(study, path.parent if path else Path())
    with modules_beside(path.parent if path else Path()):
        (chosen,) = variants.methods({method: {}}, "methods", inherit=True)
        (place,) = variants.environments({environment: {}}, "environments", inherit=True)
    episodes = study.test_episodes, study.validation_episodes
    return GameRecipe(chosen.base, chosen.settings, place.settings, *episodes)
