import numpy as np
import pytest
import xarray as xr

from cext3.study.netcdf import write_netcdf
from cext3.study.overview import overview
from cext3.study.plan import Plan
from cext3.study.schema import Study


@pytest.mark.parametrize(
    ("reference", "first", "last"), [("m0", "+10.0%", "+180.0%"), (None, "1.0000", "2.7000")]
)
def test_a_large_study_still_fits_a_terminal(tmp_path, reference, first, last):
    study = Study(
        demo=True,
        seeds=(0,),
        reference=reference,
        methods={f"m{k}" + "x" * 60 * (k == 3): {"base": "central"} for k in range(30)},
        environments={f"environment {k}": {"base": "ideal"} for k in range(9)},
    )
    manifest = Plan(study, tmp_path).manifest
    grid, scores = manifest.grids["summary"], np.ones((30, 9, 1, 2))
    scores += np.arange(30).reshape(-1, 1, 1, 1) / 10
    labels = {"method": grid.methods, "environment": grid.environments}
    summary = xr.Dataset({"score": ((*labels, "seed", "episode"), scores)}, labels)
    write_netcdf(summary, tmp_path / manifest.results / "summary.nc")
    lines = overview(manifest, tmp_path).splitlines()
    assert len(lines) < 24 and max(map(len, lines)) <= 80
    assert "and the rest" in lines[0]
    assert (lines[2].split()[-1], lines[-3].split()[-1]) == (first, last)


def test_a_method_is_set_beside_its_own_reference(tmp_path):
    methods = {"uir": {}, "top": {"base": "uir", "top_k": 20}, "smt": {"reference": "top"}}
    manifest = Plan(Study(seeds=(0,), methods=methods, environments=["ideal"]), tmp_path).manifest
    labels = {"method": list(methods), "environment": ["ideal"]}
    scores = np.ones((3, 1, 1, 2)) * np.reshape([1, 2, 3], (3, 1, 1, 1))
    summary = xr.Dataset({"score": ((*labels, "seed", "episode"), scores)}, labels)
    write_netcdf(summary, tmp_path / manifest.results / "summary.nc")
    *_, top, smt, _ = (line.split() for line in overview(manifest, tmp_path).splitlines())
    assert top == ["top", "matching", "+100.0%"]
    assert smt == ["smt", "over", "top", "matching", "+50.0%"]
