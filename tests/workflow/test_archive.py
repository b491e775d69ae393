"""Archives, and the cells that no study uses."""

import zipfile

import pytest


@pytest.fixture(scope="module")
def archive(built, tmp_path_factory):
    workspace = built.copy(tmp_path_factory.mktemp("packed") / "copy")
    workspace.snakemake("archive")
    return workspace / "archives/tiny.zip"


def test_unpacked_in_a_fresh_clone_it_verifies_and_nothing_runs(fresh, archive):
    with zipfile.ZipFile(archive) as packed:
        assert {"results/tiny/study.yaml", "results/tiny/versions.json"} <= set(packed.namelist())
        assert not [name for name in packed.namelist() if "users.csv" in name]
        packed.extractall(fresh.folder)
    assert "match their checksums" in fresh.cext3("verify", "results/tiny/SHA256SUMS").stdout
    assert fresh.pending() == (set(), set())

    fresh.edit("results/tiny/table5.csv", "uir,small,0.", "uir,small,1.")
    refused = fresh.cext3("verify", "results/tiny/SHA256SUMS")
    assert (refused.returncode, "table5.csv differs" in refused.stderr) == (2, True)


def test_the_report_is_rebuilt_after_the_code_has_changed(fresh, archive, built):
    fresh.edit("cext3/game/config.py", "default=0.1, ge=1e-3", "default=0.2, ge=1e-3")
    fresh.edit("cext3/report/welfare.py", "Welfare of each controller", "A new title")
    for name in ("own.py", "users.csv", "study.yaml"):
        (fresh / name).unlink()
    assert fresh.cext3("report", archive, "--out", "again").returncode == 0
    assert "A new title" in (fresh / "again/results/tiny/table5.md").read_text()
    for name in ("results/tiny/table5.csv", "figures/tiny/figure15_gains.pdf"):
        assert (fresh / "again" / name).read_bytes() == (built / name).read_bytes()
    assert "is not empty" in fresh.cext3("report", archive, "--out", "again").stderr


def test_a_damaged_archive_is_refused(fresh, archive):
    data = bytearray(archive.read_bytes())
    data[2000] ^= 1
    (fresh / "bad.zip").write_bytes(data)
    assert "bad.zip is damaged" in fresh.cext3("report", "bad.zip").stderr
    assert not (fresh / "bad").exists()


def test_unused_cells_are_listed_and_removed_only_on_request(workspace):
    unused = {workspace.cell(label) for label in ("own/small/0", "own/mine/0")}
    everything = set((workspace / "results/cells").rglob("*.nc"))
    workspace.write_study(workspace.study() | {"methods": {"uir": {}}})
    listing = workspace.snakemake("unused")
    assert {
        cell for cell in everything if str(cell.relative_to(workspace.folder)) in listing
    } == unused
    assert all(cell.exists() for cell in unused)
    workspace.snakemake("remove_unused")
    assert set((workspace / "results/cells").rglob("*.nc")) == everything - unused
