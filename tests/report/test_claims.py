"""Verdicts follow the data: the same claims on made-up scores that bear them out, or do not."""

import numpy as np
import pytest

from cext3.report.claim import all_of, at_least, positive, within
from cext3.report.paper_claims import ENVIRONMENTS, PUBLISHED, paper_claims
from cext3.report.results import GridResults, Results
from cext3.study.plan import Plan
from cext3.study.schema import Study
from cext3.study.statistics import Interval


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


def verdicts(tmp_path, monkeypatch, learners_gain):
    def values(_self, method, environment, _variable="score"):
        published = PUBLISHED.get(method, (0, 0, 0))[ENVIRONMENTS.index(environment)]
        gain = learners_gain(published) if method in ("ppo", "sac", "td3") else published
        noise = np.random.default_rng(list(method.encode())).normal(0, 1e-4, (5, 20))
        return 0.6 * (1 + gain / 100) + noise

    monkeypatch.setattr(GridResults, "__init__", lambda *_: None)
    monkeypatch.setattr(GridResults, "values", values)
    results = Results(Plan(Study(), tmp_path).manifest, tmp_path)
    return {claim.statement: claim.verdict for claim in paper_claims(results)}


def test_verdicts_turn_with_the_scores(tmp_path, monkeypatch):
    as_published = verdicts(tmp_path, monkeypatch, lambda gain: gain * 1.1)
    reversed_ = verdicts(tmp_path, monkeypatch, lambda gain: -gain)
    for statement in (
        "td3 gains 0.1% or more over UIR in sparse",
        "Learners beat CMA-ES's constant weights in the stress environments",
        "Learners gain more in sparse than in multi_cluster",
    ):
        assert (as_published[statement], reversed_[statement]) == ("holds", "does not hold")
    assert as_published["No intervention beats PPO without the warm start"] == "no verdict"
