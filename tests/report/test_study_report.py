"""Tables, figures and the page of one small study that uses every feature."""

import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pypdf import PdfReader

from cext3.study.manifest import cell_path
from cext3.study.stored import open_cell
from tests.report.reading import downloaded, printed, squeezed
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
    description: Does <b>pay</b> win?
    blocks:
      - {environments: [ideal], methods: [marginal, brm]}
      - {environments: {noisy: {base: ideal, move_noise: 0.1}}, methods: [planner]}
sweep:
  alpha: {environments: [ideal], methods: [user_uir], method_grid: {alpha: [0, 1e-1, 3]}}
  map:
    description: Where does it win?
    environments: [ideal]
    methods: [marginal]
    reference: no_intervention
    environment_grid: {temperature: [0.1, 0.3], n_creators: [8]}
evaluate_on: [sparse]
promotion: {creator: {trials: 2, steps: 50}}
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


def test_each_claim_has_its_measured_value_as_a_number(results):
    claims = table(results, "claims").set_index("claim")
    measured = table(results, "claims_measured").groupby("claim").first()
    is_run = ~claims.measured.str.startswith("not run")
    assert measured["mean"].equals(claims["mean"][is_run])
    uir, plain = (final_welfare(results, m, "ideal").mean() for m in ("uir", "no_intervention"))
    (number,) = claims.index[claims.statement == "UIR beats no intervention in ideal"]
    assert measured["mean"][number] == pytest.approx(100 * (uir / plain - 1), abs=1e-4)


def test_no_file_prints_a_negative_zero(results):
    for path in (results.root / "results/study").rglob("*.*"):
        if path.suffix in (".md", ".tex", ".csv", ".html"):
            assert not re.search(r"[\s,>\[(]-0(\.0+)?[%\s,\]<)]", path.read_text()), path


@pytest.fixture(scope="module")
def page(results, open_page):
    return open_page((results.root / "results/study/report.html").read_text())


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def test_the_page_opens_with_what_a_stranger_needs(page):
    opening = page.inner_text("#opening")
    for words in ("66 synthetic users and 8 creators", "Welfare is how well", "Talati", "Liu"):
        assert words in opening
    assert page.inner_text("h2") == "The answer"


def test_a_section_opens_with_its_description_as_text(page):
    assert page.inner_text("#grid-ragged p").startswith("Does <b>pay</b> win? Gains are over")
    assert page.inner_text("#grid-sweep_map p").startswith("Where does it win?")


def test_each_name_is_defined_no_later_than_the_section_that_uses_it(results, page):
    defined = set()
    for name, grid in results.manifest.grids.items():
        defined |= set(texts(page, f"#grid-{name} dt"))
        assert {e.method_family for e in grid.entries} <= defined
        assert {e.environment_family for e in grid.entries} <= defined
    assert set(texts(page, ".answer code")) <= set(texts(page, "#findings dt"))
    assert "As ideal, with move_noise = 0.1." in texts(page, "#grid-ragged dd")


def test_the_tallies_add_up_and_each_claim_links_to_its_evidence(results, page):
    tallies = re.findall(r"Of (\d+) tests ([^.]*)", page.inner_text("#claims .findings"))
    *parts, total = (int(count) for count, _ in tallies)
    assert sum(parts) == total == len(table(results, "claims"))
    assert all(int(n) == sum(map(int, re.findall(r"\d+", rest))) for n, rest in tallies)
    for row in page.locator("#table-claims tbody tr").all():
        assert row.locator("a").count() == (0 if "not run" in row.text_content() else 2)
    targets = page.evaluate(
        """[...document.querySelectorAll("a[href^='#']")].map(
            a => document.querySelectorAll(`[id="${a.getAttribute("href").slice(1)}"]`).length)"""
    )
    assert set(targets) == {1}


def test_figures_have_captions_and_keep_the_papers_order(results, page):
    titles = texts(page, "figure.image figcaption strong")
    assert len(titles) == len(list((results.root / "figures/study").rglob("*.[pg][ni][gf]")))
    numbers = [int(number) for number in re.findall(r"paper's Figure (\d+)", " ".join(titles))]
    assert numbers == [1, 3, 6, 7, 12, 14, 15, 16, 17, 18, 19]
    assert all(len(title.split()) > 4 for title in titles)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 300)")


def test_the_page_offers_each_table_and_figure_as_a_file(results, page):
    for ending, folder in (("csv", "results"), ("pdf", "figures")):
        files = list((results.root / folder / "study").rglob(f"*.{ending}"))
        assert page.locator(f"a[download$='.{ending}']").count() == len(files)
    rows = pd.read_csv(downloaded(page, "#table-table5 >> text=CSV")[1], index_col=[0, 1])
    assert rows.select_dtypes("number").shape == (8, 6)
    assert rows.welfare["ppo", "ideal"] == pytest.approx(
        final_welfare(results, "ppo", "ideal").mean()
    )
    (sheet,) = PdfReader(downloaded(page, "#figure-figure16_baselines .download")[1]).pages
    assert not len(sheet.images)


def test_the_printed_page_holds_every_tables_last_column(page):
    tables = page.locator("figure.table").all()
    columns = [texts(table.locator("table").first, "tr > :last-child") for table in tables]
    text = printed(page)
    assert len(columns) > 12
    for column in columns:
        # In order, so that one table's cell cannot stand in for another's.
        for cell in map(squeezed, column):
            assert cell in text
            text = text[text.index(cell) + len(cell) :]


def test_on_a_phone_nothing_overflows_and_methods_stay_in_view(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.evaluate("document.querySelectorAll('.scrolls').forEach(box => box.scrollLeft = 9999)")
    for name in ("table5", "mechanisms", "equity", "ragged", "sweep_alpha", "transfer"):
        first = page.locator(f"#table-{name} th").first
        assert first.inner_text() == "method" and first.bounding_box()["x"] >= 0
