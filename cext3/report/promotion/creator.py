"""Theorem 5: the noisy creator."""

from itertools import pairwise

import xarray as xr
from matplotlib.figure import Figure

from cext3.report.claim import Claim, Measurement, all_of, positive
from cext3.report.estimate import Estimate
from cext3.report.promotion.common import Row, interval_table, intervals, names
from cext3.report.prose import Finding
from cext3.report.style import log_scale, panels, plot_points
from cext3.report.table import Table

_SOURCE = "Slides, Theorem 5"


def table(cell: xr.Dataset) -> Table:
    rows: list[Row] = [
        {
            "Noise": f"{noise:g}",
            "Mean squared gradient": Estimate.mean(cell.squared_gradient.sel(noise=noise), ".2f"),
            "Bound": Estimate(float(cell.bound.sel(noise=noise)), ".2f"),
            "Final reward": Estimate.mean(cell.reward.sel(noise=noise), ".2f"),
        }
        for noise in names(cell, "noise")
    ]
    note = "The bound takes its constants from the proof sketch. The best reward is 0."
    return interval_table(cell, "Theorem 5: a creator under reward noise", rows, note)


def figure(cell: xr.Dataset) -> Figure:
    drawing, (left, right) = panels(2, size=(3.6, 2.8))
    left.plot(cell.noise, cell.bound, "k:", label="Bound")
    plot_points(left, cell.noise, intervals(cell.squared_gradient, "noise"), label="Simulated")
    log_scale(left, "y")
    left.set_ylabel("Mean squared gradient")
    left.legend()
    plot_points(right, cell.noise, intervals(cell.reward, "noise"))
    right.set_ylabel("Final reward (0 is best)")
    for axes in (left, right):
        log_scale(axes, "x")
        axes.set(xlabel="Reward noise xi", xticks=cell.noise)
    return drawing


def findings(cell: xr.Dataset) -> list[Finding]:
    least, most = (
        f"{Estimate.mean(reward, '.2f')} at a noise of {float(reward.noise):g}"
        for reward in (cell.reward.isel(noise=end) for end in (0, -1))
    )
    return [Finding("", f"The final reward, at best 0, is {least} and {most}.", is_headline=True)]


def claims(cell: xr.Dataset) -> list[Claim]:
    gradient, noises = cell.squared_gradient, names(cell, "noise")
    shares = [
        Measurement(f"Its share of the bound, at a noise of {noise:g}", Estimate(share, ".2f"))
        for share, noise in sorted(
            zip(intervals(gradient / cell.bound, "noise"), noises, strict=True), reverse=True
        )
    ]
    rises = intervals(gradient.diff("noise"), "noise")
    return [
        Claim(
            _SOURCE,
            "The mean squared gradient stays under the bound",
            "an upper bound",
            f"at most {shares[0].estimate} of it",
            all_of(map(positive, intervals(cell.bound - gradient, "noise"))),
            shares,
            ["noise"],
        ),
        Claim(
            _SOURCE,
            "Less reward noise brings the creator nearer the best content",
            "the bound is linear in the noise",
            ", ".join(f"{float(gradient.sel(noise=x).mean()):.2f} at {x:g}" for x in noises),
            all_of(map(positive, rises)),
            [
                Measurement(
                    f"Rise in the mean squared gradient from {a:g} to {b:g}", Estimate(rise)
                )
                for (a, b), rise in zip(pairwise(noises), rises, strict=True)
            ],
            ["noise"],
        ),
    ]
