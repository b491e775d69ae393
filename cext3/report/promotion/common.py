"""Names, table layout and plotting that the promotion reports share."""

import json
from collections.abc import Iterable
from typing import Any

import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from cext3.report.claim import Claim, Measurement, all_of, positive
from cext3.report.estimate import Estimate
from cext3.report.prose import Finding, listed, sentence
from cext3.report.style import PALETTE, plot_intervals
from cext3.report.table import Table
from cext3.study.statistics import NO_INTERVAL, Interval, mean_interval, ratio_interval

Row = dict[str, str | Estimate]

_LABELS = {
    "base": "Base model",
    "fisher_oracle": "Fisher oracle",
    "coverage_label_free": "Coverage, label-free",
    "coverage_gated": "Coverage, label-free, gated",
    "expected_fisher": "Expected Fisher",
    "expected_fisher_only": "Expected Fisher, beta 0",
    "proposed": "Slides' bidder",
    "proposed_adaptive": "Slides' bidder, adaptive pacer",
    "pctr_linear": "pCTR-linear",
    "pctr_weighted": "pCTR-weighted",
    "zeroth_order_printed": "Zeroth order, as printed",
    "pid": "PID",
    "linear_programme": "Re-solved LP",
    "audience_aware": "Audience-aware",
}
_BIDDERS = (
    *("expected_fisher", "proposed", "value_only", "uniform", "uncertainty_only", "pctr_linear"),
    *("expected_fisher_only", "proposed_adaptive", "entropy"),
)
BIDDER_COLOURS = dict(zip(_BIDDERS, PALETTE, strict=False))
BIDDER_COLOURS["coverage"] = "#661100"


def label(name: object) -> str:
    return _LABELS.get(str(name), str(name).replace("_", " ").capitalize())


def names(cell: xr.Dataset | xr.DataArray, dimension: str) -> list[Any]:
    return list(cell[dimension].values.tolist())


def settings(cell: xr.Dataset) -> dict[str, Any]:
    return dict(json.loads(cell.attrs["config"])["experiment"])


def intervals(values: xr.DataArray, dimension: str) -> list[Interval]:
    """The mean over trials, for each label of the other dimension."""
    return [mean_interval(row) for row in values.transpose(dimension, "trial").values]


def interval_table(cell: xr.Dataset, title: str, rows: Iterable[Row], *notes: str) -> Table:
    """Lay out rows of labels and entries. In the CSV an interval takes three columns."""
    data, shown = [], list(rows)
    for row in shown:
        flat: dict[str, object] = {}
        for heading, entry in row.items():
            name = heading.lower().replace(" ", "_")
            value = entry.value if isinstance(entry, Estimate) else entry
            if isinstance(value, Interval):
                flat |= {name: value.mean, f"{name}_low": value.low, f"{name}_high": value.high}
            else:
                flat[name] = value
        data.append(flat)
    method = f"Trials: {cell.sizes['trial']}. Brackets hold 95% intervals; differences are paired."
    labels = [heading for heading, entry in shown[0].items() if isinstance(entry, str)]
    # The name of a method leads its row, since that is what a narrow screen keeps in view.
    labels.sort(key=lambda heading: heading not in ("Bidder", "Estimate"))
    return Table(
        title,
        pd.DataFrame(data),
        pd.DataFrame(dict.fromkeys(labels) | row for row in shown),
        notes=[*notes, method],
        name_columns=len(labels),
    )


def plot_rows(axes: Axes, values: xr.DataArray, dimension: str, xlabel: str) -> None:
    """One interval for each label of `dimension`, from the top down."""
    palette = {label(name): BIDDER_COLOURS.get(name, "0.3") for name in values[dimension].values}
    plot_intervals(axes, list(palette), intervals(values, dimension), palette)
    axes.set_xlabel(xlabel)
    axes.locator_params(axis="x", nbins=4)


def first_by(values: xr.DataArray, dimension: str, topic: str, quantity: str) -> Finding:
    """Name the label with the highest mean, and any that it is not clearly ahead of."""
    ranked = sorted(
        names(values, dimension), key=lambda k: -float(values.sel({dimension: k}).mean())
    )
    first, *others = (values.sel({dimension: name}).values for name in ranked)
    leads = [Estimate.mean(first - other, "+.4f", better=1) for other in others]
    close = [f"“{label(k)}”" for k, lead in zip(ranked[1:], leads, strict=True) if lead.outcome < 1]
    margin = (
        sentence("Its lead is within noise over {}", listed(close))
        if close
        else sentence("It leads the next, “{}”, by {}", label(ranked[1]), leads[0])
    )
    level = Estimate.mean(first, "+.4f")
    text = sentence("By {}, “{}” is first, at {}. {}.", quantity, label(ranked[0]), level, margin)
    return Finding(topic, text, is_headline=True)


def fisher_comparison(
    cell: xr.Dataset,
    auc_gain: xr.DataArray,
    log_loss: xr.DataArray,
    pairs: Iterable[tuple[str, str]],
) -> Table:
    """Paired differences for (Fisher method, rival) labels of the arrays' last dimension."""
    dimension = auc_gain.dims[-1]
    rows: list[Row] = []
    for fisher, rival in pairs:
        ours, theirs = (auc_gain.sel({dimension: name}) for name in (fisher, rival))
        losses = [log_loss.sel({dimension: name}) for name in (fisher, rival)]
        # A ratio to a gain that may be zero has no bounded interval.
        ratio = ratio_interval(ours, theirs) if mean_interval(theirs).low > 0 else NO_INTERVAL
        rows.append(
            {
                "Method": label(fisher),
                "Against": label(rival),
                "AUC difference": Estimate.mean(ours - theirs, "+.4f", better=1),
                "Log loss difference": Estimate.mean(losses[0] - losses[1], "+.4f", better=-1),
                "Ratio of AUC gains": Estimate(ratio, ".2f"),
            }
        )
    note = "A ratio is left out where the other method's gain is not clear of zero."
    return interval_table(cell, "Expected Fisher less each other method", rows, note)


def doubling_claim(source: str, auc_gain: xr.DataArray, fisher: str, rival: str) -> Claim:
    """Does a Fisher method gain at least twice the AUC that `rival` gains?"""
    gains = [auc_gain.sel({auc_gain.dims[-1]: name}).values for name in (fisher, rival)]
    ours, theirs, excess = (Estimate.mean(x, "+.4f") for x in (*gains, gains[0] - 2 * gains[1]))
    return Claim(
        source,
        f"{label(fisher)} gains at least twice the AUC of: {label(rival)}",
        "Not in the slides",
        f"{ours.point()} against {theirs.point()}; excess over twice {excess}",
        all_of([positive(excess.interval), positive(ours.interval)]),
        [
            Measurement("The first's gain in AUC, less twice the second's", excess),
            Measurement(f"Gain in AUC: {label(fisher)}", ours),
            Measurement(f"Gain in AUC: {label(rival)}", theirs),
        ],
        ["fisher"],
    )
