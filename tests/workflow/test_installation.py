"""Use away from the checkout: a new folder, a wheel, a git URL, and conda."""

import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from cext3.errors import InputError
from cext3.project import start_project
from tests.workflow.workspace import ROOT


def run(*command, cwd, **variables):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_new_folder_has_a_study_to_run_and_is_never_overwritten(tmp_path):
    start_project(tmp_path)
    assert run(sys.executable, "-m", "snakemake", "-n", cwd=tmp_path).count("rule cell:") == 18
    (tmp_path / "study.yaml").write_text("name: edited")
    with pytest.raises(InputError, match="already has Snakefile"):
        start_project(tmp_path)
    assert (tmp_path / "study.yaml").read_text() == "name: edited"


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_builds_a_table(tmp_path, source):
    run(sys.executable, "-m", "venv", "clean", cwd=tmp_path)
    programs, target = tmp_path / "clean/bin", f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(programs / "pip", "wheel", "--no-deps", ROOT, cwd=tmp_path)
        (target,) = tmp_path.glob("cext3-*.whl")
    run(
        programs / "pip",
        "install",
        "--no-compile",
        "-c",
        ROOT / "constraints.txt",
        target,
        cwd=tmp_path,
    )
    run(programs / "cext3", "init", "my-study", cwd=tmp_path)
    run(programs / "snakemake", "--cores", "2", cwd=tmp_path / "my-study")
    table = pd.read_csv(tmp_path / "my-study/results/study/table5.csv", index_col=[0, 1])
    assert table.vs_uir_low["marginal", "ideal"] > 5
    shutil.rmtree(tmp_path / "clean")


@pytest.mark.slow
def test_the_conda_environment_runs_the_demo(tmp_path):
    if not shutil.which("micromamba"):
        pytest.skip("needs micromamba")
    clone, prefix = tmp_path / "clone", tmp_path / "environment"
    run("git", "clone", ROOT, clone, cwd=tmp_path)
    run("micromamba", "create", "-y", "-p", prefix, "-f", "environment.yml", cwd=clone)
    demo = ("snakemake", "--cores", "2", "--configfile", "configs/demo.yaml")
    run("micromamba", "run", "-p", prefix, *demo, cwd=clone)
    table = pd.read_csv(clone / "results/demo/mechanisms.csv", index_col=[0, 1])
    assert table.vs_uir_pct["marginal", "ideal"] > 5
    shutil.rmtree(prefix)
