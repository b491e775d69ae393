import csv
import io

import pandas as pd
import pytest

from cext3.report.estimate import Estimate
from cext3.report.table import Table
from cext3.study.statistics import Interval

HOSTILE = "=1+1 <b>&\\input{x} | *50%* [a](b)\n_$"
TABLE = Table(HOSTILE, pd.DataFrame({HOSTILE: [HOSTILE, "no_intervention"], "gain": [-1.5, None]}))


def test_csv_holds_no_formula_and_keeps_numbers():
    header, first, second = csv.reader(io.StringIO(TABLE.csv()))
    assert (header[0], first, second) == (
        f"'{HOSTILE}",
        [f"'{HOSTILE}", "-1.5"],
        ["no_intervention", ""],
    )


def test_markup_stays_text():
    assert r"=1+1 \<b\>\&\\input{x} \| \*50%\* [a\](b) \_\$" in TABLE.markdown()
    assert "| no_intervention " in TABLE.markdown()
    assert r"\&\textbackslash{}input\{x\} \textbar{} {*}50\%{*} {[}a{]}(b) \_\$" in TABLE.latex()
    assert "&lt;b&gt;&amp;" in TABLE.html()
    assert "<b>" not in TABLE.html()


@pytest.mark.parametrize(
    ("interval", "text", "outcome"),
    [
        ((-0.001, -0.3, 0.3), "0.00% [-0.30, +0.30]", 0),
        ((-0.076, -0.15, -0.003), "-0.076% [-0.150, -0.003]", -1),
        ((0.316, -0.003, 0.635), "+0.316% [-0.003, +0.635]", 0),
        ((-1e-12, -2e-12, -1e-13), "0.00% [0.00, 0.00]", 0),
        ((10.0, 0.05, 20.0), "+10.00% [+0.05, +20.00]", 1),
    ],
)
def test_an_estimate_shows_which_side_of_zero_it_is_on(interval, text, outcome):
    estimate = Estimate(Interval(*interval), unit="%", better=1)
    assert (str(estimate), estimate.outcome) == (text, outcome)


def test_every_format_marks_gains_and_losses():
    rise = Interval(2.0, 1.0, 3.0)
    shown = pd.DataFrame({"auc": [Estimate(rise, better=1)], "loss": [Estimate(rise, better=-1)]})
    table, text = Table("Changes", pd.DataFrame({"zero": [-0.0]}), shown), str(Estimate(rise))
    assert f"| **{text}** | {text} ▼ |" in table.markdown()
    assert [table.latex().count(mark) for mark in (r"\textbf", r"\bigtriangledown$ \\")] == [1, 1]
    assert [table.html().count(mark) for mark in ("<strong>", 'class="loss"', "▼")] == [1, 1, 1]
    (_, row), (note,) = table.plain_text()
    assert row == [f"{text} ▲", f"{text} ▼"] and note.startswith("▲ marks a clear gain")
    assert "▼" not in table.unjudged().markdown()
    assert table.csv() == "zero\n0\n"
