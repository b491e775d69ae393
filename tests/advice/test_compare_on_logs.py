"""`cext3 compare` on a game that is fitted to a log."""

import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from benchmarks.validation import known_game
from cext3 import compare
from tests.advice.commands import answer
from tests.readers.files import saved

QUICK = {"dimensions": 4, "relevance": "distance", "epochs": 25, "seeds": 3, "segments": 3}
ONE_WORLD = QUICK | {"methods": "marginal", "reruns": False}


@pytest.fixture(scope="module")
def log():
    rows = known_game(0, group_sizes=(150, 100, 50), n_creators=40).log
    return rows.assign(
        user_id="person" + rows["user_id"].astype(str),
        creator_id="<c" + rows["creator_id"].astype(str),
    )


@pytest.fixture(scope="module")
def run(log, tmp_path_factory):
    out = tmp_path_factory.mktemp("compare")
    found = compare(log, out=out, n_creators=30, methods="uir,marginal", **QUICK)
    return found, xr.load_dataset(out / "compare.nc"), out


def test_the_most_used_creators_start_with_their_real_audiences(log, run):
    found, results, _ = run
    users = log["creator_id"].value_counts()
    assert list(users[results["creator"].values]) == list(users[:30])
    shares = found.tables["audiences"]
    assert shares["observed_pct"].corr(shares["simulated_pct"]) > 0.85
    assert found.facts["calibration"]["held_out_gain_low"] > 0.1


def test_the_range_spans_the_worlds(run):
    facts = run[0].facts
    worlds = {row["condition"]: row["gain_pct"] for row in facts["reruns"]}
    assert "40 creators" in worlds
    assert len(set(worlds.values())) == len(worlds) == 6
    del worlds["creators who lose income leave"]
    gains = [facts["recommendation"]["gain_pct"], *worlds.values()]
    assert facts["recommendation"]["gain_range_pct"] == (min(gains), max(gains))


def test_incomes_share_one_budget(run):
    found, results, _ = run
    incomes, side = found.tables["incomes"], found.facts["creators_side"]
    np.testing.assert_allclose(incomes[["start_pct", "without_pct", "with_pct"]].sum(), 100)
    assert results["income"].min() >= 0
    assert side["would_leave"] == round(incomes["leaves_in_share_of_seeds"].sum()) > 0
    assert side["remaining_with_exit"]["marginal"] < 30
    # Engagement pay adds up to users' utility.
    assert side["total_payout_without"] == pytest.approx(300 * results["welfare"][0, :, -1].mean())


def test_segments_are_named_by_items_and_no_user_appears(run):
    found, results, out = run
    assert all(row["segment"].count("<c") == 3 for row in found.facts["segments"])
    texts = [path.read_text("utf-8") for path in out.glob("*") if path.suffix in (".csv", ".html")]
    assert "person" not in "".join([*texts, found.render(as_json=True), str(results.to_dict())])
    page = (out / "compare.html").read_text("utf-8")
    assert "&lt;c" in page
    assert page.index("Recommendation: ") < page.index("<table")


def test_the_cut_in_mismatch_does_not_hang_on_the_scale(log):
    plain, wide = (compare(log, scale=s, **ONE_WORLD).facts["recommendation"] for s in (1, 10))
    assert wide["mismatch_cut_pct"] == pytest.approx(plain["mismatch_cut_pct"])
    assert 0 < wide["gain_pct"] < plain["gain_pct"] / 10


def test_flags_override_the_fit(log):
    plain, flat, blunt = (
        compare(log, **ONE_WORLD | {"epochs": 1} | flags)
        for flags in ({}, {"quality": False}, {"temperature": 0.5, "relevance": "cosine"})
    )
    spreads = [found.tables["audiences"]["simulated_pct"].std() for found in (flat, plain)]
    assert spreads == sorted(set(spreads))
    assert plain.facts["assumptions"]["temperature"] == plain.facts["calibration"]["temperature"]
    assert blunt.facts["assumptions"]["temperature"] == 0.5
    assert blunt.facts["calibration"]["relevance"] == "cosine"


@pytest.mark.parametrize(("rows", "why"), [(None, "shows no tastes"), (60, "too small")])
def test_without_a_signal_nothing_is_recommended_and_old_results_go(log, tmp_path, rows, why):
    compare(log, out=tmp_path / "out", **ONE_WORLD | {"epochs": 1})
    noise = log.assign(creator_id=np.random.default_rng(0).permutation(log["creator_id"]))[:rows]
    found = answer("compare", saved(tmp_path, noise), "--dimensions", 4, "--out", tmp_path / "out")
    assert (found["recommendation"]["method"], found["methods"]) == ("no_intervention", [])
    assert why in found["recommendation"]["text"][0]
    assert abs(found["calibration"]["held_out_gain"]) < 0.02
    assert [path.name for path in (tmp_path / "out").glob("[!.]*")] == ["compare.html"]


def test_a_wide_embedding_is_reduced_to_what_it_holds():
    rng = np.random.default_rng(0)
    narrow = rng.normal(size=(80, 3))
    wide = narrow @ np.linalg.qr(rng.normal(size=(200, 3))).Q.T
    flags = {"methods": "uir", "reruns": False, "epochs": 1, "seeds": 2}
    plain, reduced = (compare(users, creators=users[:9], **flags) for users in (narrow, wide))
    assert "200 coordinates were reduced to 3 principal components, which keep 100%" in str(reduced)
    welfare = [
        pd.DataFrame(json.loads(x.render(True))["methods"])["welfare"] for x in (plain, reduced)
    ]
    np.testing.assert_allclose(*welfare, rtol=1e-4)
    assert compare(wide, dimensions=200, **flags).facts["reading"]["dimensions"] == 200
