"""`promote`, `lift` and the bidder at two sizes, beside release 0.1.0.

Today's commands do more: `promote` replays the whole log and sweeps budgets, and `lift` adjusts for
covariates. So the release is set against `promote` on equal work, and the defaults are timed alone.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.release import HEADER, Checkout, checkouts, compared
from benchmarks.timing import print_table

SIZES = (20_000, 200_000)
_CATEGORIES = (4, 12, 60, 400, 5000)
_BIDS = """
import json, time
import numpy as np
from cext3.promotion import Bidder, Network

rng, count = np.random.default_rng(0), 5000
model, features = Network.logistic(rng.normal(0, 0.3, 20), -1), rng.normal(size=(count, 20))
labels = (rng.random(count) < model.predict(features)).astype(int).tolist()
found = {}
for strategy in ("value_only", "expected_fisher", "coverage"):
    terms = {"budget": count / 5, "auctions": count, "validation": (features[:500], labels[:500])}
    bidder = Bidder(model, strategy=strategy, **terms)
    times = []
    for row, label, rival in zip(features, labels, rng.uniform(0, 1, count).tolist()):
        start = time.perf_counter()
        bid = bidder.bid(row)
        placed = time.perf_counter()
        won = bid.amount * bid.pctr > rival
        bidder.settle(bid, won, label=label if won else None)
        times.append((placed - start, time.perf_counter() - placed))
    found[strategy] = [*np.median(times, axis=0), np.mean(times, axis=0).sum()]
print(json.dumps(found))
"""


def click_log(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    columns, logits = {}, np.full(rows, -3.0)
    for count in _CATEGORIES:
        codes = np.minimum(rng.zipf(1.3, rows), count) - 1
        columns[f"one_of_{count}"] = np.char.add("v", codes.astype(str))
        logits += rng.normal(0, 0.35, count)[codes]
    for index, effect in enumerate((0.3, -0.3, 0.1, 0.0)):
        columns[f"amount_{index}"] = (amounts := rng.normal(size=rows)).round(3)
        logits += effect * amounts
    prices = np.exp(0.3 * logits + rng.normal(1, 0.6, rows)).round(3)
    clicks = (rng.random(rows) < expit(logits)).astype(int)
    return pd.DataFrame(columns | {"market_price": prices, "click": clicks})


def posts(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    shown, ctr = rng.integers(50, 40_000, rows), rng.beta(3, 60, rows)
    promoted = rng.random(rows) < expit(10 * ctr - 1.5)
    columns = {"post_id": np.arange(rows), "promoted": promoted.astype(int)}
    columns |= {"prior_impressions": shown, "prior_clicks": rng.binomial(shown, ctr)}
    for outcome, rate in (("impressions_7d", 2), ("clicks_7d", 2 * ctr)):
        columns[outcome] = rng.poisson(rate * shown * rng.lognormal(0.2 * promoted, 0.5))
    return pd.DataFrame(columns)


def bid_rows(both: tuple[Checkout, Checkout]) -> list[list[str]]:
    laps = [[json.loads(each.python("-c", _BIDS)) for each in both] for _ in range(3)]
    rows = []
    for strategy in laps[0][0]:
        old, new = np.min([[times[strategy] for times in lap] for lap in laps], axis=0)
        cells = (f"{1e6 * b:.1f} µs, {b / a:.2f}" for a, b in zip(old, new, strict=True))
        rows.append([f"`{strategy}`", *cells])
    return rows


def command_tables(both: tuple[Checkout, Checkout], folder: Path) -> None:
    rng, equal, defaults = np.random.default_rng(0), [], []
    for size in SIZES:
        click_log(size, rng).to_csv(clicks := folder / f"clicks{size}.csv", index=False)
        posts(size, rng).to_csv(table := folder / f"posts{size}.csv", index=False)
        promote = ("-m", "cext3", "promote", clicks)
        work = ("--trials=4", f"--auctions={size // 20}")
        old, today = both
        costs = [old.timed(*promote, *work), today.timed(*promote, *work, "--budgets=none")]
        equal.append([f"`promote`, {size:,} rows, a fifth of them auctioned", *compared(costs)])
        for command in (promote, ("-m", "cext3", "lift", table)):
            cost = today.timed(*command)
            defaults.append([f"`{command[2]}`, {size:,} rows", *(f"{s:.1f} s" for s in cost)])
    print_table(["On equal work", *HEADER], equal)
    print_table(["With defaults", "Time", "Processor time"], defaults)


def main() -> None:
    with checkouts() as both:
        header = ["Median bid", "Median settling", "Mean of both together"]
        print_table(["Time, and ratio to 0.1.0", *header], bid_rows(both))
        for each in both:  # compiles the commands' bytecode
            each.python("-m", "cext3", "lift", "examples/posts.csv")
        command_tables(both, both[1].folder.parent)


if __name__ == "__main__":
    main()
