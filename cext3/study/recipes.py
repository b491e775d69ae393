"""A recipe is all that determines a cell except its seed. Its fingerprint names the cell."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel

from cext3.control.method import Fit, Method
from cext3.control.methods import METHODS
from cext3.control.scenario import Scenario
from cext3.errors import InputError
from cext3.game.config import GameConfig
from cext3.loading import load_class
from cext3.record import Record, Variable
from cext3.settings import Settings
from cext3.study import EXPERIMENT_BASES, PROMOTION_BASES
from cext3.study.fingerprint import Code, Roots, find_code, roots_in
from cext3.study.layout import cell_path
from cext3.study.users_file import UsersFile
from cext3.study.validation import validated

if TYPE_CHECKING:
    from cext3.study.game_cell import Validation

Config = dict[str, Any]
_EVERY_CELL = frozenset(
    (
        *("cext3.atomic", "cext3.cli.job", "cext3.errors", "cext3.loading", "cext3.record"),
        *("cext3.study.cells", "cext3.study.layout", "cext3.study.netcdf", "cext3.study.recipes"),
        *("cext3.study.stored", "cext3.study.validation"),
    )
)
"""Code that every cell passes through. It imports that of all kinds of cell, so is hashed alone."""


def _dump(settings: BaseModel, by_content: bool) -> Config:
    return settings.model_dump(mode="json", context={"by_content": by_content})


def _split_base(values: Mapping[str, Any]) -> tuple[str, Config]:
    return str(values["base"]), {key: value for key, value in values.items() if key != "base"}


def resolve_method(values: Mapping[str, Any], where: str, folder: Path) -> tuple[str, Method]:
    """Return the base and the checked settings."""
    base, settings = _split_base(values)
    return base, validated(load_class("method", base, METHODS, Method), settings, where, folder)


@dataclass(frozen=True)
class Environment:
    """A game, on the paper's synthetic users or on those of a file."""

    game: GameConfig
    data: UsersFile | None = None

    @classmethod
    def of(cls, values: Mapping[str, Any], where: str, folder: Path) -> Self:
        settings = dict(values)
        data = settings.pop("data", None)
        game = validated(GameConfig, settings, where, folder)
        if data is None:
            return cls(game)
        options = data if isinstance(data, Mapping) else {"path": data}
        return cls(game, validated(UsersFile, options, f"{where}.data", folder))

    def config(self, by_content: bool) -> Config:
        data = {"data": _dump(self.data, by_content)} if self.data else {}
        return _dump(self.game, by_content) | data

    def without_measures(self) -> Self:
        return replace(self, game=self.game.replace(measures={}))

    def scenario(self) -> Scenario:
        return self.data.scenario(self.game) if self.data else Scenario(self.game)


@dataclass(frozen=True)
class Recipe(ABC):
    base: str

    @abstractmethod
    def config(self, by_content: bool = True) -> Config:
        """Return every setting. Data files are given by their content's hash, or by path."""

    @abstractmethod
    def settings(self) -> list[Settings]:
        """Return the parts that the study has set."""

    def roots(self) -> Roots:
        """Return what leads to all the code that the cell runs."""
        return roots_in(self.settings(), self.config())._replace(alone=_EVERY_CELL)

    @abstractmethod
    def run(self, seed: int) -> tuple[Record, dict[str, str]]:
        """Return the cell's variables, and any attributes beyond those that all cells have."""

    def folder(self) -> str:
        return self.base.replace(":", ".")

    def key(self, code: Callable[[Roots], Code] = find_code) -> str:
        """Return `<base>/<fingerprint>`, the cell's folder in the store."""
        text = json.dumps([self.config(), code(self.roots()).digests], sort_keys=True)
        return f"{self.folder()}/{hashlib.sha256(text.encode()).hexdigest()[:20]}"


@dataclass(frozen=True)
class GameRecipe(Recipe):
    method: Method
    environment: Environment
    test_episodes: int
    validation_episodes: int

    def config(self, by_content: bool = True) -> Config:
        return {
            "method": {"base": self.base} | _dump(self.method, by_content),
            "environment": self.environment.config(by_content),
            "test_episodes": self.test_episodes,
            "validation_episodes": self.validation_episodes,
        }

    def settings(self) -> list[Settings]:
        game, data = self.environment.game, self.environment.data
        return [self.method, game, data] if data else [self.method, game]

    def roots(self) -> Roots:
        roots = super().roots()
        return roots._replace(modules=roots.modules | {"cext3.study.game_cell"})

    def fit(self, scenario: Scenario, seed: int, validation: "Validation") -> Fit:
        from cext3.study.game_cell import train

        return train(self.method, scenario, seed, validation)

    def run(self, seed: int) -> tuple[Record, dict[str, str]]:
        from cext3.control.episode import scores
        from cext3.study.game_cell import PERSONAL, Validation, evaluate

        game, data = self.environment.game, self.environment.data
        scenario, resampled = data.scenarios(game) if data else (Scenario(game), None)
        validation = Validation(self.method, scenario, seed, self.validation_episodes)
        fit = self.fit(scenario, seed, validation)
        record = evaluate(self.method, scenario, fit, seed, self.test_episodes, validation)
        if resampled:
            tests = range(self.test_episodes)
            record["resampled_score"] = Variable(
                ("episode",),
                scores(self.method, resampled, fit.parameters, seed, "test", tests),
                "score with the file's test users resampled",
            )
        if data and not data.keep_positions:
            record = {name: value for name, value in record.items() if name not in PERSONAL}
        return record, {"game": scenario.config.model_dump_json()}


@dataclass(frozen=True)
class TransferRecipe(GameRecipe):
    """A policy taken from the cell in which it was trained, and tested in another environment."""

    source: str
    """That cell's key."""

    def folder(self) -> str:
        return "transfer"

    def config(self, by_content: bool = True) -> Config:
        return super().config(by_content) | {"source": self.source}

    def fit(self, scenario: Scenario, seed: int, validation: "Validation") -> Fit:
        from cext3.study.stored import open_cell, parameters_of

        return Fit(parameters_of(open_cell(cell_path(self.source, seed))))


@dataclass(frozen=True)
class MeasuredRecipe(TransferRecipe):
    """A policy tested with the measures of the game that it was trained in without them.

    So adding or editing a measure retrains nothing.
    """

    def folder(self) -> str:
        return GameRecipe.folder(self)

    def config(self, by_content: bool = True) -> Config:
        return GameRecipe.config(self, by_content) | {"trained_in": self.source}

    def run(self, seed: int) -> tuple[Record, dict[str, str]]:
        from cext3.study.stored import open_cell

        record, attributes = super().run(seed)
        history = {
            str(name): Variable(tuple(map(str, each.dims)), each.values, each.attrs["long_name"])
            for name, each in open_cell(cell_path(self.source, seed)).variables.items()
            if name not in record
        }
        return record | history, attributes


@dataclass(frozen=True)
class ExperimentRecipe(Recipe):
    experiment: Any

    @classmethod
    def of(
        cls, values: Mapping[str, Any], where: str, folder: Path, known: Mapping[str, str]
    ) -> Self:
        base, settings = _split_base(values)
        model = load_class("experiment", base, known, Settings)
        if not callable(getattr(model, "run", None)):
            raise InputError(f"{where}: {base!r} needs a method `run(seed)` that returns a record")
        return cls(base, validated(model, settings, where, folder))

    def config(self, by_content: bool = True) -> Config:
        return {"experiment": {"base": self.base} | _dump(self.experiment, by_content)}

    def settings(self) -> list[Settings]:
        return [self.experiment]

    def run(self, seed: int) -> tuple[Record, dict[str, str]]:
        return self.experiment.run(seed), {}


def from_config(config: Config) -> Recipe:
    """Rebuild a recipe from `config(by_content=False)`, whose paths are already resolved."""
    if "experiment" in config:
        return ExperimentRecipe.of(
            config["experiment"], "experiment", Path(), PROMOTION_BASES | EXPERIMENT_BASES
        )
    parts = (
        *resolve_method(config["method"], "method", Path()),
        Environment.of(config["environment"], "environment", Path()),
        config["test_episodes"],
        config["validation_episodes"],
    )
    if "trained_in" in config:
        return MeasuredRecipe(*parts, config["trained_in"])
    return TransferRecipe(*parts, config["source"]) if "source" in config else GameRecipe(*parts)
