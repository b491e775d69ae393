"""Experiment 1: selection from a pool."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from cext3.report.claim import Claim, Measurement, positive, within
from cext3.report.estimate import Estimate
from cext3.report.promotion.common import (
    Row,
    doubling_claim,
    first_by,
    fisher_comparison,
    interval_table,
    label,
    names,
    plot_rows,
    settings,
)
from cext3.report.prose import Finding
from cext3.report.style import PALETTE, panels
from cext3.report.table import Table

PUBLISHED_AUC = {"base": 0.9136, "random": 0.9143, "coverage": 0.9161, "fisher_oracle": 0.9167}
PUBLISHED_LOSS = {"base": 0.3794, "random": 0.3777, "coverage": 0.3751, "fisher_oracle": 0.3732}
_COVERAGES = ("coverage", "coverage_label_free", "coverage_gated")
_MAPPED = ("random", "coverage", "fisher_oracle", "expected_fisher")


def _change(values: xr.DataArray) -> xr.DataArray:
    return values - values.sel(selection="base", drop=True)


def quality_table(cell: xr.Dataset) -> Table:
    rows: list[Row] = [
        {
            "Selection": label(method),
            "AUC": Estimate(float(cell.auc.sel(selection=method).mean()), ".4f"),
            "AUC change": Estimate.mean(_change(cell.auc).sel(selection=method), "+.4f", better=1),
            "Published AUC": Estimate(PUBLISHED_AUC.get(method, np.nan), ".4f"),
            "Log loss": Estimate(float(cell.log_loss.sel(selection=method).mean()), ".4f"),
            "Log loss change": Estimate.mean(
                _change(cell.log_loss).sel(selection=method), "+.4f", better=-1
            ),
            "Published log loss": Estimate(PUBLISHED_LOSS.get(method, np.nan), ".4f"),
        }
        for method in names(cell, "selection")
    ]
    chosen = settings(cell)
    title = f"Experiment 1: {chosen['picks']} picks, {chosen['test']:,} test rows"
    note = (
        "Coverage and the Fisher oracle see the pool's labels. "
        f"Whole pool adds all {chosen['pool']:,} rows, for scale."
    )
    return interval_table(cell, title, rows, note)


def fisher_table(cell: xr.Dataset) -> Table:
    pairs = [
        ("expected_fisher", name) for name in names(cell, "picker") if name != "expected_fisher"
    ]
    return fisher_comparison(cell, _change(cell.auc), cell.log_loss, pairs)


def quality_figure(cell: xr.Dataset) -> Figure:
    figure, (left, right) = panels(2, size=(3.8, 3.0), sharey=True)
    for axes, values, name in ((left, cell.auc, "AUC"), (right, cell.log_loss, "log loss")):
        plot_rows(
            axes, _change(values).drop_sel(selection="base"), "selection", f"Change in test {name}"
        )
    return figure


def picks_figure(cell: xr.Dataset) -> Figure:
    """The t-SNE maps, if the cell holds one, and Theorem 1's G for every method."""
    mapped = "embedding" in cell
    figure = Figure((8.4, 4.8) if mapped else (6.0, 2.6), layout="constrained")
    grid = figure.add_gridspec(1 + mapped, 1)
    bottom = figure.add_subfigure(grid[-1])
    if mapped:
        top = figure.add_subfigure(grid[0])
        points = cell.embedding.values
        for axes, method in zip(top.subplots(1, len(_MAPPED)), _MAPPED, strict=True):
            picked = cell.picked.sel(picker=method).values[0]
            axes.scatter(*points.T, s=5, color="0.8", linewidths=0)
            axes.scatter(*points[picked].T, s=12, color=PALETTE[3], linewidths=0)
            axes.set(title=label(method), xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2")
    xlabel = "Uncertainty G left per validation row (lower is better)"
    plot_rows(bottom.subplots(), cell.uncertainty, "picker", xlabel)
    return figure


def findings(cell: xr.Dataset) -> list[Finding]:
    gains = _change(cell.auc).sel(selection=names(cell, "picker"))
    return [first_by(gains, "selection", "", "the mean change in test AUC")]


def claims(cell: xr.Dataset) -> list[Claim]:
    source = f"Slides, experiment 1 ({settings(cell)['test']:,} test rows)"
    found = []
    for method in ("coverage", "fisher_oracle"):
        for name, values, published, sign in (
            ("AUC", cell.auc, PUBLISHED_AUC, 1),
            ("log loss", cell.log_loss, PUBLISHED_LOSS, -1),
        ):
            lead = Estimate.mean(
                sign * (values.sel(selection=method) - values.sel(selection="random")), "+.4f"
            )
            found.append(
                Claim(
                    source,
                    f"{label(method)} beats random selection on {name}",
                    f"by {sign * (published[method] - published['random']):+.4f}",
                    f"by {lead}",
                    positive(lead.interval),
                    [Measurement(f"Lead in {name} over Random: {label(method)}", lead)],
                    ["quality"],
                )
            )

    margin = PUBLISHED_AUC["fisher_oracle"] - PUBLISHED_AUC["random"]
    gap = Estimate.mean(
        cell.auc.sel(selection="fisher_oracle") - cell.auc.sel(selection="coverage"), "+.4f"
    )
    drop = Estimate.mean(
        cell.uncertainty.sel(picker="random") - cell.uncertainty.sel(picker="coverage"), "+.3f"
    )
    found += [
        Claim(
            source,
            f"Coverage is close to the oracle: within {margin:.4f} AUC, its lead on random",
            f"behind by {PUBLISHED_AUC['fisher_oracle'] - PUBLISHED_AUC['coverage']:+.4f}",
            f"behind by {gap}",
            within(gap.interval, margin),
            [Measurement("AUC of the Fisher oracle, less that of Coverage", gap)],
            ["quality"],
        ),
        Claim(
            source,
            "Coverage leaves less uncertainty G than random selection",
            "shown as a t-SNE map",
            f"less by {drop}",
            positive(drop.interval),
            [Measurement("Uncertainty G left by Random, less that left by Coverage", drop)],
            ["picks"],
        ),
    ]
    beyond, gain = source.replace("Slides,", "Beyond the slides,"), _change(cell.auc)
    return found + [doubling_claim(beyond, gain, "expected_fisher", name) for name in _COVERAGES]
