import errno
import fcntl
import json
import shutil
import subprocess
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import xarray as xr
from typer.testing import CliRunner

from cext3 import load_controller
from cext3.cli import app
from cext3.control.environment import CreatorGameEnv
from cext3.control.episode import scores
from cext3.control.scenario import Scenario, episode_seed
from cext3.errors import InputError
from cext3.study.cells import compute_cell
from cext3.study.layout import cell_path
from cext3.study.plan import Plan, single_recipe
from cext3.study.recipes import from_config
from cext3.study.schema import read_study
from cext3.study.stored import open_cell, parameters_of
from tests.game import oracle

VERSION_1 = Path(__file__).parent / "cell_format_1.nc"
HANGS_HDF5 = 10828
"""A byte of that file which gives the size of an object in its global heap."""
STUDY = """
test_episodes: 2
environments:
  small: {base: ideal, group_sizes: [30, 10, 5], n_creators: 6, dim: 2, epochs: 24}
methods:
  cmaes: {generations: 2, population: 4, fitness_episodes: 1, fitness_epochs: 4}
  ppo: {updates: 3, rollout_steps: 16, n_envs: 2, validate_every: 1, action: step_size}
  sac: {steps: 40, warmup_steps: 10, encoder_size: 3, observation: {creator_summaries: true}}
  td3: {steps: 40, warmup_steps: 10, hidden_sizes: [4]}
"""


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cells")
    (folder / "study.yaml").write_text(STUDY)
    for method in ("uir", "cmaes", "ppo", "sac", "td3"):
        options = f"--method {method} --environment small --seed 3".split()
        files = ["--config", str(folder / "study.yaml"), "--out", str(folder / f"{method}.nc")]
        CliRunner().invoke(app, ["run", *options, *files], catch_exceptions=False)
    return folder


def test_a_cell_agrees_with_itself(cells):
    cell = xr.load_dataset(cells / "uir.nc")
    assert cell.welfare.dims == ("episode", "epoch")
    assert cell.weights.dims == cell.action.dims == ("episode", "epoch", "group")
    assert all("long_name" in variable.attrs for variable in cell.variables.values())
    assert json.loads(cell.config)["environment"]["group_sizes"] == [30, 10, 5]
    assert cell.group_utility.values @ [30 / 45, 10 / 45, 5 / 45] == pytest.approx(
        cell.welfare.values
    )
    scores = oracle.relevance(cell.creators.values[-1], cell.users.values, 3.0)
    shares = oracle.shares(scores, 0.1)
    assert cell.user_utility.values[0] == pytest.approx(oracle.utility(scores, 0.1), abs=1e-5)
    assert cell.exposure.values[0] == pytest.approx(shares.sum(axis=1), rel=1e-4)
    worth = cell.weights.values[0, -1][cell.user_group.values]
    assert cell.pay.values[0] == pytest.approx(scores * shares @ worth, rel=1e-4)


def test_every_method_meets_the_same_test_populations(cells):
    first_epochs = [open_cell(path).welfare.values[:, 0] for path in cells.glob("*.nc")]
    assert len(np.unique(first_epochs, axis=0)) == 1
    assert first_epochs[0][0] != first_epochs[0][1]


@pytest.mark.parametrize("method", ["ppo", "sac", "td3"])
def test_a_loaded_controller_repeats_its_test_episode(cells, method):
    cell, controller = open_cell(cells / f"{method}.nc"), load_controller(cells / f"{method}.nc")
    assert cell.validation_score.mean() == pytest.approx(cell.learning_curve.max())
    settings, chosen = controller.method, parameters_of(cell)
    replayed = scores(settings, Scenario(controller.config), chosen, 3, "validation", range(2))
    assert cell.validation_score.values.tolist() == replayed.tolist()
    env = CreatorGameEnv(
        controller.config, observation=settings.observation, action=settings.action
    )
    observation, _ = env.reset(seed=episode_seed(3, "test", 0))
    for stored in cell.weights.values[0]:
        assert controller(observation) == pytest.approx(stored, rel=1e-5)
        observation, *_ = env.step(controller.policy(observation))


def test_cmaes_stores_its_search_and_its_constant_weights(cells):
    cell = open_cell(cells / "cmaes.nc")
    assert (cell.candidates.shape, cell.search_covariance.shape) == ((2, 4, 3), (2, 3, 3))
    assert load_controller(cells / "cmaes.nc")([]) == pytest.approx(cell.weights.values[1, 5])


def test_measures_retrain_nothing_and_change_no_other_result(write, tmp_path, monkeypatch):
    def planned(measures):
        write({"study.yaml": f"{STUDY}\nseeds: [0]\nmeasures: {measures}"})
        plan = Plan(read_study(Path("study.yaml")), Path())
        return plan, plan.manifest.grids["summary"].entry("cmaes", "small")

    _, plain = planned("[]")
    _, other = planned("[creators_remaining]")
    plan, entry = planned("[total_payout]")
    assert entry.trained_in == other.trained_in == plain.key != entry.key != other.key
    assert cell_path(plain.key, 0) in plan.manifest.cells()

    compute_cell(single_recipe(Path("study.yaml"), "cmaes", "small"), 0, Path("at once.nc"))
    for key in (entry.trained_in, entry.key):
        recipe = from_config(plan.recipes[key].config(by_content=False))
        compute_cell(recipe, 0, Path(cell_path(key, 0)), key)
        monkeypatch.setattr("cext3.study.game_cell.train", None)
    measured = open_cell(cell_path(entry.key, 0))
    assert {"measure_total_payout", "learning_curve"} <= set(measured)
    xr.testing.assert_equal(measured, open_cell("at once.nc"))


def test_a_cell_cannot_choose_what_is_imported(cells, tmp_path):
    cell = open_cell(cells / "td3.nc")
    cell.attrs["config"] = cell.config.replace('"td3"', '"this:s"')
    cell.to_netcdf(tmp_path / "foreign.nc")
    with pytest.raises(InputError, match="pass that class"):
        load_controller(tmp_path / "foreign.nc")


def test_numbers_that_changed_after_writing_are_caught(cells, tmp_path):
    with netCDF4.Dataset(shutil.copy(cells / "ppo.nc", tmp_path / "damaged.nc"), "a") as cell:
        cell["welfare"][1, 7] = np.nan
    with pytest.raises(InputError, match=r"damaged\.nc is damaged.*Delete it"):
        open_cell(tmp_path / "damaged.nc")


def test_the_output_replaces_only_an_earlier_cell(cells, tmp_path):
    def refusal(out):
        options = ["--method=uir", "--environment=small", "--config", str(cells / "study.yaml")]
        return CliRunner().invoke(app, ["run", *options, "--out", str(out)]).exception

    xr.Dataset({"rain": ("day", [1.0])}).to_netcdf(tmp_path / "weather.nc")
    (store := tmp_path / open_cell(cells / "ppo.nc").fingerprint).mkdir()
    stored = Path(shutil.copy(cells / "ppo.nc", store / "seed3.nc"))
    for path in (cells / "study.yaml", tmp_path / "weather.nc", stored):
        before = path.read_bytes()
        assert "choose another name" in str(refusal(path))
        assert path.read_bytes() == before
    assert refusal(shutil.copy(stored, tmp_path)) is None
    assert open_cell(tmp_path / "seed3.nc").seed == 0


@pytest.mark.parametrize("old", [False, True], ids=["sealed", "from 0.1.0"])
def test_a_locked_cell_opens(cells, tmp_path, old):
    path = Path(shutil.copy(VERSION_1 if old else cells / "uir.nc", tmp_path))
    with path.open("r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        assert open_cell(path).welfare.min() > 0


def test_a_cell_that_cannot_be_read_is_not_called_damaged(cells, monkeypatch):
    def fail(_path):
        raise OSError(errno.ESTALE, "Stale file handle")

    monkeypatch.setattr(Path, "read_bytes", fail)
    with pytest.raises(InputError, match=r"^cannot read .*uir\.nc: Stale file handle$"):
        open_cell(cells / "uir.nc")


def flipped(path, position, folder):
    content = bytearray(path.read_bytes())
    content[position] ^= 1 << position % 8
    (folder / "flipped.nc").write_bytes(content)
    return folder / "flipped.nc"


def test_hdf5_never_sees_a_flipped_bit(cells, tmp_path, monkeypatch):
    monkeypatch.delattr(netCDF4, "Dataset")
    for position in range(0, (cells / "uir.nc").stat().st_size - 72, 199):
        with pytest.raises(InputError, match="bytes differ from its checksum"):
            open_cell(flipped(cells / "uir.nc", position, tmp_path))


def test_damage_that_hangs_hdf5_is_caught_in_a_cell_without_a_hash(tmp_path, monkeypatch):
    monkeypatch.setattr("cext3.study.netcdf._SECONDS_TO_PARSE", 1)
    with pytest.raises(InputError, match="hangs or crashes"):
        open_cell(flipped(VERSION_1, HANGS_HDF5, tmp_path))


@pytest.mark.skipif(not shutil.which("ncdump"), reason="needs ncdump")
def test_ncdump_reads_a_cell(cells):
    assert "float welfare(episode, epoch)" in subprocess.check_output(
        ["ncdump", cells / "td3.nc"], text=True
    )


def test_format_1_still_opens_whole():
    cell, controller = open_cell(VERSION_1), load_controller(VERSION_1)
    assert (cell.format_version, len(cell.data_vars)) == (1, 24)
    observation = np.concatenate([np.ones(3), np.zeros(16), cell.centres.values[0].ravel()])
    assert controller(observation) == pytest.approx(cell.weights.values[0, 0], rel=1e-5)
