"""The five games' known results beside our measurements, with a verdict on each."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd
import xarray as xr

from cext3.report.claim import Verdict, positive, within
from cext3.report.estimate import Estimate
from cext3.report.prose import Finding, counted
from cext3.report.table import Table
from cext3.study.statistics import Interval, gain_interval, mean_interval

_GENRE_STEP = 7.5
"""Degrees between the genres of the supply-side game's grid."""


class KnownResult(NamedTuple):
    game: str
    statement: str
    verdict: Verdict
    measures: dict[str, Interval]


def _by_trial(values: xr.DataArray) -> xr.DataArray:
    return values.mean([dim for dim in values.dims if dim != "trial"])


def _mean(values: xr.DataArray) -> Interval:
    return mean_interval(_by_trial(values))


def _ordered(game: str, statement: str, measures: dict[str, xr.DataArray]) -> KnownResult:
    """Judge that the first measure is below the second."""
    lower, higher = map(_by_trial, measures.values())
    means = {name: _mean(values) for name, values in measures.items()}
    return KnownResult(game, statement, positive(mean_interval(higher - lower)), means)


def _known_results(cell: xr.Dataset) -> Iterator[KnownResult]:
    below, above = cell.power_ratio < 1, cell.power_ratio > 1
    yield _ordered(
        "exposure",
        "A high temperature gathers creators at the users' mean",
        {
            "degrees from users' mean, temperature 3": cell.angle_from_mean[-1],
            "the same at 0.03": cell.angle_from_mean[0],
        },
    )
    on_axis = cell.content.max("axis") > 1 - 1e-6
    yield KnownResult(
        "engagement",
        "In equilibrium each creator sits on one axis",
        within(_mean(~on_axis), 0.01),
        {"share of creators on an axis": _mean(on_axis), "best-response gap": _mean(cell.gap)},
    )
    for statement, what, values in (
        (
            "Content specialises once the power of cost passes a threshold",
            "SD of angle",
            "genre_spread",
        ),
        ("Creators profit more above that threshold", "profit", "profit"),
    ):
        measures = {
            f"{what} below the threshold": cell[values][:, below],
            "the same above it": cell[values][:, above],
        }
        yield _ordered("supply_side", statement, measures)
    yield KnownResult(
        "supply_side",
        "A single genre maximises the sum of log scores",
        within(_mean(cell.single_genre - 30), _GENRE_STEP / 2),
        {"angle of the one genre, predicted 30": _mean(cell.single_genre)},
    )
    loss = (cell.shortfall / cell.shortfall_bound).max(["choice_noise", "slate"])
    yield KnownResult(
        "top_k_choice",
        "The welfare lost to competition is bounded",
        positive(_mean(1 - loss)),
        {"greatest loss, as a share of its bound": _mean(loss)},
    )
    stay = {
        f"{kind} creators who stay": cell.kept.sel(niche=kind) for kind in ("niche", "mainstream")
    }
    yield _ordered("viability", "Giving each user its best match loses niche creators", stay)
    myopic, constrained = cell.myopic_welfare[:, -1], cell.constrained_welfare
    yield KnownResult(
        "viability",
        "In the end that costs welfare",
        positive(_mean(constrained - myopic)),
        {"final welfare beside constrained matching (%)": gain_interval(myopic, constrained)},
    )


def table(cell: xr.Dataset) -> Table:
    data, shown = [], []
    for game, statement, _, measures in _known_results(cell):
        for part, (measure, interval) in enumerate(measures.items()):
            data.append((game, measure, *interval, statement))
            shown.append((game, "" if part else statement, measure, Estimate(interval, ".3f")))
    note = f"{counted(cell.sizes['trial'], 'trial')}; brackets are 95% intervals."
    return Table(
        "Known results of the field's games",
        pd.DataFrame(data, columns=["game", "measure", "mean", "low", "high", "known_result"]),
        pd.DataFrame(shown, columns=["game", "known result", "measure", "value"]),
        notes=[note],
    )


def findings(cell: xr.Dataset) -> Iterator[Finding]:
    known = list(_known_results(cell))
    holding = sum(result.verdict == "holds" for result in known)
    text = f"Of their {len(known)} known results, {holding} clearly hold here."
    yield Finding("The field's games", text, is_headline=True)
    for result in known:
        yield Finding(
            result.game, f"{result.statement}: {result.verdict}.", result.verdict != "holds"
        )
