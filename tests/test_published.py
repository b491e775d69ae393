"""The published results agree with today's code, and with each other."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from cext3 import ENVIRONMENTS, Simulator
from cext3.control.episode import score
from cext3.control.scenario import episode_seed
from cext3.study.cells import compute_cell
from cext3.study.plan import single_recipe
from cext3.study.stored import open_cell

ROOT = Path(__file__).parents[1]
RESULTS, FIGURES = ROOT / "results/published", ROOT / "figures/published"


@pytest.fixture(scope="module")
def summary():
    return xr.load_dataset(RESULTS / "summary.nc")


def test_a_recomputed_cell_agrees_with_the_summary(summary, tmp_path):
    compute_cell(single_recipe(ROOT / "configs/paper.yaml", "uir", "ideal"), 0, tmp_path / "uir.nc")
    ours = open_cell(tmp_path / "uir.nc").welfare.values
    theirs = summary.welfare.sel({"method": "uir", "environment": "ideal", "seed": 0}).values
    # Another processor's rounding can flip a creator's decision, after which that episode goes its
    # own way. So the start must agree closely, most episodes' early epochs too, and scores loosely.
    assert ours[:, 0] == pytest.approx(theirs[:, 0], abs=1e-5)
    assert np.median(np.abs(ours - theirs)[:, :10].max(axis=1)) < 1e-5
    assert score(ours) == pytest.approx(score(theirs), abs=3e-3)
    assert score(ours).mean() == pytest.approx(score(theirs).mean(), abs=5e-4)


def test_the_published_sparse_is_the_ring(summary):
    published = summary.welfare.sel({"method": "uir", "environment": "sparse", "seed": 0})[0, 0]
    first = {
        name: Simulator(ENVIRONMENTS[name], episode_seed(0, "test", 0)).run_epoch().welfare
        for name in ("sparse", "sparse_random")
    }
    assert first["sparse"] == pytest.approx(float(published), abs=1e-5)
    assert first["sparse_random"] != pytest.approx(float(published), abs=1e-3)


@pytest.mark.parametrize("name", ["table5", "mechanisms"])
def test_tables_come_from_the_summary(summary, name):
    means = summary.welfare[..., -20:].astype(float).mean(("seed", "episode", "epoch")).to_pandas()
    for row in pd.read_csv(RESULTS / f"{name}.csv").itertuples():
        welfare, uir = means.loc[[row.method, "uir"], row.environment]
        assert row.welfare == pytest.approx(welfare, abs=1e-6)
        assert row.vs_uir_pct == pytest.approx(100 * (welfare / uir - 1), abs=1e-4)


def test_published_files_are_small_and_hold_no_cells():
    files = [path for folder in (RESULTS, FIGURES) for path in folder.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) <= 15e6
    assert [path.name for path in files if path.suffix == ".nc"] == ["summary.nc"]
