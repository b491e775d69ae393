"""`cext3 compare`, from file to advice."""

import inspect
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pydantic import ValidationError

from cext3.advice.compare_figure import compare_figure
from cext3.advice.compare_tables import ranking_table, segment_table
from cext3.advice.comparison import CompareOptions, entrants_of
from cext3.advice.creators import CreatorsOptions
from cext3.advice.verdict import judge
from cext3.cli.compare import compare
from cext3.cli.creators import creators
from cext3.cli.promote import promote
from cext3.control.scenario import episode_seed
from cext3.errors import InputError
from cext3.game.config import GameConfig
from cext3.game.simulator import Simulator
from cext3.promotion.click_log.experiment import Campaign
from cext3.readers.user_base import config_for
from tests.advice.commands import answer, invoke
from tests.readers.files import EXAMPLES, load, saved

USERS = EXAMPLES / "users.csv"
FRAME = pd.read_csv(USERS)
AXES = list(FRAME.filter(like="emb_"))
SMALL = ("--n-creators", 40, "--epochs", 40, "--seeds", 3)
QUICK = (*SMALL, "--methods", "uir,marginal", "--no-reruns")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("compare")
    found = answer("compare", USERS, *SMALL, "--methods", "uir,marginal,smt,central", "--out", out)
    return found, xr.load_dataset(out / "compare.nc"), out


def test_the_baseline_is_the_simulator_left_alone(run):
    _, results, _ = run
    population = load(USERS).population
    config = config_for(population, GameConfig(n_creators=40), 400)
    simulator = Simulator(config, episode_seed(0, "test", 1), population=population)
    expected = [simulator.run_epoch().welfare for _ in range(40)]
    np.testing.assert_array_equal(results["welfare"][0, 1], expected)
    assert results["score"][0, 0, 1] == pytest.approx(np.mean(expected[-20:]))


def test_segments_add_up_to_welfare_under_their_own_names(run):
    found, results, _ = run
    total = (results["segment_utility"] * results["share"]).sum("segment")
    np.testing.assert_allclose(total, results["score"][0], rtol=1e-6)
    shares = FRAME.groupby("segment")["weight"].sum() / FRAME["weight"].sum()
    assert {row["segment"]: row["share"] for row in found["segments"]} == pytest.approx(
        dict(shares)
    )


def test_the_ranking_and_the_recommendation(run):
    found, _, _ = run
    welfare = [row["welfare"] for row in found["methods"]]
    assert welfare == sorted(welfare, reverse=True)
    barred = {row["method"] for row in found["methods"] if not row["allowed"]}
    assert barred == {"smt", "top_k_only", "central"}
    assert found["recommendation"]["method"] == "marginal"
    assert [row["condition"] for row in found["reruns"]][-4:] == [
        *("temperature 0.05", "temperature 0.2", "20 creators", "80 creators")
    ]


def test_json_says_how_the_file_was_read(run):
    reading = run[0]["reading"]
    assert reading["columns"] == {
        "user": ["user_id"],
        "segment": ["segment"],
        "weight": ["weight"],
        "coordinates": AXES,
    }
    assert (reading["kind"], reading["users"], reading["dimensions"]) == ("embeddings", 400, 5)
    assert reading["scale"] == load(USERS).reading["scale"]


def test_results_hold_no_id_position_or_path(run):
    found, results, out = run
    assert set(results.dims) == {"condition", "method", "seed", "epoch", "segment", "creator"}
    texts = [json.dumps(found | {"files": ""}), str(results.attrs)]
    texts += [path.read_text() for path in out.iterdir() if path.suffix in (".csv", ".md", ".tex")]
    words = set(pd.Series(texts).str.findall(r"[\w.]+").sum())
    assert not words & {"users.csv", *FRAME["user_id"].astype(str)}


def test_units_origin_and_threads_change_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    plain = answer("compare", USERS, *QUICK, "--out", tmp_path)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    moved = saved(tmp_path, FRAME.assign(**(FRAME[AXES] * 1000 + 7).round()))
    other = answer("compare", moved, *QUICK, "--out", tmp_path)
    assert (other["methods"], other["segments"]) == (plain["methods"], plain["segments"])


def test_levers_bound_the_advice_and_weights_are_saved(tmp_path):
    many = saved(tmp_path, pd.concat([FRAME.drop(columns="user_id")] * 5))  # For a clear gain.
    words = ("compare", many, "--n-creators", 40, "--methods", "uir,marginal", "--no-reruns")
    words += ("--sample", 400)
    found = answer(*words, "--levers", "group-weights", "--out", tmp_path)
    assert found["recommendation"]["method"] == "uir"
    weights = pd.read_csv(tmp_path / "weights.csv", index_col="segment")["weight"]
    utility = {row["segment"]: row["utility_before"] for row in found["segments"]}
    assert weights[min(utility, key=utility.get)] > 1 > weights["Gaming"]
    assert weights.mean() == pytest.approx(1, abs=0.05)

    assert answer(*words, "--out", tmp_path)["recommendation"]["weights"] is None
    assert not (tmp_path / "weights.csv").exists()


def test_sampling_and_the_estimate_are_announced(tmp_path):
    creators = ("--creators", EXAMPLES / "creators.csv")
    result = invoke("compare", USERS, *QUICK, *creators, "--sample", 100, "--out", tmp_path)
    assert result.stderr.startswith("Each seed samples 100 of the 400 users")
    assert "Estimated time:" in result.stderr
    assert "40 creators (--n-creators) start where --creators puts them" in result.stdout


@pytest.mark.filterwarnings("error:Glyph")
def test_segment_names_stay_text(tmp_path):
    names = ["=SUM(A1:A9)", r"$\oops{$ 50%", "<b>x</b> | y", "\x1b[31mКино", "音楽"]  # noqa: RUF001
    frame = FRAME.replace(dict(zip(FRAME["segment"].unique(), names, strict=True)))
    result = invoke("compare", saved(tmp_path, frame), *QUICK, "--out", tmp_path)
    assert "\x1b" not in result.stdout
    assert "音楽" in result.stdout
    assert "'=SUM(A1:A9)" in set(pd.read_csv(tmp_path / "segments.csv")["segment"])
    assert r"\$\textbackslash{}oops\{\$ 50\%" in (tmp_path / "segments.tex").read_text("utf-8")
    assert r"\<b\>x\</b\> \| y" in (tmp_path / "segments.md").read_text("utf-8")
    results = xr.load_dataset(tmp_path / "compare.nc")
    tables = ranking_table(results), segment_table(results, "uir")
    drawn = compare_figure(results, judge(results), *tables).axes[1].get_yticklabels()
    assert {names[1], "Кино"} <= {label.get_text() for label in drawn}
    assert not any(label.get_parse_math() for label in drawn)


def test_the_input_is_never_overwritten(tmp_path):
    path = saved(tmp_path, FRAME, "segments.csv")
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"segments\.csv would be overwritten"):
        invoke("compare", path, *QUICK, "--out", tmp_path)
    assert path.read_bytes() == before


def test_by_default_every_allowed_method_without_training_runs():
    entrants = {e.name: e for e in entrants_of(CompareOptions(path=USERS, levers="all"))}
    assert {"uir", "planner", "user_uir", "smt", "hmt", "brm", "marginal"} <= {
        name for name, entrant in entrants.items() if entrant.allowed
    }
    assert not {"central", "ppo", "sac", "td3", "cmaes"} & set(entrants)
    paying = entrants_of(CompareOptions(path=USERS, levers="pay"))
    assert {entrant.lever for entrant in paying} == {"none", "pay"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--levers", "placement"), "unknown lever 'placement'"),
        (("--methods", "ppo"), "ppo needs training"),
        (("--methods", "central"), "nothing could be recommended"),
        (("--n-creators", 100_001), "less than or equal to 100000"),
    ],
)
def test_unusable_flags(flags, message):
    with pytest.raises((InputError, ValidationError), match=message):
        invoke("compare", USERS, *flags)


@pytest.mark.parametrize(
    ("command", "settings"),
    [(compare, CompareOptions), (creators, CreatorsOptions), (promote, Campaign)],
)
def test_every_setting_has_a_flag_with_its_default(command, settings):
    flags = inspect.signature(command).parameters
    defaults = {name: flags[name].default for name in settings.model_fields if name != "path"}
    given = {name: value for name, value in defaults.items() if value is not None}
    assert settings(path=Path(USERS), **given) == settings(path=USERS)
