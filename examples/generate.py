"""Write the example tables beside this script. They are synthetic and describe no real person."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

SEGMENTS = {"Gaming": 200, "Cooking": 100, "Travel": 50, "Jazz": 30, "Chess": 20}
AXES = [f"emb_{axis}" for axis in range(5)]


def users(rng: np.random.Generator) -> pd.DataFrame:
    groups = rng.permutation(np.repeat(np.arange(len(SEGMENTS)), list(SEGMENTS.values())))
    centres = rng.normal(0, 0.6, (len(SEGMENTS), len(AXES)))
    table = pd.DataFrame(rng.normal(centres[groups], 0.4).round(3), columns=AXES)
    table.insert(0, "user_id", 70_001 + np.sort(rng.choice(9_000, len(groups), replace=False)))
    table.insert(1, "segment", np.array(list(SEGMENTS))[groups])
    table.insert(2, "weight", rng.lognormal(0, 0.4, len(groups)).round(2))
    return table


def creators(audience: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Most crowd around the largest segment."""
    homes = rng.choice(list(SEGMENTS), 60, p=[0.85, 0.1, 0.05, 0, 0])
    centres = audience.groupby("segment")[AXES].mean().loc[homes]
    table = pd.DataFrame(rng.normal(centres, 0.25).round(3), columns=AXES)
    table.insert(0, "creator_id", [f"c{number:02}" for number in range(len(homes))])
    return table


def ratings(audience: pd.DataFrame, rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    """Users meet items near their own position, and like the nearest best."""
    positions, models = audience[AXES].to_numpy(), rng.choice(len(audience), 120)
    items = rng.normal(positions[models], 0.3)
    topics = audience["segment"].to_numpy()[models]
    # Each of the first 60 items has a creator of its own, who also made the items nearest to it.
    makers = np.linalg.norm(items[:, None] - items[:60], axis=2).argmin(axis=1)
    catalogue = [
        (item + 1, f"{topics[item]} video {item + 1}", f"{topics[maker]} channel {maker + 1}")
        for item, maker in enumerate(makers)
    ]
    rows = []
    for user, position in zip(audience["user_id"][:200], positions, strict=False):
        distance = np.linalg.norm(items - position, axis=1)
        for item in rng.choice(len(items), 12, replace=False, p=softmax(-4 * distance)):
            stars = np.clip(np.rint(rng.normal(6 - 2 * distance[item], 0.7)), 1, 5)
            rows.append((user, item + 1, int(stars), rng.integers(1_700_000_000, 1_710_000_000)))
    return {
        "ratings": pd.DataFrame(rows, columns=["user_id", "item_id", "rating", "timestamp"]),
        "items": pd.DataFrame(catalogue, columns=["item_id", "title", "creator"]),
    }


def clicks(rng: np.random.Generator, rows: int = 6_000) -> pd.DataFrame:
    topic = rng.choice(len(SEGMENTS), rows, p=np.array(list(SEGMENTS.values())) / 400)
    mobile, affinity = rng.random(rows) < 0.6, rng.normal(0, 1, rows)
    followers = rng.lognormal(5, 1.5, rows).round()
    appeal = np.array([-0.4, 0.3, 0.0, 0.9, -1.0])[topic] + 0.5 * mobile + affinity
    chance = expit(appeal + 0.3 * (np.log1p(followers) - 5) - 1.6)
    minutes = pd.to_timedelta(np.sort(rng.integers(0, 14 * 24 * 60, rows)), unit="min")
    return pd.DataFrame(
        {
            "time": (pd.Timestamp("2025-03-01") + minutes).strftime("%Y-%m-%d %H:%M"),
            "click": (rng.random(rows) < chance).astype(int),
            "market_price": (0.05 * rng.lognormal(0.15 * appeal, 0.5)).round(3),
            "topic": np.array(list(SEGMENTS))[topic],
            "device": np.where(rng.random(rows) < 0.03, "", np.where(mobile, "phone", "desktop")),
            "affinity": affinity.round(2),
            "followers": pd.Series(followers).mask(rng.random(rows) < 0.1).astype("Int64"),
        }
    )


def posts(rng: np.random.Generator, rows: int = 600) -> pd.DataFrame:
    """Promotion doubles the reach of weak posts here, and cuts that of strong ones by a fifth."""
    promoted = rng.permutation(np.arange(rows) % 2)
    ctr, seen = rng.uniform(0.01, 0.13, rows), rng.integers(2_000, 20_000, rows)
    effect = np.where(promoted, np.select([ctr < 0.05, ctr < 0.09], [2.0, 1.5], 0.8), 1.0)
    table = pd.DataFrame(
        {
            "post_id": [f"p{number:03}" for number in range(rows)],
            "promoted": promoted,
            "spend": promoted * rng.integers(20, 200, rows),
            "prior_impressions": seen,
            "prior_clicks": rng.binomial(seen, ctr),
        }
    )
    reach = 40_000 * ctr * effect * rng.lognormal(0, 0.4, rows)
    impressions = clicked = engaged = np.zeros(rows, dtype=int)
    for day, share in ((7, 1.0), (14, 0.4)):
        shown = rng.poisson(share * reach)
        new_clicks = rng.binomial(shown, ctr)
        table[f"impressions_{day}d"] = impressions = impressions + shown
        table[f"clicks_{day}d"] = clicked = clicked + new_clicks
        table[f"engagements_{day}d"] = engaged = engaged + rng.binomial(new_clicks, 0.15)
    return table


def main() -> None:
    rng = np.random.default_rng(0)
    audience = users(rng)
    tables = {
        "users": audience,
        "creators": creators(audience, rng),
        **ratings(audience, rng),
        "clicks": clicks(rng),
        "posts": posts(rng),
    }
    for name, table in tables.items():
        table.to_csv(Path(__file__).with_name(f"{name}.csv"), index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
