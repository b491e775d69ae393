"""The tables of `cext3 compare`."""

import pandas as pd
import xarray as xr

from cext3.advice.comparison import BASELINE, TRUNCATION_ALONE
from cext3.advice.labels import shortened
from cext3.advice.verdict import (
    Recommendation,
    gain,
    labels,
    mismatch_cut,
    segment_gains,
    with_resampled,
)
from cext3.report.estimate import Estimate
from cext3.report.table import Table
from cext3.study.statistics import Interval

_GAIN = ["gain_pct", "gain_low", "gain_high"]


def _gain_columns(interval: Interval) -> dict[str, float]:
    return dict(zip(_GAIN, interval, strict=True))


def _gain_texts(data: pd.DataFrame) -> list[Estimate]:
    return [Estimate(Interval(*row), unit="%") for row in data[_GAIN].to_numpy()]


def ranking_table(results: xr.Dataset) -> Table:
    scores = with_resampled(results).isel(condition=0)
    data = pd.DataFrame(
        {
            "method": name,
            "welfare": float(scores.sel({"method": name, "draw": 0}).mean()),
            **_gain_columns(gain(scores, name)),
            **{
                key: results[key].sel({"method": name}).item()
                for key in ("lever", "observes", "changes")
            },
            "allowed": bool(results["allowed"].sel({"method": name})),
            "mismatch_cut_pct": mismatch_cut(scores, name),
        }
        for name in labels(results, "method")
    ).sort_values("welfare", ascending=False, kind="stable", ignore_index=True)
    shown = pd.DataFrame(
        {
            "method": data["method"],
            "welfare": data["welfare"].map("{:.4f}".format),
            "gain": _gain_texts(data),
            "cut in mismatch": data["mismatch_cut_pct"].map("{:z.1f}%".format),
            "lever": data["lever"],
            "allowed": data["allowed"].map({True: "yes", False: "no"}),
            "must observe": data["observes"],
        }
    )
    shown.loc[data["method"] == BASELINE, ["gain", "cut in mismatch", "allowed"]] = [
        "baseline",
        "",
        "yes",
    ]
    data.loc[data["method"] == BASELINE, "allowed"] = True
    if data["allowed"].all():
        del shown["allowed"]
    notes = [
        f"Gains over no intervention on {results.sizes['seed']} paired seeds. The 95% intervals "
        "cover creators' random steps and the sampling of users."
    ]
    if TRUNCATION_ALONE in labels(results, "method"):
        notes.append(
            f"Matching methods also cut each user's pool to the best creators. {TRUNCATION_ALONE} "
            "shows that cut alone, which your recommender may make already."
        )
    if (data["lever"] == "placement").any():
        notes.append("central places creators itself: a yardstick, and never recommended.")
    return Table("Methods, from the best", data, shown, notes=notes)


def segment_table(results: xr.Dataset, method: str) -> Table:
    utility, gains = results["segment_utility"].mean("seed"), segment_gains(results, method)
    data = pd.DataFrame(
        {
            "segment": labels(results, "segment"),
            "users": results["users"].values,
            "share": results["share"].values,
            "utility_before": utility.sel({"method": BASELINE}).values,
            "utility_after": utility.sel({"method": method}).values,
        }
    )
    data[_GAIN] = gains
    data["outcome"] = [
        "gains" if g.low > 0 else "loses" if g.high < 0 else "unclear" for g in gains
    ]
    data = data.sort_values("gain_pct", ascending=False, kind="stable", ignore_index=True)
    shown = pd.DataFrame(
        {
            "segment": data["segment"].map(lambda name: shortened(name, 72)),
            "users": data["users"].map("{:,}".format),
            "share": data["share"].map("{:.1%}".format),
            "before": data["utility_before"].map("{:.4f}".format),
            "after": data["utility_after"].map("{:.4f}".format),
            "gain": _gain_texts(data),
            "outcome": data["outcome"],
        }
    )
    return Table(f"Who gains and who loses under {method}", data, shown)


def world_table(verdict: Recommendation) -> Table | None:
    if not verdict.checks:
        return None
    data = pd.DataFrame(
        {
            "condition": check.condition,
            "leader": check.leader,
            **_gain_columns(check.gain),
            "status": check.status,
            "mismatch_cut_pct": check.mismatch_cut,
        }
        for check in verdict.checks
    )
    shown = pd.DataFrame(
        {
            "world": data["condition"],
            f"gain of {verdict.featured}": _gain_texts(data),
            "cut in mismatch": data["mismatch_cut_pct"].map("{:z.1f}%".format),
            "clearly better": data["leader"].where(data["status"] == "flips"),
        }
    )
    notes = [
        "The best methods as assumed go on to these worlds, whose intervals leave out the sampling "
        "of users. The game sets no value on variety, so a gain from creators' leaving is not "
        "counted in the range."
    ]
    return Table("Does the winner hold?", data, shown, notes=notes)


def weights_table(results: xr.Dataset, method: str) -> Table | None:
    """Return what `method` settles on for each segment, if it sets anything by segment."""
    chosen = results.sel({"method": method})
    if not (dial := chosen["dial"].item()):
        return None
    data = pd.DataFrame(
        {
            "segment": labels(results, "segment"),
            dial: chosen["setting"].mean("seed").values,
            "sd_over_seeds": chosen["setting"].std("seed", ddof=1).values,
        }
    )
    return Table(f"Settings of {method} in the final epochs", data)
