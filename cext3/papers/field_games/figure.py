"""One figure of the five games' known results."""

from collections.abc import Sequence

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cext3.report.style import PALETTE, log_scale, panels, plot_points
from cext3.study.statistics import Interval, gain_interval, mean_interval


def _over_trials(values: xr.DataArray) -> list[Interval]:
    return [mean_interval(trials) for trials in values.transpose(..., "trial").values]


def _exposure(axes: Axes, cell: xr.Dataset) -> None:
    plot_points(axes, cell.exposure_temperature, _over_trials(cell.angle_from_mean))
    log_scale(axes, "x")
    axes.set(xlabel="temperature", ylabel="degrees from the users' mean direction")
    axes.set_title("Exposure: high temperature gathers creators")


def _engagement(axes: Axes, cell: xr.Dataset) -> None:
    for colour, content in zip(PALETTE, cell.content, strict=False):
        # Only a creator that is on an axis counts for it.
        on_axis = (content > 1 - 1e-6).mean("creator")
        label = f"temperature {content.engagement_temperature.item():g}"
        places = np.arange(1, content.sizes["axis"] + 1)
        plot_points(axes, places, _over_trials(on_axis), color=colour, label=label)
    axes.set(xlabel="axis, by its users", ylabel="share of creators exactly on it")
    axes.set_title("Engagement: each creator sits on an axis")
    axes.locator_params(axis="x", integer=True)
    axes.legend()


def _supply_side(all_axes: Sequence[Axes], cell: xr.Dataset) -> None:
    shown = {
        "genre_spread": ("content specialises", "SD of content's angle (degrees)"),
        "profit": ("and then makes a profit", "a creator's profit"),
    }
    for axes, (name, (title, label)) in zip(all_axes, shown.items(), strict=True):
        for colour, values in zip(PALETTE, cell[name], strict=False):
            apart = f"groups {values.group_angle.item()}° apart"
            plot_points(axes, cell.power_ratio, _over_trials(values), color=colour, label=apart)
        axes.axvline(1, color="0.6", linestyle="--", linewidth=0.8)
        axes.set(xlabel="power of cost, over the predicted threshold", ylabel=label)
        axes.set_title(f"Supply side: {title}")
        axes.legend()


def _top_k_choice(axes: Axes, cell: xr.Dataset) -> None:
    for colour, lost, bound in zip(PALETTE, cell.shortfall, cell.shortfall_bound, strict=False):
        label = f"choice noise {lost.choice_noise.item():g}"
        plot_points(axes, cell.slate, _over_trials(lost), color=colour, label=label)
        axes.plot(cell.slate, bound, "--", color=colour)
    axes.set(xlabel="creators on the slate (dashed: the bound)", ylabel="share of welfare lost")
    axes.set_title("Top-K choice: the loss is bounded")
    axes.legend(loc="lower left")


def _viability(axes: Axes, cell: xr.Dataset) -> None:
    early = cell.myopic_welfare[:, :15]
    beside = [gain_interval(welfare, cell.constrained_welfare) for welfare in early.values.T]
    plot_points(
        axes, np.arange(len(beside)), beside, color=PALETTE[0], label="best match for each user"
    )
    axes.axhline(0, color=PALETTE[1], label="matching that keeps creators viable")
    axes.set(xlabel="epoch", ylabel="welfare beside constrained (%)")
    axes.set_title("Viability: myopic matching loses in the end")
    axes.locator_params(axis="x", integer=True)
    axes.legend(loc="right", bbox_to_anchor=(1, 0.7), fontsize=8)


def figure(cell: xr.Dataset) -> Figure:
    drawn, axes = panels(6, size=(3.9, 3.1))
    _exposure(axes[0], cell)
    _engagement(axes[1], cell)
    _top_k_choice(axes[2], cell)
    _supply_side(axes[3:5], cell)
    _viability(axes[5], cell)
    return drawn
