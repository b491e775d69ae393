import numpy as np
import pandas as pd
import pytest

from cext3.errors import InputError
from cext3.promotion import LiftSettings, analyse_lift
from cext3.promotion.lift import lift_interval


def posts():
    """Promotion triples the clicks of low-CTR posts and takes a quarter from high-CTR ones."""
    rows = [
        (promoted, 1000, prior, size * (factor if promoted else 1), 2 * size)
        for prior, factor in ((10, 3), (50, 1), (200, 0.75))
        for promoted in (0, 1)
        for size in (96, 100, 104, 100)
    ]
    columns = ["promoted", "prior_impressions", "prior_clicks", "clicks_7d", "impressions_14d"]
    return pd.DataFrame(rows, columns=columns)


def test_planted_lifts_are_recovered_by_stratum():
    lifts = {(x.stratum, x.kpi, x.day): x for x in analyse_lift(posts()).lifts}
    for stratum, planted in {"low": 200, "medium": 0, "high": -25}.items():
        lift = lifts[stratum, "clicks", 7]
        assert lift.low_pct < lift.lift_pct == pytest.approx(planted)
        assert (lift.promoted_posts, lift.organic_posts) == (4, 4)
        assert lifts[stratum, "impressions", 14].lift_pct == 0
    assert lifts["high", "clicks", 7].high_pct < 0


def test_each_filter_removes_its_post_and_says_so():
    table = posts().assign(
        campaigns=lambda t: t.promoted, spend=30, other_ads=0, commercial=0, prior_engagements=0
    )
    faults = {
        "campaigns": 2,
        "other_ads": 1,
        "commercial": 1,
        "spend": 29,
        "prior_clicks": 0,
        "prior_impressions": 50_000,
        "prior_engagements": 2000,
    }
    promoted_post = table.iloc[[4]]
    extra = [promoted_post.assign(**{column: value}) for column, value in faults.items()]
    extra.append(promoted_post.assign(prior_impressions=20_000, prior_clicks=10_000))
    analysis = analyse_lift(pd.concat([table, *extra]))
    assert [count.removed for count in analysis.filters] == [1] * 8
    assert analysis.lifts == analyse_lift(table).lifts
    assert [count.removed for count in analyse_lift(posts()).filters].count(None) == 5


def test_intervals_cover_the_true_lift_of_skewed_counts():
    rng = np.random.default_rng(1)
    bounds = np.array(
        [lift_interval(2 * rng.lognormal(size=200), rng.lognormal(size=200)) for _ in range(1000)]
    )
    assert 0.93 < np.mean((bounds[:, 1] < 100) & (bounds[:, 2] > 100)) < 0.97


def test_what_cannot_be_estimated_is_nan():
    assert np.isnan(lift_interval(np.ones(3), np.zeros(3))).all()
    np.testing.assert_equal(lift_interval(np.array([2.0]), np.ones(3)), (100, np.nan, np.nan))
    lifts = analyse_lift(posts(), LiftSettings(ctr_edges=(0.9,))).lifts
    assert all(np.isnan(x.lift_pct) == (x.stratum == "high") for x in lifts)


@pytest.mark.parametrize(
    ("message", "spoil"),
    [
        ("lacks prior_clicks", lambda t: t.drop(columns="prior_clicks")),
        ("an outcome", lambda t: t.drop(columns=["clicks_7d", "impressions_14d"])),
        (r"clicks_7d\[0\] is nan", lambda t: t.assign(clicks_7d=np.nan)),
        (r"promoted\[0\] is 2", lambda t: t.assign(promoted=2)),
        ("exceeds prior_impressions", lambda t: t.assign(prior_impressions=1)),
        ("0 promoted .* spend of at least 30: 12", lambda t: t.assign(spend=1)),
    ],
)
def test_bad_tables_are_explained(message, spoil):
    with pytest.raises(InputError, match=message):
        analyse_lift(spoil(posts()))
