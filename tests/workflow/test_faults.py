"""Crashes, damage and edits while the workflow runs."""

import os
import shutil
import signal
import subprocess

import netCDF4
import pytest

from tests.workflow.workspace import STUDY, WAIT_FOR_GO, wait_for

# Makes a job die halfway through writing its cell, as a power cut would.
DIE_WHILE_WRITING = """
import netCDF4
def die(path, mode):
    open(path, "wb").write(b"half a cell")
    open("about to die", "w").close()
    __import__("time").sleep(60)
netCDF4.Dataset = die
"""


@pytest.mark.parametrize(
    "kill", [signal.SIGKILL, pytest.param(signal.SIGINT, marks=pytest.mark.slow)]
)
def test_the_same_command_resumes_after_a_signal(workspace, built, kill):
    victim, bystander = workspace.cell("own/small/0"), workspace.cell("uir/small/0")
    victim.unlink()
    written = bystander.stat().st_mtime_ns
    process = workspace.start(INTERFERENCE=DIE_WHILE_WRITING)
    wait_for(workspace / "about to die")
    os.killpg(process.pid, kill)
    process.communicate(timeout=120)
    assert not victim.exists()
    workspace.snakemake("summary")
    assert bystander.stat().st_mtime_ns == written
    for name, data in built.contents().items():
        assert (workspace / name).read_bytes() == data


def test_a_failing_cell_stops_no_other_and_is_never_averaged_in(workspace):
    workspace.cell("own/small/0").unlink()
    workspace.cell("uir/small/0").unlink()
    workspace.edit("study.yaml", "promotion:\n  creator: {trials: 2, steps: 50}\n", "")
    summary = (workspace / "results/tiny/summary.nc").read_bytes()
    diverge = "from cext3.errors import DivergedError; raise DivergedError('the loss is NaN')"
    output = workspace.snakemake("--quiet", "rules", fails=True, cores=1, INTERFERENCE=diverge)
    assert "Error in rule cell" in output and "Report:" not in output
    assert "training diverged, so nothing was stored: the loss is NaN" in output
    assert workspace.cell("uir/small/0").exists()
    assert not workspace.cell("own/small/0").exists()
    assert (workspace / "results/tiny/summary.nc").read_bytes() == summary


def test_a_write_that_runs_out_of_room_leaves_nothing(workspace):
    cell = workspace.cell("own/small/0")
    cell.unlink()
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))"
    assert "is the disk full?" in workspace.snakemake(fails=True, INTERFERENCE=limit)
    assert not list(cell.parent.glob("*"))


@pytest.mark.slow
def test_a_really_full_disk(workspace, built):
    store = workspace / "results/cells/own.Tilted"
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16k", "tmpfs", store]).returncode:
        pytest.skip("needs the right to mount a small file system")
    try:
        assert "disk full" in workspace.snakemake(fails=True)
        assert not [path for path in store.rglob("*") if path.is_file()]
        subprocess.run(["mount", "-o", "remount,size=8m", store], check=True)
        workspace.snakemake()
        assert workspace.contents() == built.contents()
    finally:
        subprocess.run(["umount", store], check=True)


def test_a_damaged_cell_is_named_and_costs_no_earlier_archive(workspace):
    cell, archive = workspace.cell("uir/mine/0"), workspace / "archives/tiny.zip"
    archive.parent.mkdir()
    archive.write_text("earlier")
    before = cell.stat()
    cell.write_bytes(cell.read_bytes()[:5000])
    os.utime(cell, ns=(before.st_atime_ns, before.st_mtime_ns))  # as a failing disk would leave it
    output = workspace.snakemake("archive", fails=True)
    assert f"{cell.relative_to(workspace.folder)} is damaged" in output
    assert "Delete it and run the study again" in output
    assert archive.read_text() == "earlier"


def during_the_run(workspace, name, old, new):
    """Return code with which a running job edits a file."""
    file = f"__import__('pathlib').Path({str(workspace / name)!r})"
    return f"{file}.write_text({file}.read_text().replace({old!r}, {new!r}))"


def test_code_edited_during_a_run_is_never_stored_under_the_old_name(workspace, built):
    for label in ("own/small/0", "own/mine/0"):
        workspace.cell(label).unlink()
    edit = during_the_run(workspace, "helper.py", "(1, count + 1)", "(5, count + 5.0)")
    output = workspace.snakemake(fails=True, cores=1, INTERFERENCE=edit)
    assert output.count("cext3: code or data changed") == 1
    workspace.edit("helper.py", "(5, count + 5.0)", "(1, count + 1)")
    assert workspace.snakemake("summary").count("rule cell:") == 1
    assert workspace.stored() == built.stored()


def test_a_job_never_runs_code_that_the_server_loaded_before_an_edit(workspace):
    """The edit changes no fingerprint, so the second job runs, and must say the new words."""
    for label in ("own/small/0", "own/mine/0"):
        workspace.cell(label).unlink()
    edit = during_the_run(workspace, "cext3/game/config.py", "the limits ", "our limits ")
    fail = "import cext3; cext3.GameConfig(group_sizes=[10**6] * 100)"
    output = workspace.snakemake("summary", fails=True, cores=1, INTERFERENCE=f"{edit}\n{fail}")
    assert output.count("the limits ") == output.count("our limits ") == 1


@pytest.mark.slow
def test_a_run_finishes_the_study_that_it_began_and_a_second_waits_for_it(workspace, built):
    workspace.cell("own/small/0").unlink()
    first = workspace.start(INTERFERENCE=WAIT_FOR_GO)
    wait_for(workspace / "started")
    second = workspace.start(INTERFERENCE="raise SystemExit('computed twice')")
    assert any("Waiting for another run of tiny" in line for line in second.stdout)
    workspace.edit("study.yaml", "own: {", "renamed: {")
    workspace.snakemake("--dry-run")
    (workspace / "go").touch()
    for process in (first, second):
        output = process.communicate(timeout=600)[0]
        assert process.returncode == 0, output
    assert workspace.contents() == built.contents()
    cells, rules = workspace.pending()
    assert (cells, "tables" in rules) == (set(), True)
    (workspace / "study.yaml").write_text(STUDY)
    assert workspace.pending() == (set(), set())


@pytest.mark.slow
def test_a_cell_that_another_study_has_just_finished_is_left_alone(workspace):
    cells = [workspace.cell(label) for label in ("own/small/0", "own/mine/0")]
    contents = [cell.read_bytes() for cell in cells]
    for cell in cells:
        cell.unlink()
    process = workspace.start("summary", cores=1, INTERFERENCE=WAIT_FOR_GO)
    wait_for(workspace / "started")
    for cell, content in zip(cells, contents, strict=True):
        cell.parent.mkdir(exist_ok=True)
        cell.write_bytes(content)
    written = {cell.stat().st_mtime_ns for cell in cells}
    (workspace / "go").touch()
    output = process.communicate(timeout=600)[0]
    assert process.returncode == 0, output
    # The job that was under way replaces its cell with the same bytes; the other never starts.
    assert len(written & {cell.stat().st_mtime_ns for cell in cells}) == 1
    assert [cell.read_bytes() for cell in cells] == contents


def test_forcing_and_then_interrupting_loses_no_cell(workspace, built):
    process = workspace.start("--forceall", INTERFERENCE=WAIT_FOR_GO)
    wait_for(workspace / "started")
    os.killpg(process.pid, signal.SIGINT)
    process.communicate(timeout=120)
    assert workspace.stored() == built.stored()


@pytest.mark.slow
def test_two_studies_at_once_share_cells(fresh, built):
    fresh.write_study(fresh.study() | {"name": "other"}, "other.yaml")
    processes = [fresh.start(study=name) for name in ("study.yaml", "other.yaml")]
    for process in processes:
        output = process.communicate(timeout=600)[0]
        assert process.returncode == 0, output
    ours = {name: data for name, data in fresh.contents().items() if "/other/" not in name}
    assert ours == built.contents()
    tables = [(fresh / "results" / name / "table5.csv").read_text() for name in ("tiny", "other")]
    assert tables[0] == tables[1]


def test_a_notebook_that_holds_the_summary_keeps_its_data(workspace):
    with netCDF4.Dataset(workspace / "results/tiny/summary.nc") as held:
        workspace.edit("study.yaml", "own: {", "renamed: {")
        workspace.snakemake("summary")
        assert list(held["method"][:]) == ["uir", "own"]
        assert held["welfare"][:].min() > 0
    assert b"renamed" in (workspace / "results/tiny/summary.nc").read_bytes()


@pytest.mark.slow
def test_one_core_and_two_give_the_same_bytes(fresh, tmp_path):
    study = fresh.study() | {
        "illustrations": True,
        "evaluate_on": {"far": {"base": "small", "radius": 4}},
    }
    del study["environments"]["mine"]
    study["methods"] |= {
        "cmaes": {"generations": 2, "population": 4, "fitness_episodes": 1, "fitness_epochs": 4},
        "ppo": {"updates": 2, "rollout_steps": 16},
        "sac": {"steps": 40, "warmup_steps": 10},
        "td3": {"steps": 40, "warmup_steps": 10},
    }
    study["promotion"] |= {"selection": {"trials": 2}, "gradients": {"trials": 2}}
    fresh.write_study(study)
    other = fresh.copy(tmp_path / "elsewhere")
    fresh.snakemake(cores=1), other.snakemake(cores=2)
    assert fresh.contents() == other.contents()
    shutil.rmtree(other / "results/cells/td3")
    assert other.pending()[0] == {"td3/small/0"}
