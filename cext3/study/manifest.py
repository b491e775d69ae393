"""The manifest: which stored cells make up a study, and under which labels.

Tables and figures are built from it and from the cells alone, so an archive outlives its code.
"""

import hashlib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from cext3.study.layout import cell_path

MAIN = "summary"
"""The name of the grid of `methods` and `mechanisms`."""

# An archive's manifest comes from elsewhere, and these parts of it become paths.
PathPart = Annotated[str, Field(pattern=r"^\w[\w.+-]*$")]
Key = Annotated[str, Field(pattern=r"^\w[\w.]*/[0-9a-f]+$")]


class Entry(BaseModel):
    """One method in one environment, with a cell for each seed of its grid."""

    method: str
    environment: str
    key: Key
    trained_in: Key | None = None
    """The cell that trained the policy, if this one only takes the measures."""
    base: str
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
    ancestors: list[str] = []
    """The built-in methods that its class derives from."""

    def is_a(self, base: str) -> bool:
        return base in (self.base, *self.ancestors)


class Grid(BaseModel):
    """Entries that share seeds and are summarised in one file. Not every pair need be present."""

    kind: Literal["main", "comparison", "sweep", "transfer"]
    seeds: tuple[int, ...]
    test_episodes: int
    reference: str | None
    entries: list[Entry]
    across_worlds: bool = False

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(entry.method for entry in self.entries))

    @property
    def environments(self) -> list[str]:
        return list(dict.fromkeys(entry.environment for entry in self.entries))

    def entry(self, method: str | None, environment: str) -> Entry | None:
        matches = (e for e in self.entries if (e.method, e.environment) == (method, environment))
        return next(matches, None)

    def method_for(self, base: str) -> str | None:
        """Return the label that stands for a base method: its own name, or its first variant."""
        labels = [entry.method for entry in self.entries if entry.base == base]
        return base if base in labels else next(iter(labels), None)

    def cells(self) -> list[str]:
        return [cell_path(entry.key, seed) for entry in self.entries for seed in self.seeds]


class ExperimentEntry(BaseModel):
    base: str
    key: Key
    folder: Literal["promotion", "experiments"] = "promotion"

    @property
    def cell(self) -> str:
        """An experiment's trials all lie in one cell."""
        return cell_path(self.key, 0)


class OwnExhibit(BaseModel):
    """A table or figure that a user's function makes, from the results or an experiment's cell."""

    kind: Literal["table", "figure"]
    name: PathPart
    builder: str
    experiment: PathPart | None = None
    obstacle: str | None = None


class StudySource(BaseModel):
    """Where a study came from."""

    file: str
    """Relative to the folder that holds results/."""
    overrides: dict[str, Any]
    text: str
    """A study file that stands alone, with the overrides in it."""


class Manifest(BaseModel):
    format_version: int = 1
    name: PathPart
    demo: bool
    table5_methods: list[str]
    grids: dict[PathPart, Grid]
    experiments: dict[PathPart, ExperimentEntry]
    configs: dict[str, dict[str, Any]]
    """The resolved settings behind each key."""
    claims: bool = True
    """Whether the study replicates the two papers, as all did before this was a choice."""
    descriptions: dict[str, str] = {}
    """What the study says of each comparison and sweep, by its grid's name."""
    own_exhibits: list[OwnExhibit] = []
    report_code: str = ""
    source: StudySource | None = None

    def measures(self, grid: str, *, traced: bool = False) -> list[str]:
        """Return the names of the measures that some environment of a grid takes, or traces."""
        games = (self.configs[entry.key]["environment"] for entry in self.grids[grid].entries)
        found = (pair for game in games for pair in game.get("measures", {}).items())
        return list(
            {
                name: None
                for name, kind in found
                if not traced or (isinstance(kind, dict) and kind["trace"])
            }
        )

    def text(self) -> str:
        return self.model_dump_json(indent=1) + "\n"

    def digest(self) -> str:
        """Return a hash of all that tables and figures depend on."""
        return hashlib.sha256(self.model_dump_json(exclude={"source"}).encode()).hexdigest()[:20]

    @property
    def results(self) -> str:
        return f"results/{self.name}"

    @property
    def figures(self) -> str:
        return f"figures/{self.name}"

    @property
    def path(self) -> str:
        return f"{self.results}/manifest.json"

    @property
    def study_folder(self) -> Path:
        """Where the user's own modules lie."""
        return Path(self.source.file).parent if self.source else Path()

    def cells(self) -> list[str]:
        grids = self.grids.values()
        paths = [path for grid in grids for path in grid.cells()]
        paths += [
            cell_path(entry.trained_in, seed)
            for grid in grids
            for entry in grid.entries
            for seed in grid.seeds
            if entry.trained_in
        ]
        return list(dict.fromkeys(paths + [entry.cell for entry in self.experiments.values()]))
