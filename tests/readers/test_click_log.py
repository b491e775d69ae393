"""Reading click logs, encoding their features and dealing them into trials."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from cext3.errors import InputError
from cext3.promotion.click_log.features import MOST_CATEGORIES, Features
from cext3.promotion.click_log.screening import screened_log
from cext3.promotion.click_log.trials import deal_trials
from cext3.readers.click_options import ClickOptions
from cext3.readers.source import as_source
from tests.readers.files import EXAMPLES, saved

CLICKS = pd.read_csv(EXAMPLES / "clicks.csv")
HEAD = CLICKS.head(300)


def read(path, **options):
    return screened_log(as_source(path), ClickOptions(**options))


def encoded(log):
    rows = np.arange(len(log.order))
    return Features(log, rows).of(rows).toarray()


def test_roles_of_the_example(tmp_path):
    log = read(
        saved(tmp_path, HEAD.assign(item_id=HEAD.index % 5, price=HEAD.index % 3), index=True)
    )
    assert log.sheet.describe()["columns"] == {
        "label": ["click"],
        "time": ["time"],
        "price": ["market_price"],
        "numeric": ["affinity", "followers", "price"],
        "categorical": ["device", "item_id", "topic"],
        "unused": ["column 1"],
    }
    np.testing.assert_array_equal(log.clicked, HEAD["click"])
    np.testing.assert_array_equal(log.prices, HEAD["market_price"])


def test_criteo_layout(tmp_path):
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.integers(-1, 900, (200, 13)), dtype="Int64")
    hashes = pd.DataFrame(rng.choice(["68fd1e64", "05db9164", "12e45678", ""], (200, 26)))
    hashes[0] = rng.choice(["25083998", "87552397"], 200)
    labels = pd.Series(rng.integers(0, 2, 200))
    frame = pd.concat([labels, counts.mask(rng.random((200, 13)) < 0.4), hashes], axis=1)
    log = read(saved(tmp_path, frame, "train.txt", sep="\t", header=False))
    np.testing.assert_array_equal(log.clicked, labels)
    assert [len(log.sheet.roles[role]) for role in ("numeric", "categorical")] == [13, 26]
    assert log.prices is None
    assert encoded(log).shape == (200, 13 + 13 + 1 + 25 * 3)


@pytest.mark.parametrize(
    ("times", "options"),
    [
        (["2025-01-02T00:30:00+02:00", "2025-01-01 23:00:00Z", "2024-12-31"], {}),
        ([1_700_000_001, 1_700_000_002, 999_999_999], {}),
        (["02/01/2025", "01/02/2025", "31/12/2024"], {"time_format": "%d/%m/%Y"}),
    ],
)
def test_rows_are_ordered_by_time(tmp_path, times, options):
    frame = pd.DataFrame({"clicked": ["yes", "No", "0.0e+00"], "shown_at": times, "x": [0.5, 1, 2]})
    log = read(saved(tmp_path, frame), **options)
    assert log.order.tolist() == [2, 0, 1]
    assert log.clicked.tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (
            HEAD.assign(time=np.resize(["01/02/2025", "02/01/2025"], 300)),
            r"row 2, column 'time'.*--time-format",
        ),
        (HEAD.assign(click=HEAD.index % 3), r"row 4, column 'click': '2' is none of 0, 1"),
        (HEAD.drop(columns="click"), "--label-column"),
        (HEAD.assign(dwell=HEAD["click"] * 7.5), "'dwell' .* gives the label away"),
        (HEAD.assign(market_price=-1), "column 'market_price': '-1' is negative"),
        (HEAD[["time", "click"]], "no features"),
        (HEAD.assign(time=HEAD["affinity"].abs()), "'time' is named like a time.*--time-column"),
        (
            HEAD.assign(sent=HEAD["time"][::-1].to_numpy()).rename(columns={"time": "shown"}),
            "both hold times",
        ),
        (HEAD.assign(pctr=50 + HEAD["affinity"]), "'pctr': .* is not a pCTR between 0 and 1"),
        (HEAD.assign(pctr_a=0.1, pctr_b=0.2), "'pctr_a', 'pctr_b' all look like a pCTR"),
        (HEAD.assign(pctr=0.01 + 0.98 * HEAD["click"]), "'pctr' .* gives the label away"),
        (HEAD.assign(market_price=HEAD["click"] * 0.3), "'market_price' .* gives the label away"),
    ],
)
def test_bad_logs_are_refused(tmp_path, frame, message):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, frame))


def test_features_ignore_units_and_mark_gaps(tmp_path):
    frame = HEAD[["click", "followers"]]
    features = encoded(read(saved(tmp_path, frame)))
    np.testing.assert_array_equal(features[:, 1], frame["followers"].isna())
    assert features[features[:, 1] == 0, 0].std() == pytest.approx(1, abs=0.01)
    rescaled = frame.assign(followers=frame["followers"] * 1000 + 5)
    np.testing.assert_allclose(encoded(read(saved(tmp_path, rescaled))), features, atol=1e-6)


def test_test_rows_do_not_shape_the_features(tmp_path):
    changed = HEAD.copy()
    changed.loc[200:, ["affinity", "topic"]] = [99.0, "New"]
    rows = np.arange(200)
    first, second = (
        Features(read(saved(tmp_path, frame)), rows).of(rows).toarray() for frame in (HEAD, changed)
    )
    np.testing.assert_array_equal(first, second)


def test_only_the_commonest_categories_get_an_input(tmp_path):
    frame = CLICKS[["click"]].assign(ad_id=CLICKS.index % 500)
    assert encoded(read(saved(tmp_path, frame))).shape == (len(frame), MOST_CATEGORIES)


def test_trials_follow_time_and_share_no_auction_or_test_row(tmp_path):
    shuffled = CLICKS.sample(frac=1, random_state=0)
    log = read(saved(tmp_path, shuffled))
    trials = deal_trials(log, 5, 400, np.random.default_rng(0))
    times = shuffled["time"].to_numpy()
    for trial in trials:
        assert len(trial.auctions) == 400
        assert list(times[trial.auctions]) == sorted(times[trial.auctions])
        assert all(times[early].max() <= times[late].min() for early, late in pairwise(trial))
    rows = np.concatenate([rows for trial in trials for rows in (trial.auctions, trial.test)])
    assert len(set(rows)) == len(rows)


def test_few_clicks_mean_fewer_trials_and_then_a_refusal(tmp_path):
    def dealt(clicked_rows):
        frame = HEAD.assign(click=HEAD.index.isin(clicked_rows).astype(int))
        return deal_trials(read(saved(tmp_path, frame)), 10, 400, np.random.default_rng(0))

    assert len(dealt([3, 250, 260, 270])) == 3
    with pytest.raises(InputError, match="too few clicks to tell bidders apart: 1 in its training"):
        dealt([3, 250])


SECONDS = 1_700_000_000 + 3_700 * np.arange(300)
MOMENTS = pd.Series(pd.to_datetime(SECONDS, unit="s"))


def written(form):
    return MOMENTS.dt.strftime(form)


@pytest.mark.parametrize(
    "times",
    [
        {"time_ms": SECONDS * 10**3},
        {"eventMicros": SECONDS * 10**6},
        {"served": SECONDS * 10**9},
        {"zeit": SECONDS + 0.25},
        {"hour": written("%y%m%d%H")},
        {"stamp": written("%Y%m%d%H%M%S") + "000"},
        {"shown": MOMENTS},
        {"shown": written("%d/%m/%Y %H:%M")},
        {"shown": written("%b %d, %Y %H:%M:%S")},
        {"shown": written("%Y-%m-%d %H:%M:%S UTC")},
        {"date": written("%Y-%m-%d"), "time": written("%H:%M:%S")},
        {"date": written("%Y-%m-%d"), "time_ms": SECONDS * 10**3},
        {"day": written("%Y-%m-%d"), "served": SECONDS},
        {"shown": SECONDS, "click_time": MOMENTS.where(HEAD["click"] == 1)},
        {"timestamp": SECONDS - SECONDS[0]},
    ],
    ids="+".join,
)
@pytest.mark.parametrize("form", ["csv", "frame"])
def test_times_in_any_unit_and_order(tmp_path, times, form):
    frame = HEAD[["click", "affinity"]].assign(**times).sample(frac=1, random_state=0)
    log = read(saved(tmp_path, frame) if form == "csv" else frame)
    assert frame.index[log.order].tolist() == list(range(300))
    assert [column.name for column in log.features] == ["affinity"]


@pytest.mark.parametrize("times", [{"day": np.arange(300) // 50}, {"date": written("%Y-%m-%d")}])
def test_a_log_with_the_newest_first_is_reversed_within_its_days_too(times):
    log = read(HEAD[["click", "affinity"]].assign(**times)[::-1])
    assert log.order.tolist() == list(range(300))[::-1]


def test_durations_ids_and_large_counts_are_no_times():
    rng = np.random.default_rng(0)
    frame = HEAD[["click"]].assign(
        load_time=rng.random(300),
        user_id=rng.choice(SECONDS[:9], 300),
        views=rng.lognormal(21, 1, 300).round(),
        hour=rng.integers(0, 24, 300),
    )
    log = read(frame)
    assert log.sheet.column("time") is None
    assert len(log.features) == 4


def leaks():
    rng = np.random.default_rng(0)
    click, rows = CLICKS["click"], len(CLICKS)
    return {
        "text": click.map({1: "post", 0: None}),
        "negated": 1 - click,
        "boolean": click == 1,
        "nearly_exact": click ^ (rng.random(rows) < 0.04),
        "noisy": click + rng.normal(0, 0.2, rows),
        "in_the_middle": np.where(click, 0, rng.choice([-3, 3], rows)) + rng.normal(0, 0.3, rows),
        "gap_unless_clicked": CLICKS["affinity"].where(click == 1),
        "unique_when_clicked": ("c" + CLICKS.index.astype(str)).where(click == 1),
        "codes": 2 * rng.integers(0, 200, rows) + click,
        "purchase": click * (rng.random(rows) < 0.1),
    }


@pytest.mark.parametrize("kind", leaks())
def test_a_leak_of_any_type_is_refused_unless_it_is_vouched_for(kind):
    frame = CLICKS.assign(after=leaks()[kind])
    with pytest.raises(InputError, match=r"'after' .* gives the label away.*--ignore"):
        read(frame)
    assert "after" in [column.name for column in read(frame, keep="after").features]


def test_a_leak_is_found_among_rare_clicks_and_a_strong_feature_is_no_leak():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=20_000)
    click = rng.random(20_000) < 0.002
    with pytest.raises(InputError, match="'dwell'"):
        read(pd.DataFrame({"click": click, "x": signal, "dwell": click * (2 + signal**2)}))
    strong = pd.DataFrame({"click": 2.5 * signal + rng.logistic(size=20_000) > 1, "x": signal})
    assert len(read(strong).features) == 1


def test_whole_numbers_are_codes_only_where_that_predicts_better():
    rng = np.random.default_rng(0)
    code, count = rng.integers(0, 12, 3000), rng.poisson(6, 3000)
    logits = rng.normal(0, 1, 12)[code] + 0.3 * (count - 6) + rng.logistic(size=3000)
    frame = pd.DataFrame({"click": logits > 0, "C14": 15_700 + code, "visits": count})
    columns = read(frame).sheet.describe()["columns"]
    assert (columns["categorical"], columns["numeric"]) == (["C14"], ["visits"])
    assert read(frame, keep="C14").sheet.describe()["columns"]["numeric"] == ["C14", "visits"]


@pytest.mark.parametrize("name", ["price", "cost", "winning_bid", "CPM (USD)", "mediacost"])
def test_rivals_are_not_simulated_beside_what_may_be_a_price(name):
    frame = HEAD.rename(columns={"market_price": name})
    with pytest.raises(InputError, match=r"may hold prices.*--price-column.*--simulate-rivals"):
        read(frame)
    np.testing.assert_array_equal(read(frame, price_column=name).prices, HEAD["market_price"])
    assert read(frame, simulate_rivals=True).prices is None


def test_a_pctr_is_known_by_its_name_or_by_matching_the_click_rate(tmp_path):
    chances = (1 / (1 + np.exp(1.4 - HEAD["affinity"]))).round(4)
    bare = HEAD[["click", "market_price"]]
    for frame in (HEAD.assign(predicted_ctr=chances), bare.assign(score=chances)):
        np.testing.assert_array_equal(read(frame).pctrs, chances)
    for frame in (HEAD.assign(score=chances), bare.assign(score=chances / 10)):
        assert read(frame).pctrs is None
    path = saved(tmp_path, bare.assign(p=chances), header=False, sep=" ")
    with pytest.raises(InputError, match="--price-column 2"):
        read(path)
    np.testing.assert_array_equal(read(path, price_column=2).pctrs, chances)


def test_headings_that_are_numbers_and_labels_of_minus_one(tmp_path):
    frame = pd.DataFrame({"click": 2 * HEAD["click"] - 1, 101: HEAD["affinity"], 121: 0.5})
    path = saved(tmp_path, frame)
    with pytest.raises(InputError, match="--header"):
        read(path)
    np.testing.assert_array_equal(read(path, header=True).clicked, HEAD["click"])
