"""The paper's claims, judged by a study's results. Gains are in percent."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from cext3.papers.evidence import LEARNERS, Evidence, Missing
from cext3.report.claim import Claim, Measurement, Verdict, at_least, positive, within
from cext3.report.estimate import Estimate
from cext3.report.results import Results
from cext3.study.statistics import Interval, mean_interval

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
_NAMES = {"uir": "UIR", "no_intervention": "no intervention"}
MATCH = 0.2
"""The paper calls results this close a match."""
PARITY = partial(within, margin=MATCH)

Judge = Callable[[Interval], Verdict]
CENTRAL_CLAIMS = {f"{method} beats UIR in {place}" for method in LEARNERS for place in STRESSES}


class Quantity(NamedTuple):
    """What is measured, and the table or figure of the results that it comes from."""

    name: str
    measure: Callable[[], Interval]
    exhibit: str
    unit: str = "%"


class Test(NamedTuple):
    section: str
    statement: str
    published: str
    quantity: Quantity
    judge: Judge


def _gain(seen: Evidence, method: str, other: str, place: str) -> Quantity:
    name = f"Gain in welfare of {method} over {other} in {place}"
    table = "table5" if {method, other} <= set(seen.table5_methods) else "mechanisms"
    return Quantity(name, partial(seen.gain, method, other, place), table)


def _ablation(seen: Evidence, method: str, other: str) -> Quantity:
    name = f"Gain in welfare of {method} over {other} in ideal"
    return Quantity(name, partial(seen.ablation, method, other), "ablations")


def _lead_under_stress(seen: Evidence, methods: tuple[str, ...], other: str) -> Quantity:
    name = f"Mean gain of {', '.join(methods)} over {other} in {' and '.join(STRESSES)}"
    return Quantity(name, lambda: mean_interval(seen.lead(methods, other, STRESSES)), "table5")


def _ordering(seen: Evidence, harder: str, easier: str) -> Quantity:
    name = f"The learners' mean gain over uir in {harder}, less that in {easier}"
    return Quantity(name, partial(seen.ordering, harder, easier), "table5", " points")


def a_gain_of(published: float) -> Judge:
    """Judge any published gain, a baseline's or a learner's, with the paper's own tolerance.

    It holds if the gain is above zero and could be a match for the figure, or more.
    """
    return partial(at_least, published=published - MATCH)


def _no_worse_than_a_match(interval: Interval) -> Verdict:
    return positive(Interval(*(value + MATCH for value in interval)))


def _no_better_than_a_match(interval: Interval) -> Verdict:
    return positive(Interval(MATCH - interval.mean, MATCH - interval.high, MATCH - interval.low))


def _table_5(seen: Evidence, section: str, method: str, place: str) -> Test:
    """Test one entry: a match where the paper sees one, and otherwise the gain that it prints."""
    gain = PUBLISHED[method][ENVIRONMENTS.index(place)]
    ahead, behind = ("uir", method) if gain < -MATCH else (method, "uir")
    if gain < -MATCH or (method in LEARNERS and place in STRESSES):
        statement, judge = (
            f"{_NAMES.get(ahead, ahead)} beats {_NAMES[behind]}",
            a_gain_of(abs(gain)),
        )
        gain = abs(gain)
    else:
        statement, judge = f"{_NAMES.get(method, method)} is within 0.2% of UIR", PARITY
    published = f"{gain:+.1f}%" if gain else "about 0"
    return Test(
        section,
        f"{statement} in {place}",
        published,
        _gain(seen, ahead, behind, place),
        judge,
    )


def _untrained_tests(seen: Evidence) -> Iterator[Test]:
    yield Test(
        "5.3",
        "Top-20 matching changes UIR's welfare in ideal by under 0.2%",
        "less than the noise",
        _gain(seen, "uir_top20", "uir", "ideal"),
        PARITY,
    )
    yield Test(
        "5.3",
        "Sequential updates change UIR's welfare in ideal by under 0.2%",
        "dynamics preserved",
        Quantity(
            "Change in uir's welfare in ideal if creators move in turn, not all at once",
            seen.effect_of_sequential_updates,
            "simplifications",
        ),
        PARITY,
    )
    for place in ENVIRONMENTS:
        yield _table_5(seen, "7.5", "no_intervention", place)
    yield Test(
        "7.5",
        "Without intervention, under 10% of creators end away from the largest group in sparse",
        "none",
        Quantity(
            "Share of creators that end beyond the largest group's radius, in first episodes",
            partial(seen.away_from_largest_group, "no_intervention", "sparse"),
            "figure16_baselines",
        ),
        partial(within, margin=10),
    )
    yield Test(
        "7.5",
        "UIR brings creators to more groups than no intervention does in sparse",
        "more",
        Quantity(
            "Gain in groups served of uir over no_intervention in sparse",
            partial(seen.gain, "uir", "no_intervention", "sparse", variable="groups_served"),
            "equity",
        ),
        positive,
    )
    yield Test(
        "8.2",
        "UIR gains more over no intervention from a herded start than from a mixed one",
        "argued, not measured",
        Quantity(
            "Gain of uir over no_intervention in ideal, less that in mixed_start",
            seen.gain_lost_to_a_mixed_start,
            "simplifications",
            " points",
        ),
        positive,
    )


def _trained_tests(seen: Evidence) -> Iterator[Test]:
    for place in ENVIRONMENTS:
        for method in LEARNERS:
            yield _table_5(seen, "7.9 (1)", method, place)
        yield _table_5(seen, "7.9 (2)", "cmaes", place)
    yield Test(
        "7.9 (2)",
        "Learners beat CMA-ES's constant weights in the stress environments",
        "+0.2 to +0.5%",
        _lead_under_stress(seen, LEARNERS, "cmaes"),
        a_gain_of(0.2),
    )
    yield Test(
        "7.9 (3)",
        "Beside UIR, learners do better in multi_cluster than in ideal",
        "+0.3 points",
        _ordering(seen, "multi_cluster", "ideal"),
        a_gain_of(0.3),
    )
    yield Test(
        "7.9 (3)",
        "Beside UIR, learners do better in sparse than in multi_cluster",
        "+0.3 points",
        _ordering(seen, "sparse", "multi_cluster"),
        a_gain_of(0.3),
    )
    yield Test(
        "7.9 (4)",
        "The observation matters as much as the algorithm: the centroids' effect is at least a "
        "match for the mean gap between learners",
        "comparable",
        Quantity(
            "Size of the gap between ppo and residual_only, less the mean gap between two learners",
            seen.observation_beyond_algorithm,
            "ablations",
            " points",
        ),
        _no_worse_than_a_match,
    )
    # The paper's two configurations also differ in their action, but it credits the observation.
    yield Test(
        "7.4",
        "PPO in configuration C (centroids, residual) beats A (centroids only)",
        "+0.7%",
        _ablation(seen, "ppo", "centroids_only"),
        a_gain_of(0.7),
    )
    yield Test(
        "7.4",
        "The observation alone gives such a gain: PPO with centroids beats PPO without",
        "+0.7%",
        _ablation(seen, "ppo", "residual_only"),
        a_gain_of(0.7),
    )
    yield Test(
        "7.9 (4)",
        "Lower variance helps: eight rollout environments beat one",
        "better",
        _ablation(seen, "ppo", "one_environment"),
        positive,
    )
    yield Test(
        "7.9 (4)",
        "Lower variance helps: TD3 beats SAC in the stress environments",
        "+0.2%",
        _lead_under_stress(seen, ("td3",), "sac"),
        a_gain_of(0.2),
    )
    yield Test(
        "7.9 (5)",
        "Residual and multiplicative actions are within 0.25%",
        "+0.1 to +0.2%",
        _ablation(seen, "ppo", "centroids_only"),
        partial(within, margin=0.25),
    )
    yield Test(
        "7.7",
        "Learners are above no intervention over the second half of training in ideal",
        "above it from 10% on",
        Quantity(
            "The learners' gain over no_intervention on validation, in the second half of training",
            partial(seen.late_in_training, "no_intervention", "ideal"),
            "figure18_learning",
        ),
        positive,
    )
    yield Test(
        "7.7",
        "Learners serve the smallest groups better than UIR does in sparse",
        "better",
        Quantity(
            "The learners' gain over uir for the smallest three groups in ten, in sparse",
            partial(seen.gain_for_niches, "sparse"),
            "trade_offs",
        ),
        positive,
    )
    yield Test(
        "6.8",
        "No intervention beats PPO without the warm start",
        "better",
        _ablation(seen, "no_intervention", "cold_start"),
        positive,
    )
    yield Test(
        "8.1",
        "Other group weights gain under 0.2% over UIR in ideal; "
        "tried with groupwise, which acts on the paper's observation and the groups' sizes",
        "about 0",
        _gain(seen, "groupwise", "uir", "ideal"),
        _no_better_than_a_match,
    )


def _judged(test: Test, withheld: bool) -> Claim:
    described = f"Paper, {test.section}", test.statement, test.published
    name, measure, exhibit, unit = test.quantity
    try:
        estimate = Estimate(measure(), unit=unit)
    except Missing as missing:
        return Claim(*described, f"not run: needs {missing}", "no verdict")
    verdict = "no verdict" if withheld else test.judge(estimate.interval)
    return Claim(*described, str(estimate), verdict, [Measurement(name, estimate)], [exhibit])


def paper_claims(results: Results) -> list[Claim]:
    seen = Evidence(results)
    claims = [_judged(test, withheld=False) for test in _untrained_tests(seen)]
    claims += [_judged(test, withheld=results.manifest.demo) for test in _trained_tests(seen)]
    return sorted(claims, key=lambda claim: claim.source)
