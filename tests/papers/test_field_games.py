"""Each of the field's five games against its known result."""

import itertools

import numpy as np
import pytest

from cext3 import ENVIRONMENTS, Simulator
from cext3.papers.field_games import figure, table
from cext3.papers.field_games.constrained_matching import constrained_welfare
from cext3.papers.field_games.experiment import FieldGames, greatest_shortfall
from cext3.study.netcdf import to_dataset
from tests.game import oracle


@pytest.fixture(scope="module")
def cell():
    return to_dataset(FieldGames(trials=2).run(0), {})


def test_exposure_gathers_creators_at_the_mean_when_hot_and_spreads_them_when_cold(cell):
    assert cell.angle_from_mean.sel(exposure_temperature=3).max() < 0.5
    assert cell.diversity.sel(exposure_temperature=3).max() < 0.01
    assert cell.diversity.sel(exposure_temperature=0.03).min() > 0.5


def test_engagement_ends_in_an_equilibrium_with_every_creator_on_an_axis(cell):
    assert cell.content.max("axis").values == pytest.approx(1)
    assert cell.gap.max() < 1e-5
    axes_used = (cell.content.max("creator") > 0.5).sum("axis")
    assert (axes_used[0] > axes_used[-1]).all()


def test_engagements_equilibrium_is_among_those_that_enumeration_finds():
    small = {"dim": 3, "centres": np.eye(3).tolist(), "group_sizes": (20, 12, 8), "n_creators": 3}
    sim = Simulator(ENVIRONMENTS["engagement"].replace(**small))
    for _ in range(6):
        sim.run_epoch()
    grid = np.array([x for x in itertools.product(range(6), repeat=3) if sum(x) <= 5]) / 5

    def is_equilibrium(profile):
        def pay(i, point):
            moved = np.where(np.arange(3)[:, None] == i, point, profile)
            return oracle.engagement(moved @ sim.users.T, i, 0.1).sum()

        return all(pay(i, x) <= pay(i, profile[i]) + 1e-9 for i in range(3) for x in grid)

    profiles = map(np.array, itertools.product(np.eye(3), repeat=3))
    equilibria = [profile for profile in profiles if is_equilibrium(profile)]
    assert 0 < len(equilibria) < 27
    assert any(np.allclose(sim.creators, profile) for profile in equilibria)


def test_supply_specialises_and_profits_only_above_the_threshold(cell):
    below, above = (cell.sel(power_ratio=part) for part in (slice(0, 1), slice(1, 9)))
    # The grid's genres are 7.5 degrees apart.
    assert below.genre_spread.mean() < 10 and below.genre_spread.max() < above.genre_spread.min()
    assert above.genre_spread.mean() > 2 * below.genre_spread.mean()
    # A run's mean profit has a spread of about 0.05, since content is drawn afresh each epoch.
    assert abs(below.profit.mean()) < 0.08 and above.profit.min() > 0.25
    assert cell.single_genre.values == pytest.approx(30, abs=3.75)


def test_the_loss_to_competition_is_within_a_bound_that_tightens(cell):
    # Prices of anarchy that the paper tabulates.
    bounds = [1 / (1 - greatest_shortfall(k, noise)) for k, noise in ((1, 0.1), (3, 0.1), (5, 0.5))]
    assert bounds == pytest.approx([2.00, 1.89, 1.52], abs=0.005)
    assert ((cell.shortfall > 0) & (cell.shortfall < cell.shortfall_bound)).all()
    assert (cell.shortfall.diff("slate") < 0).all()
    assert (cell.shortfall.diff("choice_noise") < 0).all()


def test_myopic_matching_loses_niche_creators_and_then_welfare(cell):
    assert (cell.myopic_welfare[:, 0] > cell.constrained_welfare).all()
    assert (cell.myopic_welfare[:, -1] < cell.constrained_welfare - 0.003).all()
    assert cell.kept.sel(niche="niche").mean() < cell.kept.sel(niche="mainstream").mean()


def test_constrained_matching_is_the_best_of_all_matchings():
    relevance = np.random.default_rng(0).random((3, 7)) * [[1], [0.5], [0.2]]
    allowed = (
        matching
        for matching in itertools.product(range(3), repeat=7)
        if np.bincount(matching, minlength=3).min() >= 2
    )
    best = max(relevance[matching, range(7)].mean() for matching in allowed)
    assert constrained_welfare(relevance, 2) == pytest.approx(best)


def test_the_figure_and_table_show_the_cell(cell):
    rows = table.table(cell).data.set_index("measure")["mean"]
    assert rows["angle of the one genre, predicted 30"] == pytest.approx(cell.single_genre.mean())
    drawn = figure.figure(cell).axes[0].lines[0].get_ydata()
    assert list(drawn) == pytest.approx(cell.angle_from_mean.mean("trial").values)


def test_a_known_result_is_judged_by_the_cell(cell):
    # Two trials that both have the mean, so that no verdict is left inconclusive.
    twice = cell.coarsen(trial=2).mean().isel(trial=[0, 0]).assign(content=cell.content)
    assert "8 known results, 8 clearly hold" in next(table.findings(twice)).text
    swapped = twice.assign(kept=twice.kept.copy(data=twice.kept.values[:, ::-1]))
    tally, failure = (finding.text for finding in table.findings(swapped) if finding.is_headline)
    assert "7 clearly hold" in tally and "niche creators: does not hold" in failure
