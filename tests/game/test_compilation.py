"""Numba's cache, in real processes on a copy of the package."""

import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cext3
from cext3.game.kernels.scoring import Frame

PROGRAM = """
import sys
from cext3 import GameConfig, Population, Simulator
config = GameConfig(
    group_sizes=[1], n_creators=2, dim=1, radius=1, temperature=1000, top_k=int(sys.argv[1])
)
population = Population([[0.0]], [0], creators=[[0.25], [0.75]])
print(Simulator(config, population=population).market().utility[0])
"""
SHORT_PROGRAM = "from cext3.game.content_space import Sphere; print(Sphere().project([3, 4])[0])"


@pytest.fixture
def copy(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(cext3.__file__).parent, tmp_path / "cext3", ignore=ignore)
    return tmp_path


def start(folder, top_k=0, program=PROGRAM, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-c", program, str(top_k)]
    return subprocess.Popen(command, cwd=folder, env=inherited | variables, stdout=subprocess.PIPE)


def utility(process):
    return round(float(process.communicate()[0]), 2)


def test_an_edit_to_a_helper_is_seen_through_a_warm_cache(copy):
    assert utility(start(copy)) == 0.5
    assert list(copy.rglob("*finish*.nbc"))
    helper = copy / "cext3/game/matching/softmax.py"
    helper.write_text(
        helper.read_text().replace("return zero_if_nobody(earned / pool", "return (earned")
    )
    assert utility(start(copy)) == 1.0


def test_it_runs_where_no_cache_can_be_written(copy):
    # A file in the way stops even root, whom permissions would not.
    for blocked in ("cext3/game/kernels/__pycache__", "cext3/game/__pycache__", "home"):
        (copy / blocked).touch()
    home = str(copy / "home")
    assert utility(start(copy, 0, SHORT_PROGRAM, HOME=home, XDG_CACHE_HOME=home)) == 0.6
    assert not list(copy.rglob("*.nbc"))


@pytest.mark.slow
def test_eight_jobs_on_an_empty_cache_each_get_their_own_kernel(copy):
    for _cold_then_warm in range(2):
        jobs = [start(copy, top_k) for top_k in (0, 1) * 4]
        assert [utility(job) for job in jobs] == [0.5, 0.75] * 4


def test_a_pickled_game_holds_no_address_of_compiled_code_and_plays_on():
    simulator = cext3.Simulator(
        cext3.GameConfig(group_sizes=[30], n_creators=4, behaviour="gradient")
    )
    epoch = simulator.run_epoch()
    saved = pickle.dumps((simulator, epoch))
    assert Frame.__name__.encode() not in saved
    assert pickle.loads(saved)[0].run_epoch().welfare == simulator.run_epoch().welfare
