"""The measurements behind the paper's claims, looked up under the paper study's labels."""

from itertools import combinations

import numpy as np
import xarray as xr

from cext3.control.episode import score
from cext3.report.results import Results
from cext3.study.manifest import MAIN, Entry
from cext3.study.statistics import Interval, gain_interval, mean_interval

LEARNERS = ("ppo", "sac", "td3")


class Missing(LookupError):
    """The study lacks a cell that a claim needs."""


class Evidence:
    """Arrays are (seeds, episodes), and intervals are in percent."""

    def __init__(self, results: Results) -> None:
        self._results = results

    @property
    def table5_methods(self) -> list[str]:
        return self._results.manifest.table5_methods

    def _require(self, method: str, environment: str, grid: str = MAIN) -> Entry:
        grids = self._results.manifest.grids
        if grid not in grids or (entry := grids[grid].entry(method, environment)) is None:
            pair = f"{method} in {environment}"
            raise Missing(pair if grid == MAIN else f"{pair} ({grid})")
        return entry

    def _cells(self, method: str, environment: str) -> list[xr.Dataset]:
        entry = self._require(method, environment)
        return self._results.of().cells(entry)

    def values(
        self, method: str, environment: str, grid: str = MAIN, variable: str = "score"
    ) -> np.ndarray:
        self._require(method, environment, grid)
        return self._results.of(grid).values(method, environment, variable)

    def gain(
        self, method: str, other: str, environment: str, grid: str = MAIN, variable: str = "score"
    ) -> Interval:
        return gain_interval(
            *(self.values(m, environment, grid, variable) for m in (method, other))
        )

    def lead(
        self,
        methods: tuple[str, ...],
        other: str,
        environments: tuple[str, ...],
        grid: str = MAIN,
        variable: str = "score",
    ) -> np.ndarray:
        """Return the percentage lead of each episode, averaged over methods and environments."""
        leads = []
        for place in environments:
            reference = self.values(other, place, grid, variable)
            leads += [
                (self.values(method, place, grid, variable) - reference) / reference.mean()
                for method in methods
            ]
        return np.asarray(100 * np.mean(leads, axis=0))

    def ordering(self, harder: str, easier: str) -> Interval:
        return mean_interval(
            self.lead(LEARNERS, "uir", (harder,)) - self.lead(LEARNERS, "uir", (easier,))
        )

    def ablation(self, method: str, other: str) -> Interval:
        return self.gain(method, other, "ideal", "ablations")

    def smallest_groups(self, method: str, environment: str) -> np.ndarray:
        """Return the final utility of the smallest three groups in ten, the paper's niches."""
        entry = self._require(method, environment)
        sizes = self._results.manifest.configs[entry.key]["environment"]["group_sizes"]
        utility = np.array([cell.group_utility for cell in self._cells(method, environment)])
        if utility.shape[-1] != len(sizes):
            raise Missing(f"the game's own groups in {environment}")
        niches = np.argsort(sizes, kind="stable")[: max(1, 3 * len(sizes) // 10)]
        return score(utility[..., niches].mean(axis=-1))

    def gain_for_niches(self, environment: str) -> Interval:
        learners = np.mean([self.smallest_groups(m, environment) for m in LEARNERS], axis=0)
        return gain_interval(learners, self.smallest_groups("uir", environment))

    def observation_beyond_algorithm(self) -> Interval:
        """Return the size of the centroids' effect less the mean gap between two learners."""
        with_centroids, without = (
            self.values(m, "ideal", "ablations") for m in ("ppo", "residual_only")
        )
        learners = [self.values(method, "ideal") for method in LEARNERS]
        main, ablations = (self._results.manifest.grids[name] for name in (MAIN, "ablations"))
        if (
            not set(ablations.seeds) <= set(main.seeds)
            or ablations.test_episodes != main.test_episodes
        ):
            raise Missing("ablations on the study's own seeds and test populations")
        shared = [main.seeds.index(seed) for seed in ablations.seeds]
        gaps = [
            _upright(first[shared] - second[shared]) for first, second in combinations(learners, 2)
        ]
        return mean_interval(
            100 * (_upright(with_centroids - without) - np.mean(gaps, 0)) / without.mean()
        )

    def effect_of_sequential_updates(self) -> Interval:
        return gain_interval(
            *(self.values("uir", place, "simplifications") for place in ("sequential", "ideal"))
        )

    def gain_lost_to_a_mixed_start(self) -> Interval:
        herded, mixed = (
            self.lead(("uir",), "no_intervention", (place,), "simplifications")
            for place in ("ideal", "mixed_start")
        )
        return mean_interval(herded - mixed)

    def late_in_training(self, other: str, environment: str) -> Interval:
        """Return the learners' mean gain on validation over the second half of their training."""
        level = self.values(other, environment, variable="validation_score").mean(axis=1)
        late = [
            [
                cell.learning_curve[cell.training_steps >= cell.training_steps[-1] / 2].mean()
                for cell in self._cells(method, environment)
            ]
            for method in LEARNERS
        ]
        return gain_interval(np.mean(late, axis=0), level)

    def away_from_largest_group(self, method: str, environment: str) -> Interval:
        """Return the share of creators that end beyond the group's root mean square radius.

        Groups overlap, so a creator's nearest centre would not say whether it has left. Positions
        are stored for each seed's first episode only.
        """
        shares = []
        for cell in self._cells(method, environment):
            if "creators" not in cell:
                raise Missing(f"stored positions in {environment}")
            largest = np.bincount(cell.user_group.values).argmax()
            centre = cell.centres.isel(group=largest)
            members = cell.users.isel(user=cell.user_group == largest)
            squared_radius = ((members - centre[0]) ** 2).sum("axis").mean()
            beyond = ((cell.creators[-1] - centre[-1]) ** 2).sum("axis") > squared_radius
            shares.append(100 * float(beyond.mean()))
        return mean_interval(shares)


def _upright(differences: np.ndarray) -> np.ndarray:
    return np.asarray(differences * np.sign(differences.mean()))
