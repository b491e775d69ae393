"""The map of `cext3 creators`: users, creators and gaps, in the plane where users differ most."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from scipy.ndimage import gaussian_filter

from cext3.advice.gaps import Gap
from cext3.advice.labels import shortened
from cext3.advice.platform import Platform
from cext3.game.population import Array
from cext3.report.fonts import font_for
from cext3.report.style import PALETTE, panels

_USERS, _CREATORS, _CANDIDATE_LABELS, _LABELS = 20_000, 1_000, 300, 22
_CELLS, _BLUR, _FEWEST_SEEN = 120, 5, 3


def creators_figure(platform: Platform, engagement: Array, gaps: Sequence[Gap]) -> Figure:
    """Users are a blurred density, so that none can be picked out."""
    rng = np.random.default_rng(0)
    users = platform.users(rng.permutation(len(platform.base.population.users))[:_USERS], rng)
    centre = users.mean(axis=0)
    variances, directions = np.linalg.eigh((users - centre).T @ (users - centre))
    plane = np.pad(directions[:, ::-1], ((0, 0), (0, 1)))[:, :2]
    largest = np.argsort(-engagement, kind="stable")[:_CREATORS]
    users, creators = (users - centre) @ plane, (platform.supply()[0][largest] - centre) @ plane
    places = (np.reshape([gap.position for gap in gaps], (-1, len(centre))) - centre) @ plane

    figure, (axes,) = panels(size=(9, 6.4))
    bulk = np.vstack(
        [*(np.quantile(part, [0.003, 0.997], axis=0) for part in (users, creators)), places]
    )
    margin = 0.12 * np.ptp(bulk, axis=0).max()
    limits = np.column_stack([bulk.min(axis=0) - margin, bulk.max(axis=0) + margin])
    counts = np.histogram2d(users[:, 0], users[:, 1], _CELLS, limits)[0]
    blur = _BLUR * max(1_000 / len(users), 1) ** (1 / 4)
    density = np.sqrt(gaussian_filter(counts, blur)).T
    lowest = max(0.2 * density.max(), np.sqrt(_FEWEST_SEEN / (2 * np.pi * blur**2)))
    levels = np.linspace(lowest, max(density.max(), 1.1 * lowest), 7)
    axes.contourf(
        density, levels, extent=limits.ravel(), cmap="Blues", vmin=0, vmax=1.6 * levels[-1]
    )
    sizes = 3 + 160 * engagement[largest].clip(0) / engagement.max()
    axes.scatter(creators[:, 0], creators[:, 1], s=sizes, color="0.25", alpha=0.55, linewidths=0)
    axes.scatter(places[:, 0], places[:, 1], s=260, color=PALETTE[3], edgecolors="white", zorder=4)
    for number, (x, y) in enumerate(places, start=1):
        axes.text(
            x,
            y,
            str(number),
            color="white",
            weight="bold",
            ha="center",
            va="center_baseline",
            zorder=5,
        )
    assert platform.creators is not None
    _label(axes, creators, platform.creators.only(largest).names, places, np.ptp(limits, axis=1))

    shown = variances[-2:].sum() / variances.sum()
    axes.set(xlim=limits[0], ylim=limits[1], xticks=[], yticks=[])
    axes.set_xlabel(
        f"The two directions in which tastes differ most, with {shown:.0%} of their variance"
    )
    axes.spines[:].set_visible(False)
    keys = {
        "users": Patch(color="#9ecae1"),
        "creators, sized by engagement": Line2D([], [], ls="", marker="o", color="0.4"),
        "gaps": Line2D([], [], ls="", marker="o", markersize=10, color=PALETTE[3]),
    }
    figure.legend(keys.values(), keys, loc="outside upper center", ncols=3)
    return figure


def _label(axes: Axes, points: Array, names: list[str], taken: Array, extent: Array) -> None:
    """Name the largest creators, as long as names do not collide."""
    room, most = extent * (0.15, 0.05), len(taken) + _LABELS
    for point, name in zip(points[:_CANDIDATE_LABELS], names, strict=False):
        if len(taken) == most or (np.abs(taken - point) < room).all(axis=1).any():
            continue
        if font := font_for(text := shortened(name, 24)):
            taken = np.vstack([taken, point])
            halo = [withStroke(linewidth=2, foreground="white")]
            axes.annotate(
                text,
                point,
                (0, 5),
                textcoords="offset points",
                ha="center",
                size=8,
                family=font,
                path_effects=halo,
            )
