"""`cext3 promote` and `cext3 lift`, from file to answer."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xarray as xr

from cext3.advice.lift import lift
from cext3.advice.promote import promote
from cext3.errors import InputError
from cext3.promotion.click_log.experiment import Campaign
from tests.advice.commands import answer
from tests.promotion.confounded import confounded_posts
from tests.readers.files import EXAMPLES, saved

CLICKS = pd.read_csv(EXAMPLES / "clicks.csv")
POSTS = pd.read_csv(EXAMPLES / "posts.csv")


def test_promote_reports_what_a_study_would_store(tmp_path):
    path = EXAMPLES / "clicks.csv"
    flags = ("--bidders", "entropy", "--trials", 3, "--auctions", 300, "--seed", 7)
    found = answer("promote", path, *flags, "--out", tmp_path)
    record = Campaign(path=path, bidders="entropy", trials=3, auctions=300).run(7)
    assert [row["clicks"] for row in found["bidders"]] == list(record["clicks"].values.sum(axis=1))
    assert found["periods"]["test"] == {
        "rows": 1500,
        "clicks": pd.read_csv(path)["click"][4500:].sum(),
    }
    assert found["simulated_rivals"] is False
    cell = xr.load_dataset(tmp_path / "promote.nc")
    np.testing.assert_array_equal(cell["auc"], record["auc"].values)
    assert set(cell.dims) == {"bidder", "trial", "period", "sweep_bidder", "budget_share"}
    assert "clicks.csv" not in str(cell.attrs)


def test_raw_lift_is_the_ratio_of_means_in_each_stratum(tmp_path):
    edges = ("--ctr-edge", 0.05, "--ctr-edge", 0.09)
    found = answer("lift", EXAMPLES / "posts.csv", *edges, "--out", tmp_path)
    kept = POSTS.query("promoted == 0 or spend >= 30")
    means = kept.query("prior_clicks / prior_impressions >= 0.09").groupby("promoted")["clicks_7d"]
    lifts = pd.DataFrame(found["lifts"]).set_index(["stratum", "kpi", "day"])
    assert found["kept"] == len(kept)
    assert lifts["raw_lift_pct"]["high", "clicks", 7] == pytest.approx(
        100 * (means.mean()[1] / means.mean()[0] - 1)
    )


def test_lift_reads_a_table_as_a_person_would_keep_it(tmp_path):
    expected = lift(EXAMPLES / "posts.csv").facts["lifts"]
    frame = POSTS.assign(
        promoted=POSTS["promoted"].map({1: "Promoted", 0: "organic"}),
        spend=POSTS["spend"].mask(POSTS["promoted"] == 0),
    ).rename(columns=lambda name: name.replace("_", " ").title().replace("7D", "(7 days)"))
    path = saved(tmp_path, frame, sep=";", decimal=",")
    assert lift(path).facts["lifts"] == expected


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (POSTS.assign(prior_clicks=10**6), r"row 2, column 'prior_clicks'.*exceeds the prior imp"),
        (POSTS.assign(promoted="maybe"), r"row 2, column 'promoted': 'maybe' is none of"),
        (POSTS.drop(columns="prior_clicks"), "lacks the column prior_clicks"),
        (POSTS.iloc[:, :5], "lacks an outcome"),
        (pd.concat([POSTS, POSTS[:1]]), "row 602, column 'post_id': 'p000' repeats an earlier"),
        (pd.concat([POSTS] * 2).drop(columns="post_id"), "repeats an earlier row"),
        (pd.concat([POSTS] * 2).drop(columns="post_id").assign(id=range(1200)), "an earlier row"),
        (
            pd.concat([POSTS, POSTS.assign(clicks_7d=1)]).rename(columns={"post_id": "Beitrag"}),
            "column 'Beitrag': 'p000' repeats an earlier post",
        ),
    ],
)
def test_bad_lift_tables(tmp_path, frame, message):
    with pytest.raises(InputError, match=message):
        answer("lift", saved(tmp_path, frame), "--out", tmp_path)


def test_promotion_that_only_goes_to_bigger_posts_is_not_said_to_help():
    table, _ = confounded_posts("much_bigger", np.random.default_rng(0), effect=1)
    found = lift(table).facts
    overall = found["lifts"][-1]
    assert overall["low_pct"] < 0 < overall["high_pct"] < 20 < 100 < overall["raw_low_pct"]
    assert overall["reading"] == "unclear"
    assert found["balance"][0]["raw_difference"] > 1


def test_no_verdict_is_given_without_overlap():
    table, _ = confounded_posts("randomised", np.random.default_rng(0))
    found = lift(table.assign(promoted=table["prior_impressions"] > 2000)).facts
    assert {row["reading"] for row in found["lifts"]} == {"no overlap"}


def test_lift_takes_the_users_own_names_and_covariates(tmp_path):
    table, truth = confounded_posts("covariates", np.random.default_rng(0), 2000)
    expected = lift(table, covariates=["followers", "topic"]).facts["lifts"][-1]
    assert expected["low_pct"] < truth < expected["high_pct"]
    unadjusted = lift(table).facts
    assert unadjusted["lifts"][-1]["low_pct"] > truth
    assert "Not adjusted for: followers, topic" in unadjusted["reading"]["notes"][0]

    own = table.assign(
        promoted=table["promoted"].map({1: "paid", 0: "free"}), topic=table["topic"].map(ord)
    ).set_axis(["kind", "seen", "taps", "fans_before", "genre", "views"], axis=1)
    flags = ("--promoted-column", "kind", "--promoted-value", "paid", "--outcomes", "views")
    priors = ("--prior-impressions-column", "seen", "--prior-clicks-column", "taps")
    path = saved(tmp_path, own)
    found = answer("lift", path, *flags, *priors, "--categorical", "genre", "--out", tmp_path)
    assert found["lifts"][-1]["outcome"] == "views"
    assert found["lifts"][-1]["lift_pct"] == pytest.approx(expected["lift_pct"], abs=0.01)


def test_small_posts_may_coincide_and_creators_may_repeat():
    rng = np.random.default_rng(0)
    seen = rng.poisson(rng.lognormal(1, 1, 5000)) + 1
    table = pd.DataFrame(
        {
            "author_id": rng.integers(0, 300, 5000),
            "promoted": rng.random(5000) < 0.3,
            "prior_impressions": seen,
            "prior_clicks": rng.binomial(seen, 0.3),
            "clicks_7d": rng.poisson(seen / 4),
        }
    )
    assert table.drop(columns="author_id").duplicated().mean() > 0.5
    assert lift(table).facts["reading"]["columns"]["creator"] == ["author_id"]


def save_parts(frame, path):
    path.mkdir()
    frame[:200].to_parquet(path / "part-0.parquet", index=False)
    frame[200:].to_parquet(path / "part-1.parquet", index=False)


WRITERS = {
    "t.tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "t.csv.gz": lambda frame, path: frame.to_csv(path),
    "t.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "t.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "t.parquet": lambda frame, path: frame.to_parquet(path),
    "t.feather": lambda frame, path: frame.to_feather(path),
    "parts": save_parts,
}
SMALL = {
    promote: (CLICKS[:500], {"bidders": "uniform", "trials": 2, "budgets": 0.5}, "bidders"),
    lift: (POSTS.iloc[:300, :6], {"strata": 1}, "lifts"),
}


@pytest.mark.parametrize("function", SMALL)
def test_python_takes_any_table_and_writes_nothing_unasked(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame, options, key = SMALL[function]
    found = function(frame, **options)
    assert not list(tmp_path.iterdir())
    assert "<table" in found._repr_html_()
    expected = pd.DataFrame(found.facts[key])
    frame.to_parquet("t.parquet")
    for data in (pa.table(frame), "t.parquet"):
        pd.testing.assert_frame_equal(pd.DataFrame(function(data, **options).facts[key]), expected)
    with pytest.raises(InputError, match="unknown key 'colour'"):
        function(frame, colour="red")


@pytest.mark.slow
@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("function", SMALL)
def test_the_command_reads_every_format(function, name, tmp_path):
    frame, options, key = SMALL[function]
    WRITERS[name](frame, tmp_path / name)
    flags = [word for flag, value in options.items() for word in (f"--{flag}", value)]
    found = answer(function.__name__, tmp_path / name, *flags, "--out", tmp_path / "out")
    assert found[key] == json.loads(function(frame, **options).render(as_json=True))[key]


@pytest.mark.slow
def test_several_processes_give_the_same_answer(monkeypatch):
    monkeypatch.setattr("cext3.advice.promote._LONG_REPLAY", 0)
    one, two = (promote(CLICKS[:1500], trials=3, jobs=jobs).render(True) for jobs in (1, 2))
    assert one == two


def test_a_date_with_gaps_is_a_covariate():
    rng = np.random.default_rng(0)
    day = rng.integers(0, 300, 1000)
    table = pd.DataFrame(
        {
            "promoted": rng.random(1000) < 0.1 + day / 400,
            "posted": (pd.Timestamp("2025-01-01") + pd.to_timedelta(day, "D")).where(day % 20 > 0),
            "views": rng.poisson(20 + day),
        }
    )
    found = lift(table, outcomes="views", covariates="posted").facts["lifts"][0]
    assert found["low_pct"] < 0 < found["high_pct"] < found["raw_low_pct"]
