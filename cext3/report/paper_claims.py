"""The claims of the paper's section 7.9, judged by a study's results. Gains are in percent."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations

import numpy as np

from cext3.report.catalogue import LEARNERS
from cext3.report.claim import Claim, Verdict, at_least, positive, within
from cext3.report.results import Results
from cext3.study.manifest import MAIN
from cext3.study.statistics import Interval, gain_interval, mean_interval

STRESSES = ("multi_cluster", "sparse")
ENVIRONMENTS = ("ideal", *STRESSES)
PUBLISHED = {
    "no_intervention": (-1.0, 0.0, -1.0),
    "cmaes": (-0.2, 0.0, 0.1),
    "ppo": (-0.2, 0.3, 0.6),
    "sac": (0.0, 0.1, 0.4),
    "td3": (0.0, 0.3, 0.6),
}
"""Table 5's gains over UIR in each of ENVIRONMENTS."""
PARITY = partial(within, margin=0.2)
"""The paper calls 0.2% a match."""


class _Missing(LookupError):
    """The study lacks a cell that a claim needs."""


class _Evidence:
    """Scores by the paper's labels, each (seeds, episodes)."""

    def __init__(self, results: Results) -> None:
        self._results = results

    def scores(self, method: str, environment: str, grid: str = MAIN) -> np.ndarray:
        grids = self._results.manifest.grids
        if grid not in grids or grids[grid].entry(method, environment) is None:
            raise _Missing(f"{method} in {environment}" + f" ({grid})" * (grid != MAIN))
        return self._results.of(grid).values(method, environment)

    def gain(self, method: str, other: str, environment: str, grid: str = MAIN) -> Interval:
        return gain_interval(*(self.scores(m, environment, grid) for m in (method, other)))

    def lead(
        self, methods: tuple[str, ...], other: str, environments: tuple[str, ...]
    ) -> np.ndarray:
        """Return the percentage lead of each episode, averaged over methods and environments."""
        leads = [
            (self.scores(method, place) - self.scores(other, place))
            / self.scores(other, place).mean()
            for method in methods
            for place in environments
        ]
        return np.asarray(100 * np.mean(leads, axis=0))

    def ordering(self, harder: str, easier: str) -> Interval:
        return mean_interval(
            self.lead(LEARNERS, "uir", (harder,)) - self.lead(LEARNERS, "uir", (easier,))
        )

    def ablation(self, method: str, other: str) -> Interval:
        return self.gain(method, other, "ideal", "ablations")

    def observation_beyond_algorithm(self) -> Interval:
        """Return the size of the centroids' effect less the mean gap between two learners."""
        with_centroids, without = (
            self.scores(m, "ideal", "ablations") for m in ("ppo", "residual_only")
        )
        learners = [self.scores(method, "ideal") for method in LEARNERS]
        main, ablations = (self._results.manifest.grids[name] for name in (MAIN, "ablations"))
        if (
            not set(ablations.seeds) <= set(main.seeds)
            or ablations.test_episodes != main.test_episodes
        ):
            raise _Missing("ablations on the study's own seeds and test populations")
        shared = [main.seeds.index(seed) for seed in ablations.seeds]
        gaps = [
            _upright(first[shared] - second[shared]) for first, second in combinations(learners, 2)
        ]
        return mean_interval(
            100 * (_upright(with_centroids - without) - np.mean(gaps, 0)) / without.mean()
        )


def _upright(differences: np.ndarray) -> np.ndarray:
    return np.asarray(differences * np.sign(differences.mean()))


Test = tuple[str, str, str, Callable[[], Interval], Callable[[Interval], Verdict]]


def _published(method: str, environment: str) -> str:
    gain = PUBLISHED[method][ENVIRONMENTS.index(environment)]
    return f"{gain:+.1f}%" if gain else "about 0"


def _trained_tests(seen: _Evidence) -> Iterator[Test]:
    def against_uir(
        number: int, verb: str, method: str, place: str, judge: Callable[[Interval], Verdict]
    ) -> Test:
        statement = f"{method} {verb} UIR in {place}"
        return (
            f"7.9 ({number})",
            statement,
            _published(method, place),
            partial(seen.gain, method, "uir", place),
            judge,
        )

    for method in LEARNERS:
        yield against_uir(1, "is within 0.2% of", method, "ideal", PARITY)
    for place in STRESSES:
        for method in LEARNERS:
            yield against_uir(
                1, "gains 0.1% or more over", method, place, partial(at_least, published=0.1)
            )
    for place in ENVIRONMENTS:
        yield against_uir(2, "is within 0.2% of", "cmaes", place, PARITY)
    yield (
        "7.9 (2)",
        "Learners beat CMA-ES's constant weights in the stress environments",
        "+0.2 to +0.5%",
        lambda: mean_interval(seen.lead(LEARNERS, "cmaes", STRESSES)),
        partial(at_least, published=0.2),
    )
    yield (
        "7.9 (3)",
        "Learners gain more in multi_cluster than in ideal",
        "+0.3 points",
        partial(seen.ordering, "multi_cluster", "ideal"),
        partial(at_least, published=0.3),
    )
    yield (
        "7.9 (3)",
        "Learners gain more in sparse than in multi_cluster",
        "+0.3 points",
        partial(seen.ordering, "sparse", "multi_cluster"),
        partial(at_least, published=0.3),
    )
    yield (
        "7.9 (4)",
        "The observation matters as much as the algorithm: the centroids' effect less the mean "
        "gap between learners",
        "comparable",
        seen.observation_beyond_algorithm,
        positive,
    )
    yield (
        "7.9 (4)",
        "PPO with centroids and the residual beats PPO with centroids alone",
        "+0.7%",
        partial(seen.ablation, "ppo", "centroids_only"),
        partial(at_least, published=0.7),
    )
    yield (
        "7.9 (4)",
        "Lower variance helps: eight rollout environments beat one",
        "better",
        partial(seen.ablation, "ppo", "one_environment"),
        positive,
    )
    yield (
        "7.9 (4)",
        "Lower variance helps: TD3 beats SAC in the stress environments",
        "+0.2%",
        lambda: mean_interval(seen.lead(("td3",), "sac", STRESSES)),
        partial(at_least, published=0.2),
    )
    yield (
        "7.9 (5)",
        "Residual and multiplicative actions are within 0.25%",
        "+0.1 to +0.2%",
        partial(seen.ablation, "ppo", "centroids_only"),
        partial(within, margin=0.25),
    )
    yield (
        "6.8",
        "No intervention beats PPO without the warm start",
        "better",
        partial(seen.ablation, "no_intervention", "cold_start"),
        positive,
    )


def paper_claims(results: Results) -> Iterator[Claim]:
    seen = _Evidence(results)
    baselines: list[Test] = [
        (
            "7.5",
            f"UIR beats no intervention in {place}",
            "+1.0%",
            partial(seen.gain, "uir", "no_intervention", place),
            positive,
        )
        for place in ("ideal", "sparse")
    ]
    for test in (*baselines, *_trained_tests(seen)):
        section, statement, published, measure, judge = test
        described = f"Paper, {section}", statement, published
        try:
            interval = measure()
        except _Missing as missing:
            yield Claim(*described, f"not run: needs {missing}", "no verdict")
            continue
        withheld = results.manifest.demo and test not in baselines
        yield Claim(
            *described, interval.text(unit="%"), "no verdict" if withheld else judge(interval)
        )
