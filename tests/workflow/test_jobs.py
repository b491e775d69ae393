"""Jobs forked from the run's server behave as processes of their own would."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest

from cext3.jobs import launch, server
from cext3.loading import modules_beside
from cext3.study.layout import cell_path
from cext3.study.recipes import from_config
from cext3.study.stored import open_cell
from tests.workflow.workspace import wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked on Linux alone")

EXPERIMENT = """
import os, signal, sys, time
import numpy as np
from cext3.record import Variable
from cext3.settings import Settings

never_closed = open("notes.txt", "a")

class Trial(Settings):
    def run(self, seed):
        found = eval(os.environ["EXPRESSION"])
        return {"found": Variable(("trial",), [float(found)], "what the expression gave")}
"""
CONFIG = {"experiment": {"base": "trial:Trial"}}
IS_FORKED = "'serve' in sys.argv"


@pytest.fixture(scope="module")
def address():
    with server.running():
        yield os.environ[launch.SERVER_VARIABLE]


@pytest.fixture
def start(write, address):
    write({"trial.py": EXPERIMENT})

    def start(expression, config=CONFIG, address=address):
        with modules_beside(Path()):
            key = from_config(config).key()
        arguments = ["times.tsv", "job", "cell", json.dumps(config), key, "0", ".", "no plan"]
        process = subprocess.Popen(
            [sys.executable, "-I", "-S", launch.__file__, *arguments],
            env=os.environ | {"EXPRESSION": expression, launch.SERVER_VARIABLE: address},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        return process, Path(cell_path(key, 0))

    return start


def finished(process, cell):
    output = process.communicate(timeout=120)[0]
    assert process.returncode == 0, output
    return cell


def test_a_job_is_forked_if_there_is_a_server_and_its_cell_is_the_same_either_way(start):
    assert open_cell(finished(*start(IS_FORKED))).found == 1
    assert open_cell(finished(*start(IS_FORKED, address="absent"))).found == 0
    game = {"group_sizes": [30, 10], "n_creators": 6, "dim": 2, "epochs": 8}
    episodes = {"test_episodes": 2, "validation_episodes": 1}
    config = {"method": {"base": "uir"}, "environment": game, **episodes}
    forked = finished(*start("", config)).read_bytes()
    assert finished(*start("", config, address="absent")).read_bytes() == forked


def test_unseeded_draws_differ_between_jobs(start):
    assert len({open_cell(finished(*start("np.random.random()"))).found.item() for _ in "ab"}) == 2


def test_a_users_open_file_is_flushed_and_the_jobs_own_costs_are_noted(start):
    finished(*start("never_closed.write('kept') + np.ones(300 * 2**17).sum()"))
    assert Path("notes.txt").read_text() == "kept"
    costs = pd.read_csv("times.tsv", sep="\t").iloc[0]
    assert costs.max_rss > 300 and costs.cpu_time > 0 and costs.s > 0


@pytest.mark.parametrize(
    ("expression", "status", "message"),
    [
        ("1 / 0", 1, "ZeroDivisionError"),
        ("sys.exit(7)", 7, ""),
        ("os.kill(os.getpid(), signal.SIGKILL)", 137, "ended by SIGKILL"),
    ],
)
def test_a_failure_reaches_the_launcher(start, expression, status, message):
    process, cell = start(expression)
    assert message in process.communicate(timeout=120)[0]
    assert (process.returncode, cell.exists()) == (status, False)


def test_a_job_ends_with_its_launcher(start):
    process, _ = start("[open(f'{os.getpid()}.pid', 'x'), open('started', 'x'), time.sleep(90)]")
    wait_for(Path("started"))
    job = psutil.Process(int(next(Path().glob("*.pid")).stem))
    process.kill()
    began = time.monotonic()
    process.communicate()
    job.wait(timeout=60)
    assert time.monotonic() - began < 60
