"""A study's stored results, as tables and figures read them."""

import json
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import xarray as xr

from cext3.errors import InputError
from cext3.report.estimate import Estimate
from cext3.study.layout import cell_path
from cext3.study.manifest import MAIN, Entry, Manifest
from cext3.study.netcdf import DamagedError, read_netcdf
from cext3.study.statistics import NO_INTERVAL, Interval, gain_interval
from cext3.study.stored import open_cell
from cext3.study.summary import planned_cell
from cext3.study.user_intervals import gain_interval_over_users

DEMO_NOTE = (
    "This is a demo. Its training and its experiments are far too short to be judged, so it marks "
    "and judges only methods that need no training, on the few populations that it has."
)
_CELLS_KEPT = 32


class GridResults:
    """One grid's summary and cells."""

    def __init__(self, results: "Results", name: str) -> None:
        self.results = results
        self.grid = results.manifest.grids[name]
        path = results.root / results.manifest.results / f"{name}.nc"
        try:
            self.summary = read_netcdf(path)
        except DamagedError as error:
            raise InputError(
                f"{path} is damaged ({error}). Delete it and run the study again."
            ) from None
        self._rows = {label: row for row, label in enumerate(self.grid.methods)}
        self._columns = {label: column for column, label in enumerate(self.grid.environments)}
        resampled = self.summary.get("resampled_score")
        self.on_files = [
            label
            for label, column in self._columns.items()
            if resampled is not None and np.isfinite(resampled.values[:, column]).any()
        ]
        """The environments whose episodes were replayed on resampled users."""

    def values(self, method: str, environment: str, variable: str = "score") -> np.ndarray:
        """Return (seeds, episodes)."""
        return np.asarray(
            self.summary[variable].values[self._rows[method], self._columns[environment]]
        )

    def gain(
        self, method: str, environment: str, over: str | None = None, variable: str = "score"
    ) -> Interval:
        """Return the paired gain in percent over another method, by default the reference."""
        if (other := over or self.grid.reference) is None:
            return NO_INTERVAL
        if variable == "score" and environment in self.on_files:
            both = ("score", "resampled_score")
            return gain_interval_over_users(
                *([self.values(m, environment, name) for name in both] for m in (method, other))
            )
        return gain_interval(*(self.values(m, environment, variable) for m in (method, other)))

    def judges(self, method: str, over: str | None = None) -> bool:
        """Say whether a difference may be called a gain or a loss: in a demo, not if trained."""
        pair = method, over or self.grid.reference
        return not self.results.manifest.demo or not any(
            entry.trained and entry.method in pair for entry in self.grid.entries
        )

    def estimate(
        self, method: str, environment: str, over: str | None = None, variable: str = "score"
    ) -> Estimate:
        """Return `gain` as it is shown."""
        gain = self.gain(method, environment, over, variable)
        return Estimate(gain, unit="%", better=int(self.judges(method, over)))

    def cells(self, entry: Entry) -> list[xr.Dataset]:
        return [self.results.cell(entry.key, seed) for seed in self.grid.seeds]

    def first_cell(self, method: str, environment: str) -> xr.Dataset:
        entry = self.grid.entry(method, environment)
        assert entry is not None
        return self.results.cell(entry.key, self.grid.seeds[0])

    def sampling_note(self) -> str:
        """Say what the intervals cover."""
        notes = [self._episodes_note()]
        if self.on_files:
            notes.append(
                f"In {', '.join(self.on_files)} these are episodes on one set of test users, and "
                "intervals of gains in welfare also cover the sampling of users."
            )
        if not all(map(self.judges, self.grid.methods)):
            notes.append("A demo calls no gain or loss of a trained method clear.")
        return " ".join(notes)

    def _episodes_note(self) -> str:
        seeds, episodes = len(self.grid.seeds), self.grid.test_episodes
        if seeds * episodes == 1:
            return "One seed and one test population give no interval."
        if seeds > 1:
            return (
                f"{seeds} seeds × {episodes} test populations; brackets are paired 95% intervals."
            )
        is_trained = any(entry.trained for entry in self.grid.entries)
        return (
            f"One seed × {episodes} test populations; brackets are paired 95% intervals over "
            f"populations{', and leave out the chance in training' if is_trained else ''}."
        )


class Results:
    """`root` is the folder that holds results/ and figures/."""

    def __init__(self, manifest: Manifest, root: Path) -> None:
        self.manifest, self.root = manifest, root
        self._grids: dict[str, GridResults] = {}
        # Most cells are read for several figures, but a large study's would not all fit in memory.
        self.cell = lru_cache(_CELLS_KEPT)(self._read_cell)
        self._versions: dict[str, str] = {}

    def _read_cell(self, key: str, seed: int) -> xr.Dataset:
        cell = planned_cell(self.root, key, seed)
        self._versions[cell_path(key, seed)] = cell.attrs["library_versions"]
        return cell

    @cached_property
    def colours(self) -> dict[str, str]:
        """One colour for each method's label in all figures. Its swept variants share it."""
        from cext3.report.style import colours

        entries = [entry for grid in self.manifest.grids.values() for entry in grid.entries]
        by_family = colours({entry.method_family: None for entry in entries})
        return by_family | {entry.method: by_family[entry.method_family] for entry in entries}

    def of(self, grid: str = MAIN) -> GridResults:
        if grid not in self._grids:
            self._grids[grid] = GridResults(self, grid)
        return self._grids[grid]

    def experiment(self, label: str) -> xr.Dataset:
        return self.cell(self.manifest.experiments[label].key, 0)

    def library_versions(self) -> dict[str, list[str]]:
        """Return the versions that computed the cells; a long study can span several."""
        versions: dict[str, set[str]] = {}
        for path in self.manifest.cells():
            text = self._versions.get(path) or open_cell(self.root / path).attrs["library_versions"]
            for library, version in json.loads(text).items():
                versions.setdefault(library, set()).add(version)
        return {library: sorted(found) for library, found in versions.items()}
