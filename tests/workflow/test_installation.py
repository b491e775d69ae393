"""Use away from the checkout: a new folder, a wheel, a git URL, and conda."""

import shutil
import sys
import tomllib

import pandas as pd
import pytest
import yaml
from packaging.requirements import Requirement

from cext3.errors import InputError
from cext3.project import STUDIES, start_project
from cext3.study.schema import read_study
from tests.workflow.workspace import ROOT, STUDY, run

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
REQUIRED = [Requirement(line) for line in PROJECT["dependencies"]]


def test_a_new_folder_has_a_study_to_run_and_is_never_overwritten(tmp_path):
    start_project(tmp_path)
    assert run(sys.executable, "-m", "snakemake", "-n", cwd=tmp_path).count("rule cell:") == 18
    (tmp_path / "study.yaml").write_text("name: edited")
    with pytest.raises(InputError, match="already has Snakefile"):
        start_project(tmp_path)
    assert (tmp_path / "study.yaml").read_text() == "name: edited"


@pytest.mark.parametrize("name", STUDIES)
def test_a_bundled_study_comes_whole_with_the_examples(tmp_path, name):
    start_project(tmp_path, name)
    assert read_study(tmp_path / "study.yaml") == read_study(ROOT / f"configs/{name}.yaml")
    assert "$schema=study.schema.json" in (tmp_path / "study.yaml").read_text()
    for example in ROOT.glob("examples/*.csv"):
        assert (tmp_path / "examples" / example.name).read_bytes() == example.read_bytes()


def test_an_unknown_study_writes_nothing(tmp_path):
    with pytest.raises(InputError, match="unknown study 'papre'; did you mean 'paper'"):
        start_project(tmp_path, "papre")
    assert not list(tmp_path.iterdir())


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
    for name in STUDIES:
        run(programs / "cext3", "init", name, "--study", name, cwd=tmp_path)
        assert "cell" in run(programs / "snakemake", "--dry-run", cwd=tmp_path / name)
    assert run(programs / "cext3", "lift", "examples/posts.csv", cwd=tmp_path / "demo")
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


def test_conda_and_pip_declare_the_same_bounds():
    *lines, pip = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    renamed = {"matplotlib-base": "matplotlib", "pyarrow-core": "pyarrow", "pytorch-cpu": "torch"}
    listed = [Requirement(line) for line in lines + pip["pip"] if not line.startswith("-")]
    bounds = {renamed.get(library.name, library.name): library.specifier for library in listed}
    assert {r.name: bounds.get(r.name) for r in REQUIRED} == {r.name: r.specifier for r in REQUIRED}


@pytest.mark.slow
def test_the_lowest_declared_versions_run_a_study_and_every_command(tmp_path):
    if sys.version_info[:2] != (3, 11):
        pytest.skip("the oldest versions have wheels for the oldest Python")
    lowest = {
        library.name: f"{library.name}=={bound.version}"
        for library in REQUIRED
        for bound in library.specifier
        if bound.operator == ">="
    }
    # PyPI's older releases of PyTorch come with gigabytes of CUDA.
    pinned = (ROOT / "constraints.txt").read_text().split()
    lowest["torch"] = next(line for line in pinned if line.startswith("torch=="))
    run(sys.executable, "-m", "venv", "oldest", cwd=tmp_path)
    programs, folder = tmp_path / "oldest/bin", tmp_path / "study"
    run(programs / "pip", "install", "--no-compile", *lowest.values(), ROOT, cwd=tmp_path)
    assert "compare" in run(programs / "cext3", "--help", cwd=tmp_path)
    run(programs / "cext3", "init", folder, cwd=tmp_path)
    shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)
    study = yaml.safe_load(STUDY) | {"illustrations": True}
    study["methods"] = {
        "uir": {},
        "marginal": {},
        "cmaes": {"generations": 2, "population": 4, "fitness_episodes": 1, "fitness_epochs": 4},
        "ppo": {"updates": 2, "rollout_steps": 16},
    }
    study["promotion"]["selection"] = {"trials": 2}
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    run(programs / "snakemake", "archive", "--cores", "2", cwd=folder)
    assert pd.read_csv(folder / "results/tiny/table5.csv").welfare.between(0.3, 1).sum() == 8
    for command in (
        "compare ratings.csv --seeds 2 --epochs 4 --no-reruns",
        "promote clicks.csv --trials 2 --auctions 100",
        "lift posts.csv",
        "verify archives/tiny.zip",
    ):
        assert run(programs / "cext3", *command.split(), cwd=folder)
    shutil.rmtree(tmp_path / "oldest")
