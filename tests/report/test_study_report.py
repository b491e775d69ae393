"""Tables, figures and the page of one small study that uses every feature."""

import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from playwright.sync_api import sync_playwright

from cext3.study.manifest import cell_path
from cext3.study.stored import open_cell
from tests.report.studies import build

STUDY = """
demo: true
seeds: [0, 5]
test_episodes: 3
illustrations: true
environments:
  ideal: &small {group_sizes: [40, 20, 6], n_creators: 8, dim: 3, epochs: 26}
  sparse: {<<: *small, epochs: 22}
methods:
  ppo: {updates: 2, rollout_steps: 16, n_envs: 2, validate_every: 1}
  no_intervention: {}
  uir: {}
  cmaes: {generations: 3, population: 4, fitness_episodes: 1, fitness_epochs: 4}
mechanisms:
  marginal: {}
  central: {}
  uir_top3: {base: uir, top_k: 3}
  hmt: {top_k: 3, reference: uir_top3}
comparisons:
  ragged:
    blocks:
      - {environments: [ideal], methods: [marginal, brm]}
      - {environments: {noisy: {base: ideal, move_noise: 0.1}}, methods: [planner]}
sweep:
  alpha: {environments: [ideal], methods: [user_uir], method_grid: {alpha: [0, 1e-1, 3]}}
  map:
    environments: [ideal]
    methods: [marginal]
    reference: no_intervention
    environment_grid: {temperature: [0.1, 0.3], n_creators: [8]}
evaluate_on: [sparse]
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return build(tmp_path_factory.mktemp("report"), STUDY)


def table(results, name):
    return pd.read_csv(results.root / f"results/study/{name}.csv")


def cells(results, method, environment, grid="summary"):
    key = results.manifest.grids[grid].entry(method, environment).key
    return [open_cell(results.root / cell_path(key, seed)) for seed in (0, 5)]


def final_welfare(results, *pair):
    return np.array([cell.welfare.values[:, -20:].mean(1) for cell in cells(results, *pair)])


def test_the_summary_holds_every_cell_under_its_whole_label(results):
    summary = xr.load_dataset(results.root / "results/study/summary.nc")
    assert summary.welfare.dims == ("method", "environment", "seed", "episode", "epoch")
    found = summary.welfare.sel(
        {"method": "no_intervention", "environment": "sparse", "seed": 5}
    ).values
    assert np.array_equal(found[:, :22], cells(results, "no_intervention", "sparse")[1].welfare)
    assert np.isnan(found[:, 22:]).all()


def test_table_5_follows_from_the_cells(results):
    rows = table(results, "table5").set_index(["method", "environment"])
    assert list(rows.columns[:5]) == [
        "welfare",
        "welfare_sd",
        "vs_uir_pct",
        "vs_uir_low",
        "vs_uir_high",
    ]
    assert list(rows.index.unique("method")) == ["ppo", "no_intervention", "uir", "cmaes"]
    ppo, uir = (final_welfare(results, method, "sparse") for method in ("ppo", "uir"))
    row = rows.loc["ppo", "sparse"]
    assert (row.welfare, row.welfare_sd) == pytest.approx((ppo.mean(), ppo.std(ddof=1)), rel=1e-4)
    assert row.vs_uir_pct == pytest.approx(100 * (ppo.mean() / uir.mean() - 1), abs=1e-4)
    assert row.vs_uir_low < row.vs_uir_pct < row.vs_uir_high


def test_mechanisms_say_what_they_change_and_have_a_fair_reference(results):
    rows = table(results, "mechanisms").set_index(["method", "environment"])
    assert rows.changes["uir_top3", "ideal"] == "top-K matching, group weights on pay"
    hmt, fair = (final_welfare(results, method, "ideal").mean() for method in ("hmt", "uir_top3"))
    assert rows.vs_own_pct["hmt", "ideal"] == pytest.approx(100 * (hmt / fair - 1), abs=1e-4)
    closed = table(results, "equity").set_index(["method", "environment"]).gap_closed_pct
    assert (closed["uir", "ideal"], closed["central", "ideal"]) == pytest.approx((0, 100))


def test_a_sweep_is_tidy_and_chooses_on_validation(results):
    rows = table(results, "sweep_alpha").query("method == 'user_uir'")
    assert rows.alpha.tolist() == [0, 0.1, 3]
    assert (
        rows.chosen.tolist() == (rows.validation_welfare == rows.validation_welfare.max()).tolist()
    )
    plain = final_welfare(results, "no_intervention", "ideal").mean()
    assert rows.welfare.iloc[0] == pytest.approx(plain)


def test_a_transfer_keeps_the_policy_and_changes_the_environment(results):
    moved = cells(results, "ppo trained in ideal", "sparse", "transfer")[0]
    home, native = (cells(results, "ppo", place)[0] for place in ("ideal", "sparse"))
    assert moved.policy_layer0_weights.equals(home.policy_layer0_weights)
    assert moved.users.equals(native.users)


def test_a_demo_says_so_and_judges_nothing_trained(results):
    for name in ("table5.md", "table5.tex", "table5.csv", "claims.md", "report.html"):
        assert "demo" in (results.root / "results/study" / name).read_text()
    claims = table(results, "claims")
    judged = claims[claims.verdict != "no verdict"].statement
    assert list(judged) == [
        "UIR beats no intervention in ideal",
        "UIR beats no intervention in sparse",
        "Without intervention, under 10% of creators end away from the largest group in sparse",
        "UIR brings creators to more groups than no intervention does in sparse",
    ]
    assert not judged.str.contains("ppo|cmaes").any()
    assert claims.measured[claims.statement.str.startswith("cmaes")].str.contains("%").any()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
@pytest.mark.parametrize("width", [1280, 390])
def test_the_page_opens_offline_in_a_browser(results, tmp_path, width):
    alone = shutil.copy(results.root / "results/study/report.html", tmp_path)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
        page.goto(f"file://{alone}")
        loaded = page.evaluate("[...document.images].map(image => image.naturalWidth > 300)")
        drawn = [
            path for path in (results.root / "figures/study").iterdir() if path.suffix != ".pdf"
        ]
        assert loaded == [True] * len(drawn)
        assert f"{final_welfare(results, 'ppo', 'ideal').mean():.4f}" in page.inner_text(
            "#table-table5"
        )
        assert page.inner_text("h2") == "Findings"
        assert page.evaluate("document.documentElement.scrollWidth") <= width
