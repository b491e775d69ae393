"""The creators' side of `cext3 compare`: who is paid what, and who is watched."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cext3.advice.comparison import BASELINE
from cext3.advice.labels import shortened
from cext3.advice.platform import FittedPlatform
from cext3.advice.verdict import labels
from cext3.advice.worlds import WITH_EXIT
from cext3.report.table import Table

_NOTICEABLE = 0.05
_SHOWN_AT_EACH_END, _AUDIENCES_SHOWN = 5, 5


def creators_side(results: xr.Dataset, method: str, leave_below: float) -> dict[str, Any]:
    """Counts are means over the seeds, in which creators take other steps."""
    before, after = (results["income"].sel({"method": m}).values for m in (BASELINE, method))
    payout = results["payout"].mean("seed")
    change = np.divide(after, before, out=np.full(after.shape, np.nan), where=before > 0) - 1
    winners, losers = after > before * (1 + _NOTICEABLE), after < before * (1 - _NOTICEABLE)
    least = leave_below * results["start_income"].values

    def count(chosen: np.ndarray) -> int:
        return round(float(chosen.sum(axis=1).mean()))

    def median(chosen: np.ndarray) -> float | None:
        known = change[chosen & ~np.isnan(change)]
        return 100 * float(np.median(known)) if len(known) else None

    remaining = None
    if WITH_EXIT in labels(results, "condition"):
        left = results["remaining"].sel(condition=WITH_EXIT).mean("seed")
        remaining = {m: round(float(left.sel({"method": m}))) for m in (BASELINE, method)}
    return {
        "method": method,
        "creators": before.shape[1],
        "total_payout": float(payout.sel({"method": method})),
        "total_payout_without": float(payout.sel({"method": BASELINE})),
        "gain": count(winners),
        "median_gain_pct": median(winners),
        "lose": count(losers),
        "median_loss_pct": median(losers),
        "budget_moved_pct": 50 * float(np.abs(after - before).sum(axis=1).mean()),
        "would_leave": count(after < least),
        "would_leave_without": count(before < least),
        "leave_below": leave_below,
        "remaining_with_exit": remaining,
    }


def side_sentences(side: dict[str, Any]) -> list[str]:
    def group(key: str, median: float | None) -> str:
        return f"{side[key]:,} {key}" + ("" if median is None else f" (median {median:+.0f}%)")

    ratio = (
        side["total_payout"] / side["total_payout_without"] if side["total_payout_without"] else 0
    )
    sentences = [
        f"Unscaled, {side['method']} pays out {ratio:.0%} of what engagement pay does. Incomes "
        "here are shares of one budget, the same under both; if any pay is negative, all is "
        "lifted until the lowest is zero.",
        f"Of {side['creators']:,} creators, {group('gain', side['median_gain_pct'])} and "
        f"{group('lose', side['median_loss_pct'])} more than {_NOTICEABLE:.0%} of their income. "
        f"{side['budget_moved_pct']:.0f}% of the budget changes hands.",
        f"{side['would_leave']:,} end below {side['leave_below']:.0%} of their income at the "
        f"start, and would leave (--leave-below), against {side['would_leave_without']:,} without "
        "intervention.",
    ]
    if remaining := side["remaining_with_exit"]:
        sentences.append(
            f"Where they do leave, and the rest respond, {remaining[side['method']]:,} remain, "
            f"against {remaining[BASELINE]:,} without intervention."
        )
    return sentences


def income_table(results: xr.Dataset, method: str, leave_below: float) -> Table | None:
    if "creator" not in results.coords:
        return None
    start, income = results["start_income"], results["income"]
    before, after = (100 * income.sel({"method": m}).mean("seed") for m in (BASELINE, method))
    leaves = income.sel({"method": method}) < leave_below * start
    data = pd.DataFrame(
        {
            "creator": labels(results, "creator"),
            "name": labels(results, "creator_name"),
            "start_pct": 100 * start.mean("seed"),
            "without_pct": before,
            "with_pct": after,
            "change_pct": 100 * (after / before.where(before > 0) - 1),
            "leaves_in_share_of_seeds": leaves.mean("seed"),
        }
    ).iloc[np.argsort((before - after).values, kind="stable")]
    ends = data
    if len(data) > 2 * _SHOWN_AT_EACH_END:
        ends = pd.concat([data.head(_SHOWN_AT_EACH_END), data.tail(_SHOWN_AT_EACH_END)])
    shown = pd.DataFrame(
        {
            "creator": ends["name"].map(shortened),
            "at the start": ends["start_pct"].map("{:.2f}%".format),
            "without": ends["without_pct"].map("{:.2f}%".format),
            f"under {method}": ends["with_pct"].map("{:.2f}%".format),
            "change": ends["change_pct"].map("{:+z.0f}%".format, na_action="ignore"),
            "would leave": ends["leaves_in_share_of_seeds"].map("in {:.0%} of seeds".format),
        }
    )
    notes = ["Shares of the budget: the largest gains and the largest losses. The CSV has all."]
    return Table(
        f"Creators' income under {method}", data.reset_index(drop=True), shown, notes=notes
    )


def audience_table(results: xr.Dataset, platform: FittedPlatform) -> Table | None:
    """Set the game's audiences beside the log's, in which each user counts alike."""
    if "creator" not in results.coords:
        return None
    count, mass = results.sizes["creator"], platform.base.population.mass
    liked = platform.log.liked.sign()
    weights = (1 if mass is None else mass) / np.maximum(liked.sum(axis=1), 1)
    observed = weights @ liked[:, :count]
    data = pd.DataFrame(
        {
            "creator": labels(results, "creator"),
            "name": labels(results, "creator_name"),
            "observed_pct": 100 * observed / observed.sum(),
            "simulated_pct": 100 * results["start_audience"].mean("seed"),
            "simulated_end_pct": 100 * results["audience"].sel({"method": BASELINE}).mean("seed"),
        }
    )
    edges = sorted({*range(min(_AUDIENCES_SHOWN + 1, count)), count // 4, count // 2, count})
    rows = [
        [
            shortened(data["name"][first]) if last == first + 1 else f"ranks {first + 1} to {last}",
            *data.iloc[first:last, 2:].sum().map("{:.2f}%".format),
        ]
        for first, last in pairwise(edges)
    ]
    shown = pd.DataFrame(rows, columns=["creator", "observed", "simulated", "at the end"])
    misplaced = (data["observed_pct"] - data["simulated_pct"]).abs().sum() / 2
    notes = [
        f"The game starts with {misplaced:.0f}% of the audience at other creators than in the log. "
        "Quality is fitted to these shares, so the held-out gain is the sterner test. The log "
        "counts a user once for each creator, which flattens the top. The end is that of an "
        "episode without intervention."
    ]
    return Table("Audience shares, simulated beside observed", data, shown, notes=notes)
