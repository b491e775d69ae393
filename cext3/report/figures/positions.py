"""Where creators go (Figures 16 and 17), and the same as an animation."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from cext3.atomic import replacing
from cext3.control.episode import score
from cext3.game.geometry import distances
from cext3.report.figures.plane import (
    View,
    draw_centres,
    draw_creators,
    draw_paths,
    draw_users,
    group_colours,
)
from cext3.report.fonts import add_missing_fonts
from cext3.report.results import Results
from cext3.report.style import panels, save_figure


def _counts(axes: Axes, cell: xr.Dataset) -> None:
    groups = cell.sizes["group"]
    counts = [
        np.bincount(
            distances(creators[~np.isnan(creators[:, 0])], centres).argmin(axis=1), minlength=groups
        )
        for creators, centres in zip(cell.creators.values, cell.centres.values, strict=True)
    ]
    axes.set_prop_cycle(color=group_colours(np.arange(groups)))
    axes.plot(counts, linewidth=1)
    axes.set(xlabel="epoch", ylabel="creators nearest each centre")


def baselines(results: Results, environment: str, methods: Sequence[str]) -> Figure:
    figure, all_axes = panels(6 * len(methods), 4 if len(methods) > 1 else 3, (2.5, 2.5))
    snapshots, rest = all_axes[: 4 * len(methods)], all_axes[4 * len(methods) :]
    for row, method in enumerate(methods):
        cell = results.of().first_cell(method, environment)
        view, epochs = View.of(cell), cell.sizes["epoch"]
        for axes, epoch in zip(
            snapshots[4 * row :], (0, epochs // 4, epochs // 2, epochs - 1), strict=False
        ):
            draw_users(
                axes, view.users + (view.centres[epoch] - view.centres[0])[view.groups], view.groups
            )
            draw_creators(axes, view.creators[epoch])
            draw_centres(axes, view.centres[epoch], view.groups)
            view.frame(axes, f"{method}, epoch {epoch}")
        paths, counts = rest[row], rest[len(methods) + row]
        draw_paths(paths, view.creators)
        draw_centres(paths, view.centres[-1], view.groups)
        view.frame(paths, f"{method}, paths")
        _counts(counts, cell)
        counts.set_title(method)
    return figure


def endings(results: Results, environment: str, methods: Sequence[str]) -> Figure:
    columns = max(3, math.ceil(math.sqrt(len(methods))))
    figure, all_axes = panels(len(methods), columns, (2.1, 2.4))
    for axes, method in zip(all_axes, methods, strict=True):
        cell = results.of().first_cell(method, environment)
        view = View.of(cell)
        draw_paths(axes, view.creators, alpha=0.1)
        draw_creators(axes, view.creators[-1])
        draw_centres(axes, view.centres[-1], view.groups)
        view.frame(axes, f"{method}\nwelfare {score(cell.welfare[0]):.3f}")
    return figure


@dataclass(frozen=True)
class Animation:
    """`show(frame)` updates the `moving` artists, which are drawn over the rest of the figure."""

    figure: Figure
    moving: list[Artist]
    show: Callable[[int], None]
    frames: Sequence[int]

    def save(self, stem: Path) -> None:
        """Write `stem` as .gif, and its last frame as .pdf."""
        add_missing_fonts(self.figure)
        self.figure.set_dpi(100)
        canvas = FigureCanvasAgg(self.figure)
        for artist in self.moving:
            artist.set_animated(True)
        canvas.draw()
        background, images = canvas.copy_from_bbox(self.figure.bbox), []
        for frame in self.frames:
            canvas.restore_region(background)
            self.show(frame)
            for artist in self.moving:
                self.figure.draw_artist(artist)
            images.append(Image.fromarray(np.array(canvas.buffer_rgba())).convert("RGB"))
        palette = images[0].quantize(128, Image.Quantize.FASTOCTREE)
        first, *rest = (
            image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images
        )
        with replacing(stem.with_name(f"{stem.name}.gif")) as partial:
            durations = [150] * len(rest) + [2000]
            first.save(
                partial, "GIF", save_all=True, append_images=rest, duration=durations, loop=0
            )
        for artist in self.moving:
            artist.set_animated(False)
        save_figure(self.figure, stem, ["pdf"])


def animation(results: Results, environment: str, methods: Sequence[str]) -> Animation:
    cells = [results.of().first_cell(method, environment) for method in methods]
    views = [View.of(cell) for cell in cells]
    figure, all_axes = panels(len(methods), size=(2.9, 3.1))
    dots, captions = [], []
    for axes, method, view in zip(all_axes, methods, views, strict=True):
        draw_users(axes, view.users, view.groups)
        draw_centres(axes, view.centres[0], view.groups)
        view.frame(axes, method)
        dots.append(draw_creators(axes, view.creators[0], 3))
        captions.append(axes.text(0.03, 0.95, "", transform=axes.transAxes))

    def show(epoch: int) -> None:
        for cell, view, dot, caption in zip(cells, views, dots, captions, strict=True):
            dot.set_data(*view.creators[epoch].T)
            caption.set_text(f"epoch {epoch}, welfare {cell.welfare.values[0, epoch]:.3f}")

    # Most movement is early, so frames are closest there.
    frames = np.unique(np.rint(np.linspace(0, 1, 45) ** 2 * (cells[0].sizes["epoch"] - 1)))
    return Animation(figure, [*dots, *captions], show, frames.astype(int).tolist())
