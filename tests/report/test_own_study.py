"""A user's study gives the user's output."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.colors import to_hex

from cext3 import load_controller
from cext3.errors import InputError
from cext3.loading import modules_beside
from cext3.report import docstrings
from cext3.report.build import make
from cext3.report.catalogue import exhibits
from cext3.report.steps import report_code
from cext3.study.cells import compute_cell
from cext3.study.plan import Plan, single_recipe
from cext3.study.schema import read_study
from tests.report.studies import build

LABEL = "=Our pay: 50% & <more> $x_1$"
MINE = '''
import numpy as np
from cext3 import ContentSpace, Fit, Measure, Method, Variable
from cext3.settings import Settings


class Doubled(Measure):
    """Twice welfare."""

    def value(self, epoch, simulator):
        return 2 * epoch.welfare


class Opposed(ContentSpace):
    """Content that <no one> likes."""

    def project(self, points):
        return -np.abs(points).clip(0.1, 1)


class Learner(Method):
    """Learns <script>nothing</script> at all.

    The rest is detail.
    """

    pace: float = 1.0
    """How fast it does so."""

    def fit(self, training):
        return Fit({"w": np.ones(2)}, {"learning_curve": [0.1, 0.2, 0.4], "loss": np.eye(2)})


class Coins(Settings):
    """Tosses three coins."""

    def run(self, seed):
        return {"heads": Variable(("trial",), np.array([1.0, 2.0, 6.0]), "heads")}


def last_epoch(results):
    """Welfare as an episode ends."""
    return results.of().summary.welfare.isel(epoch=-1).mean(["seed", "episode"]).to_dataframe()


def nothing(results):
    return None
'''
STUDY = f"""
seeds: [0, 1]
test_episodes: 2
validation_episodes: 1
environments:
  Très petit: &small {{base: ideal, group_sizes: [20, 9], n_creators: 6, dim: 2, epochs: 22}}
  leaving: {{<<: *small, relevance: dot, user_space: non_negative, content_space: "mine:Opposed",
    creator_exit: {{audience_below: 4.5}}}}
methods:
  uir: {{}}
  "{LABEL}": {{base: marginal}}
  learner: {{base: "mine:Learner"}}
measures: {{doubled: {{base: "mine:Doubled", trace: true}}, creators_remaining: {{}}}}
sweep:
  cost:
    environments: [Très petit]
    methods: [learner, "{LABEL}"]
    environment_grid: {{costs.moving: [0, 5, 1]}}
experiments: {{coins: {{base: "mine:Coins"}}}}
tables: {{last: "mine:last_epoch"}}
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    (folder / "mine.py").write_text(MINE)
    return build(folder, STUDY)


def table(results, name):
    return pd.read_csv(results.root / f"results/study/{name}.csv")


def drawn(results, name):
    figures = (e for e in exhibits(results.manifest) if e.kind == "figure")
    return make(next(exhibit for exhibit in figures if exhibit.name == name), results)


def test_it_says_nothing_of_our_papers_and_keeps_its_labels_as_text(results):
    folder = results.root / "results/study"
    page = (folder / "report.html").read_text()
    for text in (page, (folder / "table5.md").read_text(), (folder / "claims.md").read_text()):
        assert "Table 5" not in text and "paper" not in text.lower()
    assert "50% &amp; &lt;more&gt;" in page and "Très petit" in page
    assert f"'{LABEL}" in set(table(results, "table5").method)


DESCRIPTIONS = (
    "Learns &lt;script&gt;nothing&lt;/script&gt; at all. Its settings: <code>pace</code> = 1.",
    "How fast it does so.",
    "Content that &lt;no one&gt; likes.",
    "Twice welfare.",
    "Tosses three coins.",
    "Welfare as an episode ends.",
)


def test_the_users_docstrings_define_their_names(results):
    page = (results.root / "results/study/report.html").read_text()
    assert [text for text in DESCRIPTIONS if text not in page] == []
    assert "The rest is detail" not in page and "<script" not in page


def test_a_method_that_states_no_lever_is_credited_to_none(results):
    levers = table(results, "mechanisms_ranked").set_index("method").lever
    assert set(levers["learner"]) - {"any"} == {"not stated"}


def test_descriptions_outlive_the_users_code_and_follow_its_edits(results, tmp_path):
    with modules_beside(tmp_path):
        assert docstrings.of_plug_ins(results.manifest) == {}
        kept = docstrings.with_stored(results.manifest, results.root)
        assert kept["mine:Coins"][""] == "Tosses three coins."
        codes = set()
        for text in ("Tosses", "Flips"):
            (tmp_path / "mine.py").write_text(MINE.replace("Tosses", text))
            codes.add(report_code(results.manifest))
    assert len(codes) == 2


def test_a_measure_has_paired_intervals_and_a_trace(results):
    summary = xr.load_dataset(results.root / "results/study/summary.nc")
    assert summary.trace_doubled.values == pytest.approx(2 * summary.welfare.values)
    scores = summary.score.sel(environment="Très petit")
    difference = 2 * (scores.sel({"method": LABEL}) - scores.sel({"method": "uir"})).values.mean()
    rows = table(results, "measures").set_index(["measure", "environment", "method"])
    row = rows.loc["doubled", "Très petit", f"'{LABEL}"]
    assert row.difference == pytest.approx(difference, abs=1e-6)
    assert row.difference_low < row.difference < row.difference_high
    remaining = rows["mean"]["creators_remaining", :, "uir"]
    assert remaining["leaving"] < remaining["Très petit"] == 6
    assert "doubled: Twice welfare." in (results.root / "results/study/measures.md").read_text()


def test_a_rise_in_negative_welfare_is_a_gain(results):
    found = results.of()
    ours, reference = (found.values(method, "leaving").mean() for method in (LABEL, "uir"))
    assert reference < 0
    assert found.gain(LABEL, "leaving").mean == pytest.approx(100 * (ours - reference) / -reference)


def test_a_method_has_one_colour_and_a_sweep_is_drawn_to_scale(results):
    swept = drawn(results, "sweep_cost").axes[0]
    (line,) = (bars.lines[0] for bars in swept.containers if bars.get_label() == LABEL)
    assert list(line.get_xdata()) == [0, 1, 5] and swept.get_xscale() == "linear"
    traced = drawn(results, "traces").axes[0].lines[1]
    gains = drawn(results, "figure15_gains").axes[0].containers[0].lines[0]
    assert len({to_hex(artist.get_color()) for artist in (line, traced, gains)}) == 1


def test_plain_history_is_stored_and_drawn_as_a_learning_curve(results):
    cell = results.of().first_cell("learner", "Très petit")
    assert np.array_equal(cell.loss, np.eye(2))
    curve = drawn(results, "figure18_learning").axes[0].lines[0]
    assert np.diff(curve.get_ydata()) == pytest.approx([0.1, 0.2])


def test_an_experiment_gets_a_table_of_its_own(results):
    row = table(results, "experiments/coins").iloc[0]
    margin = 4.302653 * np.sqrt(7 / 3)  # Student's, on two degrees of freedom
    assert (row["mean"], row.high) == pytest.approx((3, 3 + margin))


def test_a_cell_never_chooses_what_is_imported(results):
    key = results.manifest.grids["summary"].entry("learner", "leaving").key
    with pytest.raises(InputError, match=r"'mine:Opposed' is not a built-in.*pass the game"):
        load_controller(results.root / f"results/cells/{key}/seed0.nc", object)


def planned(folder, text):
    (folder / "mine.py").write_text(MINE)
    (folder / "study.yaml").write_text(text)
    return Plan(read_study(folder / "study.yaml"), folder).manifest


def test_a_table_may_not_take_the_name_of_another(tmp_path):
    with pytest.raises(InputError, match="two tables would be named 'equity'"):
        exhibits(planned(tmp_path, "tables: {equity: 'mine:nothing'}"))


def test_settings_adjust_an_inherited_part_and_another_base_replaces_it(tmp_path):
    manifest = planned(
        tmp_path,
        """
methods: [uir]
environments:
  dearer: {base: supply_side, costs: {power: 4}}
  softmax: {base: top_k_choice, choice: {base: softmax}}
sweep:
  bias:
    methods: [uir]
    environments: [top_k_choice]
    environment_grid: {choice.position_bias: [0, 1e0]}
""",
    )
    dearer, softmax, _, biased = (
        manifest.configs[entry.key]["environment"]
        for grid in manifest.grids.values()
        for entry in grid.entries
    )
    assert (dearer["costs"]["production"], dearer["costs"]["power"]) == (1, 4)
    assert softmax["choice"] == "softmax"
    assert (biased["choice"]["utility"], biased["choice"]["position_bias"]) == ("log_sum", 1)


def test_a_built_in_cell_runs_in_a_process_that_has_loaded_a_users_module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small = "{base: ideal, group_sizes: [5], n_creators: 2, epochs: 2}"
    planned(tmp_path, f"test_episodes: 1\nenvironments: {{s: {small}}}\nmethods: ['mine:Learner']")
    compute_cell(single_recipe(tmp_path / "study.yaml", "uir", "s"), 0, tmp_path / "uir.nc")
    assert xr.load_dataset(tmp_path / "uir.nc").welfare.shape == (1, 2)
