"""The commands on public data, and at full size."""

import subprocess
import sys

import pytest

from benchmarks import logs
from benchmarks.scale import USERS, measure, write_users
from examples.movielens_clicks import click_log
from tests.advice.commands import answer
from tests.readers.files import ROOT, outside_data, saved

pytestmark = pytest.mark.slow


def test_compare_on_movielens_needs_no_flag(tmp_path):
    path = outside_data("movielens-small/ratings.csv")
    found = answer("compare", path, "--out", tmp_path)
    assert found["reading"]["users"] == 610
    assert found["reading"]["columns"]["unused"] == ["timestamp"]
    assert found["recommendation"]["method"].startswith(("marginal", "robust_pay"))
    assert found["recommendation"]["gain_range_pct"][0] > 1


def test_open_bandit_has_too_few_clicks(tmp_path):
    found = answer("promote", outside_data("open-bandit/bts-all.csv.gz"), "--out", tmp_path)
    assert (found["reading"]["rows"], found["reading"]["clicks"]) == (10_000, 42)
    assert found["simulated_rivals"]
    assert not found["enough_clicks"]


def test_a_click_log_from_movielens(tmp_path):
    log = click_log(outside_data("movielens-small/ratings.csv").parent)
    found = answer("promote", saved(tmp_path, log), "--out", tmp_path)
    bidders = {row["bidder"]: row for row in found["bidders"]}
    assert found["enough_clicks"]
    assert all(0.98 < row["spend"] / row["budget"] <= 1 for row in bidders.values())
    assert bidders["uncertainty_only"]["clicks_gain_pct_high"] < 0


def test_a_large_game_fits_in_memory_and_ignores_the_thread_count(tmp_path):
    write_users(tmp_path / "users.npy", USERS)
    one, two = (measure(tmp_path / "users.npy", "marginal", threads) for threads in (1, 2))
    assert one.digest == two.digest
    # One float32 users x creators matrix would take this much by itself.
    assert max(one.peak_bytes, two.peak_bytes) < 800e6


def test_ten_million_rows_and_ten_thousand_creators_fit_in_memory(tmp_path):
    logs.write_log(tmp_path / "log.csv", 10_000_000)
    assert logs.measure("creators", tmp_path / "log.csv", "--out", tmp_path)[1] < 3e9


def test_the_examples_are_what_their_script_writes(tmp_path):
    script = tmp_path / "generate.py"
    script.write_bytes((ROOT / "examples" / script.name).read_bytes())
    subprocess.run([sys.executable, script], check=True)
    written = {path.name: path.read_bytes() for path in tmp_path.glob("*.csv")}
    assert len(written) == 6
    assert written == {name: (ROOT / "examples" / name).read_bytes() for name in written}
