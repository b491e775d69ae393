"""The manifest: which stored cells make up a study, and under which labels.

Tables and figures are built from it and from the cells alone, so an archive outlives its code.
"""

from typing import Any, Literal

from pydantic import BaseModel

from cext3.study.recipes import cell_path

MAIN = "summary"
"""The name of the grid of `methods` and `mechanisms`."""


class Entry(BaseModel):
    """One method in one environment, with a cell for each seed of its grid."""

    method: str
    environment: str
    key: str
    base: str
    environment_base: str
    observes: str
    changes: str
    lever: str
    trained: bool
    own_reference: str | None = None
    """A second method to compare with, such as one under the same matching."""
    method_family: str
    """The label without what a sweep or `evaluate_on` added to it; likewise below."""
    environment_family: str
    method_point: dict[str, Any] = {}
    """The swept settings; likewise below."""
    environment_point: dict[str, Any] = {}


class Grid(BaseModel):
    """Entries that share seeds and are summarised in one file. Not every pair need be present."""

    kind: Literal["main", "comparison", "sweep", "transfer"]
    seeds: tuple[int, ...]
    test_episodes: int
    reference: str | None
    entries: list[Entry]

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(entry.method for entry in self.entries))

    @property
    def environments(self) -> list[str]:
        return list(dict.fromkeys(entry.environment for entry in self.entries))

    def entry(self, method: str | None, environment: str) -> Entry | None:
        matches = (e for e in self.entries if (e.method, e.environment) == (method, environment))
        return next(matches, None)

    def cells(self) -> list[str]:
        return [cell_path(entry.key, seed) for entry in self.entries for seed in self.seeds]


class Experiment(BaseModel):
    base: str
    key: str

    @property
    def cell(self) -> str:
        """An experiment's trials all lie in one cell."""
        return cell_path(self.key, 0)


class Manifest(BaseModel):
    format_version: int = 1
    name: str
    demo: bool
    table5_methods: list[str]
    grids: dict[str, Grid]
    experiments: dict[str, Experiment]
    configs: dict[str, dict[str, Any]]
    """The resolved settings behind each key."""
    report_code: str = ""

    def cells(self) -> list[str]:
        paths = [path for grid in self.grids.values() for path in grid.cells()]
        return list(dict.fromkeys(paths + [entry.cell for entry in self.experiments.values()]))
