"""The paper's explanatory figures. Each takes the cell of `Illustrations`."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from scipy.special import softmax

from cext3.report.figures.plane import (
    draw_centres,
    draw_creators,
    draw_paths,
    draw_users,
    group_colours,
)
from cext3.report.style import PALETTE, panels


def _name(axes: Axes, title: str) -> None:
    axes.set(title=title, xlabel="first coordinate", ylabel="second coordinate")


def herding(cell: xr.Dataset) -> Figure:
    figure, all_axes = panels(2, size=(3.6, 4.4), sharex=True, sharey=True)
    titles = ("A real run, no intervention", "A 3-1-1 split, placed by hand")
    for axes, title, creators, welfare in zip(
        all_axes, titles, cell.toy_creators.values, cell.toy_welfare.values, strict=True
    ):
        draw_users(axes, cell.toy_users.values, cell.toy_group.values, 4, 0.7)
        draw_creators(axes, creators, 7)
        for centre in cell.toy_centres.values:
            served = np.linalg.norm(creators - centre, axis=1).min() < 0.9
            axes.add_patch(
                Circle(
                    centre, 0.9, fill=False, linestyle="--", color=PALETTE[2] if served else "0.6"
                )
            )
            axes.annotate(
                "served" if served else "deserted", centre + np.array([0, 1.0]), ha="center"
            )
        axes.margins(0.08)
        _name(axes, f"{title}\nwelfare {welfare:.2f}")
    return figure


def matching(_cell: xr.Dataset) -> Figure:
    figure, (tent, shares) = panels(2, size=(3.8, 2.9))
    distance = np.linspace(0, 4, 81)
    tent.plot(distance, np.maximum(0, 1 - distance / 3))
    tent.set(
        title="Relevance, radius 3", xlabel="distance from user to creator", ylabel="relevance"
    )
    relevance = np.array([0.8, 0.5, 0.3, 0.1])
    for shift, temperature, colour in ((-0.2, 0.1, PALETTE[3]), (0.2, 1.0, PALETTE[0])):
        bars = shares.bar(
            np.arange(4) + shift,
            softmax(relevance / temperature),
            0.4,
            color=colour,
            label=f"temperature {temperature}",
        )
        shares.bar_label(bars, fmt="%.2f", fontsize=8)
    shares.set_xticks(range(4), map(str, relevance))
    shares.set(
        title="Matching", xlabel="creator's relevance", ylabel="match probability", ylim=(0, 1.05)
    )
    shares.legend()
    return figure


def one_epoch(cell: xr.Dataset) -> Figure:
    figure, (start, trials, answer) = panels(3, size=(3.6, 3.6))
    path, tried = cell.story_path.values, cell.story_trials.values
    for axes, alpha in ((start, 0.7), (trials, 0.2)):
        draw_users(axes, cell.story_users.values, cell.toy_group.values, 4, alpha)
    draw_creators(start, path[0], 6)
    _name(start, "(a) Users, and creators in black")
    refused = (path[1:] == path[:-1]).all(axis=-1)
    trials.plot(*tried[refused].T, "x", color=PALETTE[3], markersize=3, label="step refused")
    draw_paths(trials, path, alpha=1, width=1.2)
    draw_creators(trials, path[-1], 4).set_label("final position")
    trials.legend(loc="upper left", fontsize=8)
    _name(trials, "(b) Five trial steps each")
    groups = np.arange(cell.sizes["toy_cluster"])
    bars = answer.bar(groups, cell.story_utility, color=group_colours(groups))
    answer.bar_label(bars, [f"next weight\n{weight:.2f}" for weight in cell.story_weights.values])
    answer.set_xticks(groups, [f"{size} users" for size in np.bincount(cell.toy_group)])
    answer.set(
        title="(c) UIR raises the ill-served",
        xlabel="group",
        ylabel="group utility",
        ylim=(0, 1.05),
    )
    return figure


def environments(cell: xr.Dataset) -> Figure:
    figure, all_axes = panels(cell.sizes["environment"], 3, (3.0, 3.4), sharex=True, sharey=True)
    for axes, name in zip(all_axes, cell.environment.values, strict=True):
        shown = cell.sel(environment=name).isel(axis=slice(2))
        draw_users(axes, shown.users.values, shown.user_group.values, 3, 0.55)
        draw_paths(axes, shown.creators.values, alpha=0.9, width=0.7)
        draw_creators(axes, shown.creators.values[-1], 4)
        draw_centres(axes, shown.centres.values, shown.user_group.values)
        axes.set(title=name, xticks=[], yticks=[])
    return figure


def squashing(_cell: xr.Dataset) -> Figure:
    figure, (axes,) = panels(size=(5.2, 3.3))
    unbounded = np.linspace(-3, 3, 200)
    axes.plot(unbounded, np.tanh(unbounded), color="black")
    for middle, colour in ((0, PALETTE[0]), (2, PALETTE[3])):
        span = np.linspace(middle - 0.25, middle + 0.25, 20)
        label = f"width 0.5 at u = {middle} becomes {np.ptp(np.tanh(span)):.2f}"
        axes.fill_between(
            span, -1.1, np.tanh(span), color=colour, alpha=0.35, linewidth=0, label=label
        )
        axes.fill_betweenx(np.tanh(span), -3, span, color=colour, alpha=0.35, linewidth=0)
    axes.set(xlabel="Gaussian sample u", ylabel="action tanh(u)", xlim=(-3, 3), ylim=(-1.1, 1.1))
    figure.legend(loc="outside lower center", ncols=2, fontsize=8)
    return figure
