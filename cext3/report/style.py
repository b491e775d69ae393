"""The look that all figures share. Importing this module applies it to Matplotlib."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import SymLogNorm
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import NullLocator
from numpy.typing import ArrayLike

from cext3.atomic import replacing
from cext3.report.estimate import Estimate
from cext3.report.exhibit import ENDINGS
from cext3.study.statistics import Interval

# Okabe and Ito's colours, then Paul Tol's: both sets are safe for colour-blind readers.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#332288", "#882255"),
    *("#999933", "#44AA99", "#AA4499", "#117733", "#661100", "#CC6677", "#6699CC", "#997700"),
)
_METHODS = (
    *("ppo", "sac", "td3", "marginal", "cmaes", "planner"),
    *("user_uir", "marginal_soft", "smt", "hmt", "brm", "central", "groupwise", "robust_pay"),
)
METHOD_COLOURS = {"no_intervention": "#8C8C8C", "uir": "#000000"} | dict(
    zip(_METHODS, PALETTE, strict=False)
)

mpl.rcParams.update(
    {
        "font.size": 9,
        "axes.titlesize": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.formatter.useoffset": False,
        "legend.frameon": False,
        "lines.linewidth": 1.4,
        "errorbar.capsize": 2,
        "savefig.dpi": 150,
        "pdf.fonttype": 42,
        # A PDF goes by this too, and would otherwise embed the font again for a minus sign.
        "ps.fonttype": 42,
        # No panel has labels on top, and looking for some to clear takes a third of the layout.
        "axes.titley": 1.0,
        # Labels may be users' own words, in which a dollar sign is no formula.
        "text.parse_math": False,
    }
)


def colours(labels: Iterable[str]) -> dict[str, str]:
    """Give each known method its own colour, and other labels the colours that are left."""
    labels = list(labels)
    taken = {METHOD_COLOURS.get(label) for label in labels}
    free = [colour for colour in PALETTE if colour not in taken] or list(PALETTE)
    # Those of no known method come first, so that a colour rarely means two things in a report.
    spare = cycle(sorted(free, key=lambda colour: colour in METHOD_COLOURS.values()))
    return {label: METHOD_COLOURS.get(label) or next(spare) for label in labels}


def panels(
    count: int = 1, columns: int = 3, size: tuple[float, float] = (3.4, 2.8), **shared: bool
) -> tuple[Figure, list[Axes]]:
    """Return a figure of `count` panels, each `size` inches. `shared` takes sharex and sharey."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure((size[0] * columns, size[1] * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)  # type: ignore[call-overload]
    for unused in axes[count:]:
        unused.remove()
    return figure, axes[:count]


def panel_title(text: str, characters: int = 26) -> str:
    """Wrap a title, which may hold a user's long label, so that it stays over its own panel."""
    return "\n".join(textwrap.fill(line, characters) for line in text.splitlines())


def log_scale(axes: Axes, which: str) -> None:
    """Make the x or y axis logarithmic, with ticks in plain text rather than as formulas."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


def scale_to(axes: Axes, which: str, values: Sequence[float]) -> None:
    """Draw an axis to scale: logarithmic if its values grow by factors, with room for a zero."""
    levels = np.unique(values)
    positive = levels[levels > 0]
    is_geometric = (
        levels.min() >= 0
        and len(positive) > 2
        and positive[-1] >= 8 * positive[0]
        and np.median(positive) < 0.7 * (positive[0] + positive[-1]) / 2
    )
    if is_geometric and levels[0] > 0:
        log_scale(axes, which)
    elif is_geometric:
        getattr(axes, f"set_{which}scale")("symlog", linthresh=positive[0], linscale=0.5)
    if len(levels) <= 8:
        axis = axes.xaxis if which == "x" else axes.yaxis
        axis.set_ticks(levels, [f"{level:g}" for level in levels])
        axis.set_minor_locator(NullLocator())


def error_bars(intervals: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the means of (mean, low, high) rows, and their bars as `Axes.errorbar` takes them."""
    mean, low, high = np.transpose(intervals)
    return mean, np.nan_to_num([mean - low, high - mean]).clip(0)


def plot_points(axes: Axes, x: ArrayLike, y: ArrayLike, fmt: str = "o-", **style: Any) -> None:
    """Draw points with their bars. Each of x and y holds numbers, or (mean, low, high) rows."""
    (x, x_reach), (y, y_reach) = (
        error_bars(values) if np.ndim(values) == 2 else (np.asarray(values), None)
        for values in (x, y)
    )
    axes.errorbar(x, y, y_reach, x_reach, fmt, **{"markersize": 4, **style})


def plot_intervals(
    axes: Axes,
    labels: Sequence[str],
    intervals: Sequence[tuple[float, float, float]],
    palette: Mapping[str, str] | None = None,
    *,
    zero_line: bool = True,
) -> None:
    """Draw one (mean, low, high) for each label, from the top down, beside a line at zero."""
    palette = palette or colours(labels)
    for row, (label, interval) in enumerate(zip(labels, intervals, strict=True)):
        plot_points(axes, [interval], [row], "o", color=palette[label])
    if zero_line:
        axes.axvline(0, color="0.6", linewidth=0.8, zorder=0)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.grid(axis="y", color="0.93")
    axes.set_axisbelow(True)


def _edges(axis: Axis, places: np.ndarray) -> np.ndarray:
    """Return the borders of cells around places, halfway between them as the axis is scaled."""
    scale = axis.get_transform()
    at = scale.transform(places)
    gaps = np.diff(at) if len(at) > 1 else np.ones(1)
    borders = np.concatenate([at[:1] - gaps[0] / 2, (at[:-1] + at[1:]) / 2, at[-1:] + gaps[-1] / 2])
    return np.asarray(scale.inverted().transform(borders))


def plot_gain_map(
    axes: Axes, x: np.ndarray, y: np.ndarray, gains: np.ndarray, reach: float
) -> None:
    """Colour and print (y, x, 3) gains, in brackets if the interval holds zero."""
    scale = SymLogNorm(1, vmin=-reach, vmax=reach)
    borders = _edges(axes.xaxis, x), _edges(axes.yaxis, y)
    axes.pcolormesh(*borders, gains[..., 0], cmap="RdBu", norm=scale)
    for row, column in np.argwhere(~np.isnan(gains[..., 0])):
        gain = Estimate(Interval(*gains[row, column]), "+.1f", better=1)
        ink = "white" if abs(scale(gain.interval.mean) - 0.5) > 0.3 else "black"
        shown = gain.point() if gain.outcome else f"({gain.point()})"
        axes.text(x[column], y[row], shown, ha="center", va="center", color=ink, fontsize=8)


def mark_as_demo(figure: Figure) -> None:
    """Add a line above the figure."""
    title = figure.get_suptitle()
    label = "DEMO: small budgets and samples"
    figure.set_figheight(figure.get_figheight() + 0.2)
    figure.suptitle(f"{label}\n{title}" if title else label, fontsize=9, color="0.25")


def save_figure(figure: Figure, stem: Path, endings: Iterable[str] = ENDINGS["figure"]) -> None:
    from cext3.report.figure_files import figure_files

    for ending, content in figure_files(figure, endings).items():
        with replacing(stem.with_name(f"{stem.name}.{ending}")) as partial:
            partial.write_bytes(content)
