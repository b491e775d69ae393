"""Users, centres and creators drawn in two dimensions."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from cext3.report.style import PALETTE, panel_title

MAX_POINTS = 2000
_POINTS_ON_A_PATH = 25


def group_colours(groups: np.ndarray) -> list[str]:
    return [PALETTE[group % len(PALETTE)] for group in groups]


def draw_users(
    axes: Axes, users: np.ndarray, groups: np.ndarray, size: float = 2, alpha: float = 0.35
) -> None:
    stride = -(-len(users) // MAX_POINTS)
    for group in np.unique(groups):
        points = users[groups == group][::stride]
        axes.plot(
            *points.T,
            "o",
            markersize=size,
            markeredgewidth=0,
            alpha=alpha,
            color=group_colours(group[None])[0],
        )
    axes.set_aspect("equal")


def draw_centres(axes: Axes, centres: np.ndarray, groups: np.ndarray) -> None:
    sizes = np.bincount(groups, minlength=len(centres))
    colours = group_colours(np.arange(len(centres)))
    axes.scatter(
        centres[:, 0],
        centres[:, 1],
        s=40 + 160 * sizes / sizes.max(),
        c=colours,
        marker="*",
        edgecolors="black",
        linewidths=0.5,
        zorder=4,
    )


def draw_creators(axes: Axes, creators: np.ndarray, size: float = 2.5) -> Line2D:
    return axes.plot(*creators.T, "o", color="black", markersize=size, markeredgewidth=0, zorder=3)[
        0
    ]


def draw_paths(axes: Axes, creators: np.ndarray, alpha: float = 0.15, width: float = 0.4) -> None:
    """`creators` is (epochs, n, 2)."""
    # More points would not show, and would swell a vector file.
    epochs = np.unique(np.linspace(0, len(creators) - 1, _POINTS_ON_A_PATH).round().astype(int))
    paths = list(creators[epochs, :MAX_POINTS].swapaxes(0, 1))
    axes.add_collection(LineCollection(paths, colors="0.2", alpha=alpha, linewidths=width))


@dataclass(frozen=True)
class View:
    """A cell's first episode, projected on the plane in which its centres spread most."""

    users: np.ndarray
    groups: np.ndarray
    centres: np.ndarray  # (epochs, L, 2)
    creators: np.ndarray  # (epochs, n, 2)

    @classmethod
    def of(cls, cell: xr.Dataset) -> Self:
        centres = cell.centres.values[0].astype(np.float64)
        middle = centres.mean(axis=0)
        # Users break the tie when the centres span less than a plane.
        spread = np.vstack([centres - middle, 1e-4 * (cell.users.values[:MAX_POINTS] - middle)])
        directions = np.linalg.svd(spread, full_matrices=False).Vh[:2]
        basis = np.zeros((len(middle), 2))
        basis[:, : len(directions)] = directions.T
        users, moving, creators = (
            (cell[name].values - middle) @ basis for name in ("users", "centres", "creators")
        )
        return cls(users, cell.user_group.values, moving, creators)

    def frame(self, axes: Axes, title: str) -> None:
        """Give every view of one population the same square window."""
        points = np.vstack([self.users, *self.centres])
        low, high = np.quantile(points, [0.002, 0.998], axis=0)
        (x, y), half = (low + high) / 2, 0.58 * max(*(high - low), 1e-6)
        axes.set(
            xlim=(x - half, x + half),
            ylim=(y - half, y + half),
            title=panel_title(title),
            aspect="equal",
        )
        # The directions of the plane mean nothing by themselves.
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color="0.8")
