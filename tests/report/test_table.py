import csv
import io

import pandas as pd

from cext3.report.table import Table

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
