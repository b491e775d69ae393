"""Which methods lead, and whether a gain is due to the method's own lever."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from cext3.control.levers import LEVERS
from cext3.control.method import Method
from cext3.report.estimate import Estimate
from cext3.report.results import GridResults, Results
from cext3.report.table import Table, interval_columns
from cext3.study.manifest import Entry
from cext3.study.statistics import NO_INTERVAL

LEVER_WORDS = LEVERS | {"unstated": "not stated"}


class Confound(NamedTuple):
    """What a method has, besides its own idea, that the reference lacks."""

    what: str
    control: str | None
    """A baseline that has it too. It may be the method itself."""
    changes_matching: bool


class Ranking(NamedTuple):
    """Some methods in one environment, by mean welfare."""

    environment: str
    methods: list[str]
    leaders: list[str]
    """The first, and those that it is not clearly ahead of."""
    lead: Estimate
    """Of the first over the second."""


def lever_of(entry: Entry) -> str:
    """A user's method that does not say what it changes has group weights only by default."""
    is_unstated = (entry.lever, entry.changes) == (Method.lever, Method.changes)
    return "unstated" if is_unstated else entry.lever


def _top_k_and_segments(found: GridResults, entry: Entry) -> tuple[int, int | None]:
    config = found.results.manifest.configs[entry.key]
    game, top_k = config["environment"], config["method"].get("top_k")
    top_k = game["top_k"] if top_k is None else top_k
    is_everyone = "data" not in game and top_k >= game["n_creators"]
    return 0 if is_everyone else top_k, config["method"].get("segments")


def _builds_on_uir(found: GridResults, entry: Entry) -> bool:
    action = found.results.manifest.configs[entry.key]["method"].get("action")
    return entry.trained and action in ("residual", "step_size")


def confound(found: GridResults, entry: Entry) -> Confound | None:
    if (reference := found.grid.entry(found.grid.reference, entry.environment)) is None:
        return None
    top_k, segments = ours = _top_k_and_segments(found, entry)
    usual_top_k, usual_segments = _top_k_and_segments(found, reference)
    differences, baselines = [], [reference.base, "no_intervention", "uir"]
    if top_k != usual_top_k:
        pool = found.results.manifest.configs[entry.key]["method"].get("top_k") or top_k
        differences.append(f"matching among {f'the top {pool}' if pool else 'all'} creators")
    if segments not in (None, usual_segments):
        differences.append(f"weighting {segments} segments of users")
    has_uir = reference.base == "uir" or _builds_on_uir(found, reference)
    if _builds_on_uir(found, entry) and not has_uir:
        differences.append("building on user importance reweighting")
        baselines = ["uir"]
    if not differences:
        return None
    controls = [
        other
        for other in found.grid.entries
        if other.environment == entry.environment
        and other.base in baselines
        and _top_k_and_segments(found, other) == ours
    ]
    controls.sort(
        key=lambda e: (e.method != entry.own_reference, baselines.index(e.base), e is not entry)
    )
    control = controls[0].method if controls else None
    return Confound(" and ".join(differences), control, top_k != usual_top_k)


def changes_matching(found: GridResults, entry: Entry) -> bool:
    """Say whether users meet another number of creators than they do under the reference."""
    other_cause = confound(found, entry)
    return other_cause is not None and other_cause.changes_matching


def rivals(found: GridResults) -> list[Entry]:
    """Return the entries that may be judged against the reference."""
    return [
        entry
        for entry in found.grid.entries
        if entry.method != found.grid.reference and found.judges(entry.method)
    ]


def like_for_like(found: GridResults) -> list[Entry]:
    """Return the rivals that a platform can apply, and that keep the reference's matching pool."""
    return [e for e in rivals(found) if e.lever != "placement" and not changes_matching(found, e)]


def rankings(found: GridResults, entries: Sequence[Entry]) -> Iterator[Ranking]:
    for place in found.grid.environments:
        welfare = {
            e.method: found.values(e.method, place).mean()
            for e in entries
            if e.environment == place
        }
        if welfare:
            first, *others = sorted(welfare, key=welfare.__getitem__, reverse=True)
            leads = {other: found.estimate(first, place, over=other) for other in others}
            leaders = [first, *(other for other in others if leads[other].outcome < 1)]
            lead = leads[others[0]] if others else Estimate(NO_INTERVAL)
            yield Ranking(place, [first, *others], leaders, lead)


def by_lever(found: GridResults) -> dict[str, list[Entry]]:
    entries = like_for_like(found)
    pools = {lever: [e for e in entries if lever_of(e) == lever] for lever in LEVER_WORDS}
    return {lever: pool for lever, pool in pools.items() if pool and lever != "none"}


def leaders_table(results: Results) -> Table:
    found, rows, shown = results.of(), [], []
    pools = {LEVER_WORDS[lever]: entries for lever, entries in by_lever(found).items()}
    if len(pools) > 1:
        pools = {"any": like_for_like(found)} | pools
    for lever, entries in pools.items():
        for place, (first, *others), _, lead in rankings(found, entries):
            labels = {"method": first, "environment": place, "lever": lever}
            gain, second = found.estimate(first, place), next(iter(others), None)
            rows.append(
                labels
                | interval_columns("gain", gain.interval)
                | {"runner_up": second}
                | interval_columns("lead", lead.interval)
            )
            heading = f"vs {found.grid.reference}"
            shown.append(labels | {heading: gain, "runner-up": second, "lead over it": lead})
    note = (
        "Methods are ranked by mean welfare within each environment. Left out are the reference, "
        "and any method that places creators, changes how many a user is matched among, or is not "
        f"judged. {found.sampling_note()}"
    )
    columns = None if rows else ["method"]
    return Table(
        "The first method for each lever, and its lead",
        pd.DataFrame(rows, columns=columns),
        pd.DataFrame(shown, columns=columns),
        notes=[note],
        name_columns=2,
    )


def confound_notes(found: GridResults, entries: Sequence[Entry]) -> Iterator[str]:
    """Yield a table's warnings that some gains have a second cause."""
    families: dict[str, dict[str, None]] = {}
    for entry in entries:
        if other_cause := confound(found, entry):
            what = other_cause.what
            if entry.method_point.keys() & {"top_k", "segments"}:
                what = re.sub(r"\d+", "N", what)
            families.setdefault(what, {})[entry.method_family] = None
    for what, methods in families.items():
        yield f"The gains of {', '.join(methods)} include the effect of {what}."
