"""`compare` as a Python function, and its answer in a notebook."""

import pandas as pd
import pyarrow as pa
import pytest
import xarray as xr

from cext3 import compare
from cext3.errors import InputError
from tests.advice.commands import answer
from tests.readers.files import AXES, saved, users_frame

FRAME = users_frame()
TINY = {"n_creators": 6, "epochs": 3, "seeds": 2, "methods": ["uir"], "reruns": False}


def test_tables_in_memory_give_the_commands_answer_and_write_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = saved(tmp_path, FRAME, "may.csv.gz")
    flags = ("--n-creators", 6, "--epochs", 3, "--seeds", 2, "--methods", "uir", "--no-reruns")
    forms = [path, str(path), FRAME, FRAME.set_index("user_id"), pa.table(FRAME)]
    found = [compare(data, **TINY) for data in forms]
    assert list(tmp_path.iterdir()) == [path]

    expected = answer("compare", path, *flags)
    assert "results/may-compare/compare.nc" in expected["files"]
    for result in found:
        assert result.facts["reading"]["columns"] == expected["reading"]["columns"]
        assert result.tables["methods"].to_dict("records") == expected["methods"]


def test_saved_results_know_a_table_by_its_content(tmp_path):
    result = compare(FRAME, creators=FRAME[AXES].to_numpy()[:6], out=str(tmp_path), **TINY)
    assert tmp_path / "methods.csv" in result.files
    assert xr.load_dataset(tmp_path / "compare.nc").attrs["config"].count('"sha256:') == 2


def test_a_notebook_shows_users_text_as_text():
    frame = FRAME.replace({"Jazz": "<img src=x>"}).assign(**{"<b>note</b>": "a"})
    result = compare(frame, **TINY)
    page = result._repr_html_()
    assert ">&lt;img src=x&gt;</" in page
    assert "&lt;b&gt;note" in page
    assert "<img" not in page
    assert "Recommendation: " in repr(result)
    assert result.figure().axes


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (FRAME, {"creator": 3}, "unknown key 'creator'"),
        (FRAME, {"segment_column": "tribe"}, "the DataFrame has no column 'tribe'"),
        (FRAME.head(0), {}, "no rows"),
        (pd.Series([0.5]), {}, "not Series"),
    ],
)
def test_unusable_arguments(data, options, message):
    with pytest.raises(InputError, match=message):
        compare(data, **options)
