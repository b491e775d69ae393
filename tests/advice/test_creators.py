"""`cext3 creators`, against the game worked out by hand, and from a log to its files."""

import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax

from benchmarks.validation import known_game
from cext3 import creators
from cext3.advice.contributions import in_cents
from cext3.errors import InputError
from tests.advice.commands import answer
from tests.readers.files import EXAMPLES, saved

USERS, PLACED = (pd.read_csv(EXAMPLES / f"{name}.csv") for name in ("users", "creators"))
AXES = list(USERS.filter(like="emb_"))
ODD_IDS = ["=SUM(A1)", "<script>alert(1)</script>", "007", r"$\oops{$", "音楽"]
MODEL = {"dimensions": 4, "relevance": "distance"}


@pytest.fixture(scope="module")
def log():
    rows = known_game(0, group_sizes=(150, 100, 50), n_creators=40).log
    largest = rows["creator_id"].value_counts().index
    names = dict(zip(largest, [*ODD_IDS, *(f"c{k}" for k in largest[5:])], strict=True))
    return rows.assign(
        user_id="person" + rows["user_id"].astype(str), creator_id=rows["creator_id"].map(names)
    )


def utilities(users, places, scale):
    relevance = np.maximum(1 - cdist(users, places) / scale, 0)
    shares = softmax(relevance / 0.1, axis=1)
    return (shares * relevance).sum(axis=1), shares * relevance


def test_values_are_those_of_leaving_each_creator_out():
    found = creators(USERS, creators=PLACED, gaps=0)
    table = found.tables["creators"].set_index("creator").loc[PLACED["creator_id"]]
    scale, mass, places = found.facts["reading"]["scale"], USERS["weight"].to_numpy(), PLACED[AXES]
    utility, engaged = utilities(USERS[AXES], places, scale)
    gains = np.array(
        [utility - utilities(USERS[AXES], places.drop(k), scale)[0] for k in places.index]
    )
    loss, net, engagement = (
        100 * x @ mass / (utility @ mass) for x in (gains.clip(0), gains, engaged.T)
    )
    np.testing.assert_allclose(table["users_would_lose_pct"], loss, atol=1e-4)
    np.testing.assert_allclose(table["net_contribution_pct"], net, atol=1e-4)
    np.testing.assert_allclose(table["engagement_pct"], engagement, atol=1e-3)
    claims = loss + 0.25 * engagement
    np.testing.assert_allclose(table["pay_pct"], 100 * claims / claims.sum(), atol=1e-3)
    nearest = cdist(places, places).argsort(axis=1)[:, 1]
    assert list(table["substitute_1"]) == list(PLACED["creator_id"][nearest])


def test_a_gap_opens_in_the_segment_that_has_no_creators():
    """Chess and Travel overlap, and one gap between them may serve both."""
    found = 0
    for segment in set(USERS["segment"]):
        served = USERS[USERS["segment"] != segment].sample(60, random_state=0)
        gaps = creators(USERS, creators=served[AXES].to_numpy() + 0.1, gaps=3).tables["gaps"]
        found += segment in list(gaps["segment"])
    assert found >= 4


def test_a_gaps_gain_is_that_of_a_creator_there():
    """Two crowds, each at one point. The unserved one gains all that it lacks."""
    users = np.repeat([[1.0, 0.5], [3.0, 0.5]], [300, 100], axis=0)
    found = creators(users, creators=users[:2], scale=4, temperature=0.01, segments=2)
    (gap,) = found.facts["gaps"]
    assert gap["gain_pct"] == pytest.approx(100 * 100 * 0.5 / (300 + 100 * 0.5), rel=0.03)
    assert gap["matches_pct"] == pytest.approx(25, abs=0.1)


def test_a_few_users_with_one_row_are_no_unmet_demand():
    rows = known_game(0, rows=400, group_sizes=(300, 200, 100), n_creators=40).log
    rows = rows.sort_values("plays", ascending=False).groupby("user_id").head(10)
    idle = rows["user_id"].duplicated() & (rows["user_id"] % 20 == 0)
    gaps = creators(rows[~idle], **MODEL).tables["gaps"]
    np.testing.assert_allclose(gaps["activity"], 1)


@pytest.mark.parametrize("budget", [0.01, 100, 123_456_789.01])
def test_a_budget_is_shared_to_the_cent(budget):
    shares = np.random.default_rng(0).dirichlet(np.full(1000, 0.1))
    pay = in_cents(shares, budget)
    assert sum(Decimal(f"{amount:.2f}") for amount in pay) == Decimal(str(budget))
    assert np.abs(pay - shares * budget).max() <= 0.01


@pytest.mark.filterwarnings("error:Glyph")
def test_from_a_log_to_files_for_payments_and_managers(log, tmp_path):
    flags = ("--budget", 123_456_789.01, "--dimensions", 4, "--relevance", "distance")
    found = answer("creators", saved(tmp_path, log), *flags, "--out", out := tmp_path / "out")
    rows = {row["creator"]: row for row in found["creators"]}
    observed = 100 * log.groupby("creator_id")["plays"].sum() / log["plays"].sum()
    assert {name: row["engagement_pct"] for name, row in rows.items()} == pytest.approx(
        dict(observed)
    )
    assert {name: row["users"] for name, row in rows.items()} == dict(
        log["creator_id"].value_counts()
    )
    assert all(row["substitute_1"] in set(rows) - {name} for name, row in rows.items())

    paid = pd.read_csv(out / "creators.csv", dtype=str)
    assert {"'=SUM(A1)", "007"} < set(paid["creator"])
    assert sum(map(Decimal, paid["pay"])) == Decimal("123456789.01")
    assert min(map(Decimal, paid["pay"])) > 0
    page = (out / "creators.html").read_text("utf-8")
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "http" not in page.split("base64")[0]
    texts = [path.read_text("utf-8") for path in out.iterdir() if path.suffix in (".csv", ".html")]
    assert "person" not in "".join([json.dumps(found), *texts])


def test_the_order_of_rows_and_the_threads_change_nothing(log, monkeypatch):
    plain = creators(log, **MODEL).facts
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert creators(log.sample(frac=1, random_state=0), **MODEL).facts == plain


def test_scale_changes_percentages_and_not_pay(log):
    plain, wide = (creators(log, gaps=0, scale=s, **MODEL).tables["creators"] for s in (1, 10))
    pd.testing.assert_series_equal(plain["pay_pct"], wide["pay_pct"])
    assert (wide["users_would_lose_pct"] < plain["users_would_lose_pct"] / 5).all()
    with pytest.raises(InputError, match=r"counts for nothing\. Give more than 0\.\d"):
        creators(log, scale=0.05, **MODEL)


def test_without_a_signal_pay_follows_engagement(log):
    found = creators(
        log.assign(user_id=np.random.default_rng(0).permutation(log["user_id"])),
        budget=100,
        **MODEL,
    )
    table = found.tables["creators"]
    np.testing.assert_allclose(table["pay"], table["engagement_pct"], atol=0.01)
    assert table[["users_would_lose_pct", "substitute_1"]].isna().all(axis=None)
    assert "The log shows no tastes" in found.page()
    assert json.loads(found.render(as_json=True))["gaps"] == []


def test_embeddings_need_creators():
    with pytest.raises(InputError, match="Give their positions with --creators"):
        creators(USERS)
