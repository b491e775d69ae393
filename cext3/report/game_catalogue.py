"""The tables and figures of each grid of methods and environments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from cext3.report.exhibit import Exhibit, Kind, Section
from cext3.study.manifest import MAIN, Entry, Grid, Manifest

_KINDS = {
    "main": ("Main comparison", "Every method meets every environment.", "findings:comparison"),
    "comparison": ("Comparison: {}", "", "findings:comparison"),
    "worlds": (
        "Across worlds: {}",
        "No platform knows how its creators and users behave. So each method meets many "
        "environments, here called worlds, to see which gains hold in all of them.",
        "worlds:findings",
    ),
    "sweep": (
        "Sweep: {}",
        "Each method is run at every combination of the swept settings.",
        "findings:sweep",
    ),
    "transfer": (
        "Transfer",
        "Each trained policy is tested, without retraining, in other environments.",
        "findings:sweep",
    ),
}
"""A section's heading, its introduction, and the function that gives its findings."""


def step_of(name: str, grid: Grid) -> str:
    return f"comparison_{name}" if grid.kind == "comparison" else name


def grid_section(name: str, grid: Grid) -> Section:
    heading, introduction, findings = _KINDS["worlds" if grid.across_worlds else grid.kind]
    heading = heading.format(name.removeprefix("sweep_"))
    return Section(f"grid-{name}", heading, introduction, name, None, f"cext3.report.{findings}")


def is_map(sweep: Grid) -> bool:
    """Say whether a sweep varies just two settings, both of the environment."""
    return all(len(e.environment_point) == 2 and not e.method_point for e in sweep.entries)


def _needs(present: object, what: str) -> str | None:
    return None if present else f"the study has no {what}"


@dataclass(frozen=True)
class _Listing:
    """Makes the exhibits of one grid."""

    manifest: Manifest
    name: str

    @property
    def grid(self) -> Grid:
        return self.manifest.grids[self.name]

    @property
    def prefix(self) -> str:
        return "" if self.name == MAIN else f"{self.name}_"

    @property
    def gain(self) -> str:
        reference = self.grid.reference
        return f"Gain in welfare over {reference}" if reference else "Welfare"

    def _exhibit(self, kind: Kind, name: str, builder: str, **rest: Any) -> Exhibit:
        main_step = "tables" if kind == "table" else "figures"
        step = main_step if self.name == MAIN else step_of(self.name, self.grid)
        section = grid_section(self.name, self.grid)
        return Exhibit(section, step, kind, name, f"cext3.report.{builder}", **rest)

    def table(self, name: str, builder: str, *arguments: Any, **rest: Any) -> Exhibit:
        return self._exhibit("table", name, builder, arguments=arguments, **rest)

    def figure(self, name: str, builder: str, *arguments: Any, title: str, **rest: Any) -> Exhibit:
        if self.manifest.claims and (redrawn := re.match(r"figure(\d+)", name)):
            title += f" (the paper's Figure {redrawn[1]})"
        kind: Kind = "animation" if builder.endswith("animation") else "figure"
        builder = f"figures.{builder}"
        return self._exhibit(kind, name, builder, title=title, arguments=arguments, **rest)


_BARS = "A dot is a mean, and its bar the 95% interval."


def _welfare(listing: _Listing) -> Iterator[Exhibit]:
    methods = listing.manifest.table5_methods
    no_methods = _needs(methods, "`methods`")
    yield listing.table("table5", "welfare:table5", title="Welfare by method", obstacle=no_methods)
    yield listing.figure(
        "figure15_gains",
        "gains:gains",
        MAIN,
        methods,
        title=listing.gain,
        caption=_BARS,
        obstacle=no_methods,
    )
    yield listing.table("mechanisms", "welfare:mechanisms")
    yield listing.figure(
        "mechanisms",
        "gains:levers",
        title=f"{listing.gain}, by what each method changes",
        caption=f"{_BARS} Compare methods within a row of panels: a stronger lever is not a "
        "smarter method.",
    )
    if listing.grid.reference:
        yield listing.table("mechanisms_ranked", "contrasts:leaders_table")
    yield listing.table("equity", "measures:equity")


def _has_positions(manifest: Manifest, entry: Entry) -> bool:
    data = manifest.configs[entry.key]["environment"].get("data", {})
    return bool(data.get("keep_positions", True))


def _positions(listing: _Listing) -> Iterator[Exhibit]:
    grid = listing.grid
    shown = [e.environment for e in grid.entries if _has_positions(listing.manifest, e)]
    place = "sparse" if "sparse" in shown else next(iter(shown), "")
    hidden = _needs(shown, "stored positions; results from a data file leave them out")
    baselines = [m for m in map(grid.method_for, ("no_intervention", "uir")) if m]
    with_pay = baselines + [m for m in [grid.method_for("marginal")] if m]
    plane = (
        f"This is the first test population of {place}, seen in the plane in which the groups' "
        "centres (stars) spread most."
    )
    yield listing.figure(
        "figure16_baselines",
        "positions:baselines",
        place,
        baselines,
        title="Where creators go under the baselines",
        caption=f"{plane} Creators are black. Users, and the counts of creators nearest to each "
        "centre, have their group's colour.",
        obstacle=hidden or _needs(baselines, "no_intervention or uir"),
    )
    yield listing.figure(
        "figure17_creators",
        "positions:endings",
        place,
        grid.methods,
        title="Creators' paths and final positions under each method",
        caption=f"{plane} Each welfare is of this one population.",
        obstacle=hidden,
    )
    yield listing.figure(
        "creators",
        "positions:animation",
        place,
        with_pay,
        title="Creators on the move, animated",
        caption=f"{plane} The PDF has the last epoch.",
        obstacle=hidden or _needs(with_pay, "no_intervention, uir or marginal"),
    )


def _first_environment(grid: Grid) -> str:
    return "ideal" if "ideal" in grid.environments else grid.environments[0]


def _search(listing: _Listing) -> Exhibit:
    place = _first_environment(listing.grid)
    entries = (entry for entry in listing.grid.entries if entry.environment == place)
    search = next((entry for entry in entries if entry.is_a("cmaes")), None)
    game = listing.manifest.configs[search.key]["environment"] if search else {}
    return listing.figure(
        "figure14_search",
        "learning:search",
        place,
        search and search.method,
        title="How CMA-ES searches for weights",
        caption=f"The first seed's search in {place}, for the first two groups: the mean, one "
        "standard deviation about it (dashed), and the candidates tried.",
        obstacle=_needs(search, "CMA-ES") or _needs(len(game["group_sizes"]) > 1, "second group"),
    )


def _training(listing: _Listing) -> Iterator[Exhibit]:
    grid, first = listing.grid, _first_environment(listing.grid)
    trained = [entry for entry in grid.entries if entry.trained]
    untrained = _needs(trained, "trained method")
    no_policy = _needs([entry for entry in trained if not entry.is_a("cmaes")], "trained policy")
    caption = (
        "Welfare on the validation populations, averaged over seeds. Level lines are methods that "
        "need no training."
    )
    yield listing.table(
        "checkpoints", "measures:checkpoints", title="Validation and test", obstacle=untrained
    )
    yield listing.figure(
        "figure18_learning",
        "learning:curves",
        first,
        True,
        title=f"Learning curves in {first}",
        caption=caption,
        obstacle=untrained,
    )
    yield listing.figure(
        "figure19_learning_sparse",
        "learning:curves",
        "sparse",
        False,
        title="Learning curves in sparse",
        caption=caption,
        obstacle=no_policy or _needs("sparse" in grid.environments, "sparse environment"),
    )
    yield listing.figure(
        "residuals",
        "learning:residuals",
        title="What each trained policy does",
        caption="Its action for each group over an episode, averaged over seeds and test "
        "populations. Red raises a group's weight and blue lowers it. Each policy has a scale.",
        obstacle=no_policy,
    )
    yield listing.figure(
        "diagnostics",
        "diagnostics:diagnostics",
        title="What each learner reported as it trained",
        caption="There is a line for each environment and seed.",
        obstacle=no_policy,
    )


def _side_grid(listing: _Listing) -> Iterator[Exhibit]:
    name, grid = listing.name, listing.grid
    if grid.kind == "sweep":
        title = f"{listing.gain}, across the sweep"
        caption = "Blue is a gain and red a loss." if is_map(grid) else _BARS
        yield listing.figure(name, "sweeps:sweep", name, title=title, caption=caption)
        yield listing.table(name, "sweeps:sweep", name)
    elif grid.across_worlds:
        caption = (
            "Blue is a gain and red a loss. The rows below the map sum up each method, as the "
            "next table does."
        )
        title = "Every method in every world"
        yield listing.figure(name, "worlds:worlds", name, title=title, caption=caption)
        yield listing.table(f"{name}_overall", "worlds:overall_table", name)
        yield listing.table(f"{name}_by_world", "worlds:by_world_table", name)
        yield listing.table(name, "welfare:comparison", name)
    else:
        title = f"{listing.gain}: {name}"
        yield listing.table(name, "welfare:comparison", name)
        yield listing.figure(name, "gains:gains", name, grid.methods, title=title, caption=_BARS)


def _beyond_welfare(listing: _Listing) -> Iterator[Exhibit]:
    manifest, name, prefix = listing.manifest, listing.name, listing.prefix
    methods = [manifest.configs[entry.key]["method"] for entry in listing.grid.entries]
    has_objective = any(method.get("worst_group") for method in methods)
    # A learner may buy its gain from the worst group, or only late in an episode.
    learns = any(entry.trained for entry in listing.grid.entries)
    if listing.grid.reference and (name == MAIN or has_objective or learns):
        yield listing.table(f"{prefix}trade_offs", "trade_offs:trade_offs", name)
    if listing.grid.reference and has_objective:
        yield listing.figure(
            f"{prefix}frontier",
            "frontier:frontier",
            name,
            title="Mean welfare against the worst group's",
            caption=f"{_BARS} A number is the objective's weight on the worst group.",
        )
    if manifest.measures(name):
        yield listing.table(f"{prefix}measures", "measures:measures", name)
    if manifest.measures(name, traced=True):
        yield listing.figure(
            f"{prefix}traces",
            "traces:traces",
            name,
            title="Measures in each epoch",
            caption="Lines are means over test populations, and bands are 95% intervals.",
        )


def grid_exhibits(manifest: Manifest, name: str) -> list[Exhibit]:
    listing = _Listing(manifest, name)
    if name != MAIN:
        return [*_side_grid(listing), *_beyond_welfare(listing)]
    found = [*_welfare(listing), *_beyond_welfare(listing)]
    found += (replace(exhibit, step="positions") for exhibit in _positions(listing))
    found += _training(listing)
    # A replication keeps the paper's order, in which the search comes before the gains.
    found.insert(1 if manifest.claims else len(found), _search(listing))
    return found
