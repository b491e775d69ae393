"""Findings say what the scores show, and no more."""

import re

import numpy as np
import pytest
import xarray as xr

from cext3.report import contrasts, findings, worlds
from cext3.report.results import Results
from cext3.study.netcdf import write_netcdf
from cext3.study.plan import Plan
from cext3.study.schema import Study

METHODS = {
    "no_intervention": {},
    "uir": {},
    "td3": {},
    "marginal": {},
    "marginal_soft": {},
    "central": {},
    "uir_top20": {"base": "uir", "top_k": 20},
    "smt": {},
    "pay_top5": {"base": "marginal", "top_k": 5},
}
GAINS = {"no_intervention": -1, "td3": 2, "marginal": 6, "marginal_soft": 5, "central": 9}
GAINS |= {"uir_top20": 16, "smt": 32, "pay_top5": 30}


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    study = Study(methods=METHODS, environments=["ideal", "sparse"], seeds=[0, 1], test_episodes=4)
    return Plan(study, tmp_path_factory.mktemp("findings")).manifest


@pytest.fixture
def scored(manifest, tmp_path):
    """Return results in which each method has a gain, or one for each environment, ± `noise`."""

    def scored(gains=GAINS, noise=None, reference="uir", demo=False, lacking=None):
        grid = manifest.grids["summary"]
        entries = [entry for entry in grid.entries if (entry.method, entry.environment) != lacking]
        grid = grid.model_copy(update={"reference": reference, "entries": entries})
        seeds = np.array([[-1], [1]]) * np.ones(4)
        score = [
            np.broadcast_to(gains.get(m, 0), 2)[:, None, None] + (noise or {}).get(m, 0) * seeds
            for m in METHODS
        ]
        dims = "method", "environment", "seed", "episode"
        summary = xr.Dataset({"score": (dims, 0.6 + 0.006 * np.array(score))})
        write_netcdf(summary, tmp_path / manifest.results / "summary.nc")
        changed = manifest.model_copy(update={"grids": {"summary": grid}, "demo": demo})
        return Results(changed, tmp_path)

    return scored


def said(results, headlines_only=False):
    found = findings.comparison(results, "summary")
    texts = (f"{f.topic} {f.text}" for f in found if f.is_headline or not headlines_only)
    return re.sub("</?code>", "", "\n".join(texts))


def test_the_answer_ranks_like_with_like_and_says_how(scored):
    answer = said(scored(), headlines_only=True)
    assert "marginal comes first, at +6.00% over uir, and leads marginal_soft by +0.95%" in answer
    assert "ranks 4 methods by mean welfare in each environment" in answer
    assert "central" not in answer


def test_a_gain_is_not_credited_to_the_wrong_lever(scored):
    text = said(scored())
    assert "uir_top20, which has that too, gives +16.00%, and smt gives +13.79% over that" in text
    assert "top 5 creators, and no method here shows how much is due to that" in text
    assert "pay_top5" not in re.search("^Changing the pay rule .*", text, re.MULTILINE)[0]


def test_a_correction_to_uir_is_not_credited_with_uirs_gain(scored):
    results = scored(GAINS | {"no_intervention": 0, "uir": 2}, reference="no_intervention")
    text = said(results, headlines_only=True)
    assert "uir, which has that too, gives +2.00%, and td3 gives 0.00% (within noise)" in text


def test_a_loss_is_not_blamed_on_the_wrong_lever_either(scored):
    text = said(scored(reference="uir_top20"))
    assert re.search("marginal gives -8.62% over uir_top20, but .* among all creators", text)


def test_a_lead_within_noise_is_called_so(scored):
    text = said(scored(GAINS | {"marginal_soft": 5.96}, noise={"marginal_soft": 0.1}))
    assert "but its lead over marginal_soft is within noise" in text


def test_no_method_is_best_by_a_sum_over_environments(scored):
    answer = said(scored(GAINS | {"marginal": (9, 4)}), headlines_only=True)
    assert "marginal or marginal_soft comes first, at +5.00% to +9.00%" in answer
    assert "No one method is clearly ahead in all of them" in answer


def test_a_winner_is_not_taken_to_fail_where_it_was_not_run(scored):
    answer = said(scored({"marginal": 6}, lacking=("marginal", "sparse")), headlines_only=True)
    assert "In sparse, none has a clear gain over uir. marginal is not ranked in sparse." in answer
    assert "not ranked" not in said(scored({"marginal": (6, 0)}))


def test_no_method_wins_if_none_clearly_gains(scored):
    results = scored({"marginal": 0.5}, noise={"marginal": 1})
    assert "In both environments, none has a clear gain over uir" in said(results, True)


def test_every_case_is_counted_and_every_loss_named(scored):
    text = said(scored(GAINS | {"td3": (-1, 0)}))
    assert "clearly below uir in 1 of 2 cases and within noise of it in 1" in text
    assert re.search(r"no_intervention in both environments \(-1.00%\); td3 in ideal \(-1", text)


def test_a_demo_neither_ranks_nor_marks_what_is_trained(scored):
    results = scored(GAINS | {"td3": (50, -50)}, demo=True)
    assert "td3" not in said(results)
    assert "td3" not in contrasts.leaders_table(results).markdown()
    outcomes = [results.of().estimate(m, "sparse").outcome for m in ("td3", "no_intervention")]
    assert outcomes == [0, -1]


def test_across_worlds_one_clear_loss_rules_a_method_out(scored, monkeypatch):
    monkeypatch.setattr(worlds, "_cost", lambda *_: "")
    results = scored(GAINS | {"marginal": (40, -1), "td3": 0})
    headline = worlds.findings(results, "summary")[0].text
    assert re.findall("<code>(.*?)</code> gains? in some", headline) == ["marginal_soft"]
    assert "<code>marginal</code>" not in headline and "smt" not in headline
