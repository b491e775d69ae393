"""Any study gets a report. What cannot be drawn is left out, with its reason."""

import pandas as pd
import pytest

from tests.report.studies import build


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
def test_one_of_everything_and_no_uir(tmp_path):
    build(
        tmp_path,
        """
seeds: [4]
test_episodes: 1
validation_episodes: 1
environments: {line: {base: ideal, group_sizes: [7], n_creators: 1, dim: 1, epochs: 1}}
methods: {marginal: {}, td3: {steps: 0}}
""",
    )
    table = pd.read_csv(tmp_path / "results/study/table5.csv")
    assert table.welfare.between(0, 1).all()
    assert table.vs_uir_pct.isna().all()
    page = (tmp_path / "results/study/report.html").read_text()
    assert "under the baselines: the study has no no_intervention or uir" in page
    assert "gives no interval, so no difference can be called clear" in page


@pytest.mark.slow
@pytest.mark.filterwarnings("error::UserWarning")
def test_twenty_methods_with_many_groups_and_another_reference(tmp_path):
    variants = "".join(
        f"\n  a_rather_long_name_{k}: {{base: user_uir, alpha: {k}}}" for k in range(19)
    )
    build(
        tmp_path,
        f"""
seeds: [0]
test_episodes: 2
reference: no_intervention
environments: {{wide: {{base: ideal, group_sizes: {[3] * 40}, n_creators: 9, dim: 12, epochs: 5}}}}
methods:
  no_intervention: {{}}{variants}
""",
    )
    table = pd.read_csv(tmp_path / "results/study/table5.csv")
    assert (len(table), set(table.reference), table.vs_uir_pct[1]) == (20, {"no_intervention"}, 0)
