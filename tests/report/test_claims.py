"""Claims measure what they say, and their verdicts follow the data."""

import numpy as np
import pytest
import xarray as xr

from cext3.papers.claims import ENVIRONMENTS, PUBLISHED, a_gain_of, paper_claims
from cext3.papers.evidence import Evidence
from cext3.papers.unpaired import apparent_gain
from cext3.report.build import build_step
from cext3.report.claim import all_of, at_least, positive, within
from cext3.report.results import GridResults, Results
from cext3.report.steps import steps
from cext3.study.plan import Plan
from cext3.study.schema import Study
from cext3.study.statistics import NO_INTERVAL, Interval
from tests.report.studies import compute


@pytest.mark.parametrize(
    ("low", "high", "verdicts"),
    [
        (0.05, 0.15, ("holds", "does not hold", "holds")),
        (0.3, 0.9, ("holds", "holds", "does not hold")),
        (-0.1, 0.7, ("inconclusive", "inconclusive", "inconclusive")),
        (-0.9, -0.3, ("does not hold", "does not hold", "does not hold")),
        (np.nan, np.nan, ("inconclusive", "inconclusive", "inconclusive")),
    ],
)
def test_rules(low, high, verdicts):
    interval = Interval((low + high) / 2, low, high)
    assert (positive(interval), at_least(interval, 0.5), within(interval, 0.2)) == verdicts


def test_a_claim_in_parts_needs_them_all():
    assert all_of(["holds", "inconclusive"]) == "inconclusive"
    assert all_of(["inconclusive", "does not hold"]) == "does not hold"


MEASURED = dict(PUBLISHED)


def verdicts(tmp_path, monkeypatch, learners_gain):
    def values(_self, method, environment, _variable="score"):
        published = MEASURED.get(method, (0, 0, 0))[ENVIRONMENTS.index(environment)]
        gain = learners_gain(published) if method in ("ppo", "sac", "td3") else published
        noise = np.random.default_rng(list(method.encode())).normal(0, 1e-4, (5, 20))
        return 0.6 * (1 + gain / 100) + noise

    monkeypatch.setattr(GridResults, "__init__", lambda *_: None)
    monkeypatch.setattr(GridResults, "values", values)
    for needs_cells in ("away_from_largest_group", "late_in_training", "gain_for_niches"):
        monkeypatch.setattr(Evidence, needs_cells, lambda *_: NO_INTERVAL)
    results = Results(Plan(Study(mechanisms=["groupwise", "planner"]), tmp_path).manifest, tmp_path)
    return {claim.statement: claim.verdict for claim in paper_claims(results)}


def test_verdicts_turn_with_the_scores(tmp_path, monkeypatch):
    as_published = verdicts(tmp_path, monkeypatch, lambda gain: gain * 1.1)
    reversed_ = verdicts(tmp_path, monkeypatch, lambda gain: -gain)
    for statement in (
        "td3 beats UIR in sparse",
        "Learners beat CMA-ES's constant weights in the stress environments",
        "Beside UIR, learners do better in sparse than in multi_cluster",
    ):
        assert (as_published[statement], reversed_[statement]) == ("holds", "does not hold")
    assert as_published["No intervention beats PPO without the warm start"] == "no verdict"


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(0.7, 0.9, "holds"), (0.4, 0.7, "does not hold"), (-0.1, 0.9, "inconclusive")],
)
def test_a_published_gain_gets_the_papers_own_tolerance(low, high, verdict):
    assert a_gain_of(1.0)(Interval((low + high) / 2, low, high)) == verdict


def test_baselines_and_learners_are_judged_by_one_rule(tmp_path, monkeypatch):
    """Both fall 0.5 points short of what the paper prints, and stay above zero."""
    monkeypatch.setitem(MEASURED, "no_intervention", (-0.5, 0, -0.9))
    found = verdicts(tmp_path, monkeypatch, lambda gain: gain - 0.5)
    assert found["UIR beats no intervention in ideal"] == "does not hold"
    assert found["ppo beats UIR in sparse"] == "does not hold"
    assert found["UIR beats no intervention in sparse"] == "holds"
    assert found["no intervention is within 0.2% of UIR in multi_cluster"] == "holds"


@pytest.mark.parametrize(("gain", "verdict"), [(0.4, "does not hold"), (-0.4, "holds")])
def test_only_a_gain_from_the_papers_observation_refutes_uirs_optimality(
    tmp_path, monkeypatch, gain, verdict
):
    monkeypatch.setitem(MEASURED, "groupwise", (gain, 0, 0))
    monkeypatch.setitem(MEASURED, "planner", (5, 5, 5))
    found = verdicts(tmp_path, monkeypatch, lambda gain: gain)
    assert [found[each] for each in found if each.startswith("Other group weights")] == [verdict]


def test_the_best_of_20_unpaired_evaluations_beats_its_own_mean():
    scores = np.random.default_rng(0).normal(0.6, 0.006, 20_000)
    # The largest of 20 standard normal values is 1.867 on average.
    assert apparent_gain(scores, 20) == pytest.approx(1.867 / np.sqrt(2), rel=0.02)
    assert apparent_gain(scores, 1) == pytest.approx(0, abs=1e-9)


def test_only_the_second_half_of_a_learning_curve_counts(monkeypatch):
    curve = {"learning_curve": [0.1, 0.1, 0.6, 0.5], "training_steps": [10, 15, 30, 40]}
    cell = xr.Dataset({name: ("checkpoint", values) for name, values in curve.items()})
    monkeypatch.setattr(Evidence, "_cells", lambda *_: [cell, cell])
    monkeypatch.setattr(Evidence, "values", lambda *_, **__: np.full((2, 2), 0.5))
    assert Evidence(None).late_in_training("uir", "ideal").mean == pytest.approx(10)


ASSUMPTIONS = """
seeds: [0, 1]
test_episodes: 2
environments:
  ideal: &small {group_sizes: [20, 30], n_creators: 6, dim: 2, epochs: 8}
  sparse: &apart {<<: *small, centres: [[9, 0], [0, 0]]}
  scattered: {<<: *apart, base: sparse, creator_init: user_mixture}
methods: [no_intervention, uir]
comparisons:
  simplifications:
    blocks:
      - methods: [no_intervention]
        environments:
          ideal: {}
          sequential: {base: ideal, updates: sequential}
          mixed_start: {base: ideal, creator_init: user_mixture}
"""


@pytest.fixture(scope="module")
def assumptions(tmp_path_factory):
    results = compute(tmp_path_factory.mktemp("claims"), ASSUMPTIONS)
    for step in steps(results.manifest):
        if step.grid:
            build_step(step, results)
    return results


def test_creators_stay_where_they_start_if_groups_are_out_of_each_others_reach(assumptions):
    (claim,) = (c for c in paper_claims(assumptions) if "away from the largest" in c.statement)
    assert (claim.measured, claim.verdict) == ("0.00% [0.00, 0.00]", "holds")

    found = assumptions.of()
    cells = found.cells(found.grid.entry("uir", "scattered"))
    started_away = 100 * np.mean([cell.creators.values[0, :, 0] > 4.5 for cell in cells])
    away = Evidence(assumptions).away_from_largest_group("uir", "scattered")
    assert 0 < away.mean == pytest.approx(started_away)


def test_the_niche_is_the_smallest_group(assumptions):
    found = assumptions.of()
    cells = found.cells(found.grid.entry("uir", "ideal"))
    expected = np.array([cell.group_utility.isel(group=0).mean("epoch") for cell in cells])
    assert Evidence(assumptions).smallest_groups("uir", "ideal") == pytest.approx(expected)


def test_simplifications_are_compared_on_the_same_populations(assumptions):
    found, seen = assumptions.of("simplifications"), Evidence(assumptions)
    places = ("ideal", "sequential", "mixed_start")
    first, *others = (found.first_cell("uir", place).users for place in places)
    assert all(first.equals(users) for users in others)

    score = found.summary.score.mean(("seed", "episode")).to_pandas()
    sequential = score.sequential.uir / score.ideal.uir - 1
    assert seen.effect_of_sequential_updates().mean == pytest.approx(100 * sequential)
    gain = score.loc["uir"] / score.loc["no_intervention"]
    assert seen.gain_lost_to_a_mixed_start().mean == pytest.approx(
        100 * (gain.ideal - gain.mixed_start)
    )
