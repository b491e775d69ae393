"""How the trained methods learned, and what they learned (Figures 14, 18 and 19; section 8.3)."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from matplotlib.ticker import MaxNLocator

from cext3.report.results import GridResults, Results
from cext3.report.style import panel_title, panels
from cext3.study.manifest import Entry
from cext3.study.statistics import mean_interval


def _baselines(axes: Axes, found: GridResults, environment: str) -> None:
    for base, dashes in (("uir", "--"), ("no_intervention", ":")):
        if label := found.grid.method_for(base):
            level = found.values(label, environment, "validation_score").mean()
            axes.axhline(level, linestyle=dashes, color=found.results.colours[label], label=label)


def _curve(
    axes: Axes, found: GridResults, entry: Entry, along: np.ndarray, scores: np.ndarray, label: str
) -> None:
    """Draw (seeds, checkpoints) scores. Each seed's populations are levelled by the reference."""
    if reference := found.grid.reference:
        level = found.values(reference, entry.environment, "validation_score").mean(axis=1)
        scores = scores - (level - level.mean())[:, None]
    mean, low, high = np.transpose([mean_interval(checkpoint) for checkpoint in scores.T])
    colour = found.results.colours[entry.method]
    axes.plot(
        along,
        mean,
        "o-" if len(along) < 10 else "-",
        color=colour,
        label=label,
        linewidth=1,
        markersize=3,
    )
    axes.fill_between(along, low, high, color=colour, alpha=0.15, linewidth=0)


def curves(results: Results, environment: str, with_search: bool) -> Figure:
    found = results.of()
    entries = [entry for entry in found.grid.entries if entry.environment == environment]
    first = {e.method: found.first_cell(e.method, environment) for e in entries if e.trained}
    curved = [entry for entry in entries if "learning_curve" in first.get(entry.method, ())]
    learners = [entry for entry in curved if "fitness" not in first[entry.method]]
    searches = [entry for entry in curved if entry not in learners and with_search]
    figure, all_axes = panels(max(bool(learners) + len(searches), 1), size=(4.8, 4.0))
    for entry in learners:
        cells = found.cells(entry)
        steps = cells[0].training_steps.values
        scores = np.array([cell.learning_curve.values for cell in cells])
        _curve(all_axes[0], found, entry, steps / max(steps[-1], 1), scores, entry.method)
        all_axes[0].set(title=f"Learners in {environment}", xlabel="share of training done")
    for axes, entry in zip(all_axes[bool(learners) :], searches, strict=False):
        cells = found.cells(entry)
        fitness = np.array([cell.fitness.values for cell in cells])
        generations = np.arange(1, fitness.shape[1] + 1)
        scores = np.array([cell.learning_curve.values for cell in cells])
        _curve(axes, found, entry, generations, scores, "search mean (validation)")
        best = np.maximum.accumulate(fitness.max(axis=2), axis=1).mean(axis=0)
        axes.plot(generations, best, color="#332288", label="best so far (training)")
        axes.plot(
            generations,
            fitness.mean((0, 2)),
            "--",
            color="#332288",
            label="generation mean (training)",
        )
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(title=f"{entry.method} in {environment}", xlabel="generation")
    for axes in all_axes:
        _baselines(axes, found, environment)
        axes.set_ylabel(
            "welfare (band: 95% interval over seeds)" if len(found.grid.seeds) > 1 else "welfare"
        )
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.18), ncols=2, fontsize=8)
    return figure


def search(results: Results, environment: str, method: str) -> Figure:
    found = results.of()
    cell = found.first_cell(method, environment)
    count, colour = cell.sizes["checkpoint"], results.colours[method]
    shown = sorted({0, (count - 1) // 3, count - 1})
    figure, all_axes = panels(len(shown), size=(3.3, 3.5), sharex=True, sharey=True)
    for axes, generation in zip(all_axes, shown, strict=True):
        mean = cell.search_mean.values[generation, :2]
        variances, directions = np.linalg.eigh(cell.search_covariance.values[generation, :2, :2])
        angle = np.degrees(np.arctan2(*directions[::-1, 0]))
        width, height = 2 * np.sqrt(variances)
        axes.add_patch(
            Ellipse(mean, width, height, angle=angle, fill=False, linestyle="--", color=colour)
        )
        axes.plot(
            *cell.candidates.values[generation, :, :2].T, ".", color=colour, label="candidates"
        )
        axes.plot(*mean, "o", color="#332288", label="mean")
        axes.plot(
            *cell.policy_log_weights.values[:2],
            "*",
            color="black",
            markersize=10,
            label="final mean",
        )
        axes.set(title=f"Generation {generation + 1}", xlabel="log-weight of group 1")
        axes.locator_params(nbins=5)
    all_axes[0].set_ylabel("log-weight of group 2")
    figure.legend(
        *all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, fontsize=8
    )
    return figure


def residuals(results: Results) -> Figure:
    """A row for each policy, on one scale, and a column for each environment."""
    found = results.of()
    entries = [entry for entry in found.grid.entries if entry.trained and not entry.is_a("cmaes")]
    actions: dict[str, dict[str, np.ndarray]] = {}
    for entry in entries:
        action = np.mean([cell.action.values.mean(axis=0) for cell in found.cells(entry)], axis=0)
        # Adding one number to every group's action changes no weight.
        centred = action - action.mean(axis=1, keepdims=True)
        actions.setdefault(entry.method, {})[entry.environment] = centred
    places = len(found.grid.environments)
    figure, all_axes = panels(len(entries), min(places, 4), (3.2, 1.9))
    for row, (method, by_place) in enumerate(actions.items()):
        own_axes = all_axes[row * places : (row + 1) * places]
        reach = max(1e-6, *(np.abs(action).max() for action in by_place.values()))
        for axes, (place, action) in zip(own_axes, by_place.items(), strict=True):
            epochs, groups = action.shape
            image = axes.imshow(
                action.T,
                cmap="RdBu_r",
                clim=(-reach, reach),
                aspect="auto",
                extent=(0, epochs, groups + 0.5, 0.5),
                interpolation="none",
            )
            axes.set(
                title=panel_title(f"{method} in {place}", 36),
                xticks=[0, epochs],
                yticks=sorted({1, groups}),
            )
        figure.colorbar(
            image, ax=own_axes[-1], label="action", ticks=MaxNLocator(3, symmetric=True)
        )
    figure.supxlabel("epoch", fontsize="medium")
    figure.supylabel("group", fontsize="medium")
    return figure
