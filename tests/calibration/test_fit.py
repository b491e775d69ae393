"""Logs from known games give those games back, and logs without tastes give nothing."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.validation import ADVISED, GAMES, fitted, gaps_found, known_game, true_gains
from cext3 import compare
from cext3.advice.platform import NoSignal, load_platform
from cext3.readers.user_options import PlatformOptions
from tests.readers.files import outside_data

SMALL = {"group_sizes": (200, 100, 50, 50), "n_creators": 60}


def shuffled(log, column):
    return log.assign(**{column: np.random.default_rng(0).permutation(log[column])})


@pytest.mark.parametrize(
    ("name", "kind", "dimensions"),
    [("Temperature 0.1", "distance", (4, 6)), ("2 dimensions", "distance", (2, 3))],
)
def test_the_game_is_recovered(name, kind, dimensions):
    known = known_game(0, **GAMES[name])
    platform = fitted(known.log)
    assert platform.selection.kind == kind
    assert platform.selection.dimensions in dimensions
    assert platform.game.sharpness == pytest.approx(known.sharpness, rel=0.15)
    quality = known.population.quality[list(map(int, platform.creators.ids))]
    assert np.corrcoef(platform.supply()[1], quality)[0, 1] > 0.4


def test_a_cosine_game_is_recovered():
    known = known_game(0, **GAMES["Cosine"])
    platform = fitted(known.log, dimensions=5)
    assert platform.selection.kind != "distance"
    assert platform.game.sharpness == pytest.approx(known.sharpness, rel=0.15)


@pytest.mark.parametrize("repeats", [1, 5])
def test_shuffled_rows_have_no_signal_however_often_they_repeat(repeats):
    log = pd.concat([shuffled(known_game(0, **SMALL).log, "creator_id")] * repeats)
    found = load_platform(PlatformOptions(path=log))
    assert isinstance(found, NoSignal)
    assert abs(found.selection.gain.mean) < 0.01


def test_counts_show_tastes_where_every_user_has_met_every_creator():
    plays = np.where(np.arange(200)[:, None] % 2 == np.arange(30) % 2, 50, 1)
    log = pd.DataFrame(plays).stack().rename_axis(["user_id", "creator_id"]).to_frame("plays")
    assert fitted(log, dimensions=2, relevance="distance").selection.gain.mean > 0.3


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Temperature 0.1", "Temperature 0.05", "Cosine"])
def test_the_advice_is_the_true_best_method_or_as_good(name):
    known = known_game(0, **GAMES[name])
    truth = true_gains(known)
    advised = compare(known.log, methods=ADVISED).facts["recommendation"]["method"]
    assert truth[advised] > 0.9 * max(truth.values()) > 1.1 * truth["brm"]


@pytest.mark.slow
def test_a_gap_opens_where_a_segments_creators_are_removed():
    assert np.mean(gaps_found(fitted(known_game(0).log))) >= 0.8


@pytest.mark.slow
def test_movielens_has_a_signal_until_it_is_shuffled():
    ratings = pd.read_csv(outside_data("movielens-small/ratings.csv"))
    gain = fitted(ratings).selection.gain
    assert gain.mean - gain.margin > 0.4
    facts = compare(shuffled(ratings, "movieId")).facts
    assert abs(facts["calibration"]["held_out_gain"]) < 0.01
    assert facts["recommendation"]["method"] == "no_intervention"
