"""Which cells run after each kind of change."""

import os
import py_compile
import re
import shutil
import time

import pandas as pd
import pytest

from cext3.study.stored import open_cell
from tests.workflow.workspace import STUDY

UIR, OWN = {"uir/small/0", "uir/mine/0"}, {"own/small/0", "own/mine/0"}
FACTORY = """
from cext3 import Method, Move
from cext3.record import Variable
from cext3.settings import Settings


def favour(weight):
    class Favour(Method):
        def controller(self, simulator, parameters):
            return lambda epoch: Move([1, weight])

    return Favour


class Trial(Settings):
    def run(self, seed):
        return {"draw": Variable(("trial",), [0.5], "a number")}
"""


def test_a_quiet_run_ends_with_one_screen_of_results_and_so_does_its_repeat(built, workspace):
    gains = pd.read_csv(built / "results/tiny/table5.csv").query("method == 'own'").vs_uir_pct
    for output in (built.output, workspace.snakemake("--quiet", "rules", "host")):
        *_, row, paths = (lines := output.splitlines())
        assert [float(text.rstrip("%")) for text in row.split()[-2:]] == list(gains.round(1))
        assert paths.startswith("Report: results/tiny/report.html")
        assert "Finished" not in output and len(lines) < 24


def test_the_main_table_comes_first(workspace):
    study = workspace.study() | {"seeds": [1], "mechanisms": {"brm": {}}}
    study["promotion"]["creator"]["steps"] = 60
    study["comparisons"] = {"more": {"blocks": [{"methods": ["central"]}]}}
    workspace.write_study(study)
    jobs = [job for job in workspace.snakemake("--dry-run").split("rule ") if job[:5] == "cell:"]
    priority = {
        re.search(r"base=([\w.]+)", job)[1]: int(re.search(r"priority: (\d)|$", job)[1] or 0)
        for job in jobs
    }
    assert priority["uir"] == priority["own.Tilted"]
    assert priority["uir"] > priority["brm"] > priority["creator"] > priority["central"]


def test_changes_without_meaning_run_nothing(workspace):
    shutil.rmtree(workspace / ".snakemake")
    shutil.rmtree(workspace / "logs")
    for path in workspace.folder.rglob("*"):
        if not {"results", "figures"} & set(path.parts):
            path.touch()
    (workspace / "README.md").write_text("New words.")
    workspace.edit("study.yaml", "radius: 3.0", "temperature: 1e-1, radius: 3")
    workspace.edit("study.yaml", "n_creators: 6, dim: 2", "dim: 2, n_creators: 6")
    workspace.edit("study.yaml", "seeds: [0]", "seeds: [0]  # a comment\nvalidation_episodes: 2")
    workspace.edit("cext3/game/kernels/loops.py", "The compiled loops", "Reworded: the loops")
    workspace.edit("cext3/game/config.py", '"""Creators (n)."""', "# now a comment")
    workspace.edit("cext3/game/config.py", "the limits ", "our limits ")
    workspace.edit("cext3/game/population.py", '"finite, not negative"', '"finite, 0 or more"')
    workspace.edit("helper.py", "def ramp(count):", 'def ramp(count):\n    """Rising weights."""')
    workspace.edit(
        "cext3/control/methods/__init__.py", "METHODS = {", 'METHODS = {"new": "new:New",'
    )
    assert workspace.pending() == (set(), set())


def test_touching_results_and_reordering_entries_run_no_cell(workspace):
    for path in workspace.folder.rglob("*"):
        path.touch()
    study = workspace.study()
    workspace.write_study(
        dict(reversed(study.items())) | {"methods": dict(reversed(study["methods"].items()))}
    )
    assert workspace.pending()[0] == set()


@pytest.mark.parametrize(
    ("edits", "cells"),
    [
        (
            [("study.yaml", "tilt: 2.0", "tilt: 3.0"), ("study.yaml", "steps: 50", "steps: 60")],
            OWN | {"creator"},
        ),
        (
            [
                ("cext3/control/methods/uir.py", "-alpha *", "-2 * alpha *"),
                ("cext3/control/learners/td3.py", "-values.mean()", "-values.sum()"),
                ("study.yaml", "own: {", "renamed: {"),
            ],
            UIR,
        ),
        ([("helper.py", "count + 1)", "count + 1) + 1")], OWN),
        (
            [
                ("study.yaml", "radius: 3.0", "radius: 2.5"),
                ("study.yaml", "methods:", "  sparse: {}\nmethods:"),
            ],
            {"uir/small/0", "own/small/0", "uir/sparse/0", "own/sparse/0"},
        ),
        (
            [
                ("users.csv", "Gaming,1.6,", "Gaming,1.7,"),
                ("study.yaml", "  uir: {}", "  uir: {}\n  brm: {}"),
            ],
            {"uir/mine/0", "own/mine/0", "brm/small/0", "brm/mine/0"},
        ),
        ([("cext3/game/kernels/instructions.py", "constant(-80)", "constant(-70)")], UIR | OWN),
    ],
    ids=[
        *("settings", "a method's code, another's, and a rename", "user's helper"),
        *("environment's setting, new environment", "data file, new method", "simulator code"),
    ],
)
def test_a_change_runs_just_its_cells(workspace, edits, cells):
    for edit in edits:
        workspace.edit(*edit)
    assert workspace.pending()[0] == cells


def test_reporting_code_rebuilds_outputs_and_no_cell(workspace):
    workspace.edit("cext3/report/style.py", '"font.size": 9', '"font.size": 10')
    cells, rules = workspace.pending()
    assert not cells
    assert {"tables", "figures", "promotion_creator", "claims_and_report"} <= rules


def test_a_deleted_cell_comes_back(workspace):
    workspace.cell("own/mine/0").unlink()
    assert workspace.pending()[0] == {"own/mine/0"}


def test_outputs_follow_a_removal_and_its_undoing_without_snakemakes_records(workspace, built):
    shutil.rmtree(workspace / ".snakemake")
    (workspace / "results/tiny/my notes.md").write_text("Not the workflow's to remove.")
    study = workspace.study()
    workspace.write_study(study | {"methods": {"uir": {}}, "promotion": {}})
    assert "rule cell:" not in workspace.snakemake()
    assert set(pd.read_csv(workspace / "results/tiny/table5.csv").method) == {"uir"}
    assert not list((workspace / "results/tiny/promotion").iterdir())
    (workspace / "results/tiny/my notes.md").unlink()

    (workspace / "study.yaml").write_text(STUDY)
    assert "rule cell:" not in workspace.snakemake()
    assert workspace.contents() == built.contents()


def test_a_fresh_clone_with_an_edited_study_is_not_taken_for_current(fresh, built):
    for name in ("results", "figures"):
        shutil.copytree(built / name, fresh / name, copy_function=shutil.copy)
    fresh.edit("study.yaml", "tilt: 2.0", "tilt: 0.5")
    cells, rules = fresh.pending()
    assert cells == OWN
    assert {"summary", "tables"} <= rules


def test_overrides_on_the_command_line(workspace):
    cells, _ = workspace.pending("--config", "seeds=[0,1]", "methods={own: {tilt: 2e0}}")
    assert cells == {label[:-1] + "1" for label in UIR | OWN}


def test_the_module_beside_the_study_runs_as_its_source_now_stands(workspace):
    folder = workspace / "v2"
    folder.mkdir()
    study = workspace.study() | {"name": "second", "promotion": {"own": {"base": "own:Trial"}}}
    del study["environments"]["mine"]
    workspace.write_study(study | {"methods": {"own": {"base": "own:Mild"}}}, "v2/study.yaml")
    (folder / "impl.py").write_text(FACTORY)
    (module := folder / "own.py").write_text("from impl import *\nMild = favour(0.1)")
    py_compile.compile(module)
    before = module.stat()
    module.write_text("from impl import *\nMild = favour(2.5)")
    os.utime(module, ns=(before.st_atime_ns, before.st_mtime_ns))

    workspace.snakemake("summary", "--forcerun", "cell", study="v2/study.yaml")
    (stored,) = workspace.folder.glob("results/cells/own.Mild/*/seed0.nc")
    assert open_cell(stored).weights[0, 0].values.tolist() == [1, 2.5]
    options = "--method own --environment small --config v2/study.yaml --out alone.nc"
    workspace.cext3("run", *options.split())
    assert (workspace / "alone.nc").read_bytes() == stored.read_bytes()

    module.write_text("from impl import *\nMild = favour(0.1)")
    output = workspace.snakemake("--dry-run", study="v2/study.yaml")
    assert "base=own.Mild" in output and "base=own.Trial" in output


@pytest.mark.slow
def test_a_study_of_ones_own_experiment_alone(workspace):
    (workspace / "impl.py").write_text(FACTORY)
    workspace.write_study(
        {"name": "tiny", "methods": {}, "promotion": {"own": {"base": "impl:Trial"}}}
    )
    workspace.snakemake()
    assert open_cell(workspace.cell("own")).draw.values.tolist() == [0.5]


@pytest.mark.slow
def test_outputs_dated_in_the_future_still_follow_the_study(workspace):
    for name in ("results/tiny", "figures/tiny"):
        for path in (workspace / name).rglob("*"):
            os.utime(path, (time.time() + 3600,) * 2)
    workspace.edit("study.yaml", "own: {", "renamed: {")
    assert workspace.pending("results/tiny/table5.csv") == (set(), {"summary", "tables"})


def test_a_mistake_stops_everything_with_one_message(workspace):
    workspace.edit("study.yaml", "tilt: 2.0", "tlit: 2.0")
    output = workspace.snakemake(fails=True)
    assert "methods.own: unknown key 'tlit'; did you mean 'tilt'?" in output
    assert "Traceback" not in output
    assert "rule cell" not in output


@pytest.mark.slow
def test_a_job_runs_the_checkouts_source_and_not_its_bytecode(workspace):
    module, cell = workspace / "cext3/control/methods/uir.py", workspace.cell("uir/small/0")
    py_compile.compile(module)
    before = module.stat()
    module.write_text(module.read_text().replace("-alpha *", "+alpha *"))
    os.utime(module, ns=(before.st_atime_ns, before.st_mtime_ns))
    options = "--method uir --environment small --config study.yaml --out edited.nc"
    workspace.cext3("run", *options.split())
    assert not open_cell(workspace / "edited.nc").weights.equals(open_cell(cell).weights)
