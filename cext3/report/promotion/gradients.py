"""Experiment 3: gradients without labels."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from cext3.report.claim import Claim, Measurement, all_of, positive
from cext3.report.estimate import Estimate
from cext3.report.promotion.common import (
    Row,
    first_by,
    interval_table,
    label,
    names,
    plot_rows,
    settings,
)
from cext3.report.prose import Finding
from cext3.report.style import panels
from cext3.report.table import Table

PUBLISHED_COSINE = {
    "all": {
        "analytic": 0.771,
        "zeroth_order_printed": 0.461,
        "pctr_weighted": 0.021,
        "random_guess": -0.008,
    },
    "confident": {
        "analytic": 0.914,
        "zeroth_order_printed": 0.546,
        "pctr_weighted": 0.026,
        "random_guess": 0.005,
    },
}
_BASELINES = ("pctr_weighted", "random_guess")
_SOURCE = "Slides, experiment 3"


def table(cell: xr.Dataset) -> Table:
    rows: list[Row] = [
        {
            "Rows": label(subset),
            "Estimate": label(name),
            "Cosine": Estimate.mean(cell.cosine.sel(subset=subset, estimate=name), ".3f"),
            "Published cosine": Estimate(PUBLISHED_COSINE[subset].get(name, np.nan), ".3f"),
            "L2 distance": Estimate.mean(cell.distance.sel(subset=subset, estimate=name), ".3f"),
        }
        for subset in names(cell, "subset")
        for name in names(cell, "estimate")
    ]
    note = (
        "For log loss the pCTR-weighted gradient is exactly zero, so it has no cosine. "
        f"Confident rows have an entropy of at most {settings(cell)['confident_entropy']:g} bits."
    )
    return interval_table(cell, "Experiment 3: label-free against true gradients", rows, note)


def figure(cell: xr.Dataset) -> Figure:
    drawing, axes = panels(4, columns=2, size=(3.8, 2.2), sharey=True)
    for subset, left, right in zip(names(cell, "subset"), axes[::2], axes[1::2], strict=True):
        plot_rows(left, cell.cosine.sel(subset=subset), "estimate", "Cosine similarity")
        plot_rows(right, cell.distance.sel(subset=subset), "estimate", "L2 distance")
        row = names(cell, "estimate").index("pctr_weighted")
        left.text(0.05, row, "undefined: the estimate is zero", va="center", color="0.35")
        left.set_xlim(-0.1, 1)
        for each in (left, right):
            each.set_title(f"{label(subset)} rows")
    return drawing


def findings(cell: xr.Dataset) -> list[Finding]:
    cosines = cell.cosine.sel(subset="all").dropna("estimate", how="all")
    return [first_by(cosines, "estimate", "", "the mean cosine with the true gradient")]


def _claims_on(cell: xr.Dataset, subset: str, name: str) -> Iterator[Claim]:
    cosine, distance = cell.cosine.sel(subset=subset), cell.distance.sel(subset=subset)
    published = PUBLISHED_COSINE[subset]
    ours, guess = cosine.sel(estimate=name), cosine.sel(estimate="random_guess")
    lead = Estimate.mean(ours - guess, "+.3f")
    yield Claim(
        _SOURCE,
        f"{label(name)} has a higher cosine than a random guess, on {subset} rows",
        f"{published[name]:.3f} against {published['random_guess']:.3f}",
        f"{Estimate.mean(ours, '.3f')} against {Estimate.mean(guess, '.3f')}",
        positive(lead.interval),
        [Measurement("Its cosine, less a random guess's", lead)],
        ["accuracy"],
    )
    own = distance.sel(estimate=name)
    others = {label(each): distance.sel(estimate=each) for each in _BASELINES}
    leads = {each: Estimate.mean(other - own, "+.3f") for each, other in others.items()}
    yield Claim(
        _SOURCE,
        f"{label(name)} is nearer in L2 than both baselines, on {subset} rows",
        "smallest distances",
        f"{Estimate.mean(own, '.3f')} against "
        + " and ".join(f"{float(other.mean()):.3f} ({each})" for each, other in others.items()),
        all_of(positive(lead.interval) for lead in leads.values()),
        [Measurement(f"How much nearer it is than: {each}", lead) for each, lead in leads.items()],
        ["accuracy"],
    )


def claims(cell: xr.Dataset) -> list[Claim]:
    tested = product(names(cell, "subset"), ("analytic", "zeroth_order_printed"))
    return [claim for pair in tested for claim in _claims_on(cell, *pair)]
