"""Every documented form of input, through the whole of `cext3 compare`."""

import bz2
import gzip
import lzma
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cext3.advice.page import Page
from cext3.errors import InputError
from tests.advice.commands import answer
from tests.readers.files import AXES, EXAMPLES, saved, users_frame

USERS = users_frame()[["user_id", *AXES]]
MATRIX = USERS[AXES].to_numpy()
LISTS = USERS[["user_id"]].assign(features=MATRIX.tolist(), age=np.arange(30) % 7)
RATINGS = pd.read_csv(EXAMPLES / "ratings.csv").head(1200)
CSV = RATINGS.to_csv(index=False).encode()
TINY = ("--n-creators", 4, "--epochs", 2, "--seeds", 2, "--methods", "uir", "--no-reruns")
TINY += ("--relevance", "distance", "--dimensions", 3)


def write_spark_vectors(path):
    """Every other one is sparse, with its entries in another order."""
    dense = {"type": 1, "size": None, "indices": None}
    sparse = {"type": 0, "size": 3, "indices": [2, 1, 0]}
    vectors = [
        sparse | {"values": row[::-1]} if index % 2 else dense | {"values": row}
        for index, row in enumerate(MATRIX.tolist())
    ]
    pq.write_table(pa.table({"id": USERS["user_id"], "f": vectors, "age": LISTS["age"]}), path)


def write_parts(path):
    RATINGS.assign(day=RATINGS["timestamp"] % 3).to_parquet(path, partition_cols=["day"])
    (path / "_SUCCESS").touch()


def write_workbook(path):
    with pd.ExcelWriter(path) as workbook:
        pd.DataFrame({"About": ["May"]}).to_excel(workbook, sheet_name="Notes", index=False)
        pd.DataFrame([["Ratings, May"]]).to_excel(workbook, header=False, index=False)
        RATINGS.to_excel(workbook, startrow=2, index=False)


def write_zstd(path):
    with pa.output_stream(path) as stream:
        stream.write(CSV)


def joined(separator, left="", right=""):
    return LISTS.assign(features=[left + separator.join(map(str, row)) + right for row in MATRIX])


WORD2VEC = "30 3\n" + USERS.to_csv(sep=" ", header=False, index=False).replace("\n", " \n")
EMBEDDINGS = {
    "series.csv": USERS.set_axis(["id", "emb_0", "emb_1", "emb_2"], axis=1),
    "no_header.csv": USERS.to_csv(header=False, index=False),
    "matrix.npy": lambda path: np.save(path, MATRIX),
    "lists.csv": LISTS,
    "postgres_arrays.csv": joined(",", "{", "}"),
    "numpy_arrays.csv": joined("  ", "[ ", "]"),
    "wrapped_arrays.csv": joined("\n ", "[", "]"),
    "bare_lists.txt": joined(" ").iloc[:, :2].to_csv(sep="\t", header=False, index=False),
    "recbole.useremb": joined(" ").add_suffix(":token").to_csv(sep="\t", index=False),
    "lists.parquet": LISTS.to_parquet,
    "lists.feather": LISTS.to_feather,
    "lists.jsonl": LISTS.to_json(orient="records", lines=True),
    "spark.parquet": write_spark_vectors,
    "word2vec.vec": WORD2VEC,
}
INTERACTIONS = {
    "ratings.csv.gz": gzip.compress(CSV),
    "ratings.csv.bz2": bz2.compress(CSV),
    "ratings.csv.xz": lzma.compress(CSV),
    "ratings.csv.zst": write_zstd,
    "ratings.csv.zip": RATINGS,
    "ratings.inter": RATINGS.add_suffix(":token").to_csv(sep="\t", index=False),
    "ratings.dat": RATINGS.to_csv(header=False, index=False).replace(",", "::"),
    "numbered.csv": RATINGS.set_axis(range(4), axis=1),
    "aligned.txt": RATINGS.to_string(index=False),
    "lines.json.gz": gzip.compress(RATINGS.to_json(orient="records", lines=True).encode()),
    "records.json": RATINGS.to_json(orient="records", indent=1),
    "ratings.xlsx": write_workbook,
    "parts": write_parts,
    "other_names.csv": RATINGS.set_axis(["fan_id", "Artist ID", "star_rating", "at"], axis=1),
}


def written(folder, name, content):
    if not callable(content):
        return saved(folder, content, name)
    content(folder / name)
    return folder / name


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    def run(path, *flags):
        with pytest.MonkeyPatch.context() as patch:  # Drawing would take most of the time.
            patch.setattr(Page, "save", lambda *_: None)
            found = answer("compare", path, *TINY, *flags, "--out", tmp_path_factory.mktemp("out"))
        return found["reading"]["users"], found["calibration"], found["methods"], found["segments"]

    return run


@pytest.fixture(scope="module")
def clean(run, tmp_path_factory):
    return [run(saved(tmp_path_factory.mktemp("in"), frame)) for frame in (USERS, RATINGS)]


@pytest.mark.parametrize("name", EMBEDDINGS | INTERACTIONS)
def test_each_form_gives_the_plain_files_answer(tmp_path, run, clean, name):
    found = run(written(tmp_path, name, (EMBEDDINGS | INTERACTIONS)[name]))
    assert found[0] == (100 if name in INTERACTIONS else 30)
    assert found[2]
    assert found == clean[name in INTERACTIONS]


def test_a_workbook_with_several_tables_needs_the_flag(tmp_path, run, clean):
    with pd.ExcelWriter(path := tmp_path / "both.xlsx") as workbook:
        USERS.to_excel(workbook, sheet_name="Users", index=False)
        RATINGS.to_excel(workbook, sheet_name="Ratings", index=False)
    with pytest.raises(InputError, match=r"'Users', 'Ratings'\. Name one with --sheet"):
        run(path)
    assert run(path, "--sheet", "Ratings") == clean[1]


def test_a_folder_of_unlike_or_versioned_parts_is_refused(tmp_path, run):
    USERS.to_parquet(tmp_path / "users.parquet")
    RATINGS.to_parquet(tmp_path / "ratings.parquet")
    with pytest.raises(InputError, match="different columns"):
        run(tmp_path)
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(InputError, match="may include deleted rows"):
        run(tmp_path)


def test_word2vec_that_was_cut_short_is_refused(tmp_path, run):
    with pytest.raises(InputError, match="30 vectors, but its first line promises 31"):
        run(saved(tmp_path, WORD2VEC.replace("30", "31", 1), "cut.vec"))


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_error_in_the_parser_never_aborts_the_process(tmp_path, encoding):
    path = saved(tmp_path, f"```csv\n{CSV.decode()}```\n".encode(encoding))
    code = (
        "import sys; from cext3.readers.reader import *\n"
        "try: read_sheet(sys.argv[1], ReadingOptions(encoding=sys.argv[2]))\n"
        "except InputError: sys.exit(2)"
    )
    command = [sys.executable, "-c", code, path, encoding]
    assert {subprocess.run(command).returncode for _ in range(25)} == {2}
