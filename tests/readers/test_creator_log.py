"""Who the creators of a log are, and what counts as engagement and as taste."""

import numpy as np
import pandas as pd
import pytest

from cext3.errors import InputError
from cext3.readers.creator_log import read_log_rows
from cext3.readers.user_options import PlatformOptions
from cext3.readers.user_table import open_users
from tests.readers.files import saved

ROWS = np.arange(48)
LOG = pd.DataFrame({"user_id": 100 + ROWS // 4, "track_id": ROWS * 5 % 12, "plays": 1 + ROWS % 5})
MAKERS = np.array(["007", "Ólafur", "=cmd"])[np.arange(12) % 3]
ITEMS = pd.DataFrame({"track_id": range(12), "title": [f"Song {k}" for k in range(12)]})
ITEMS["artist"] = MAKERS
EXPECTED = LOG.groupby(MAKERS[LOG["track_id"]])["plays"].sum().to_dict()


def read(data, **flags):
    options = PlatformOptions(path=data, **flags)
    sheet, _ = open_users(
        options.path, None, options, None if options.items else options.creator_column
    )
    return read_log_rows(sheet, options).summed()


def engagement(log):
    return dict(zip(log.creators.ids, log.engagement.sum(axis=0), strict=True))


def with_column(name):
    return LOG.assign(**{name: MAKERS[LOG["track_id"]]})


@pytest.mark.parametrize("name", ["artist", "Creator ID", "uploader_name", "channel", "author"])
def test_a_column_of_creators_is_found(tmp_path, name):
    assert engagement(read(saved(tmp_path, with_column(name)))) == EXPECTED


def test_a_flag_names_it_with_or_without_items():
    assert engagement(read(with_column("band"), creator_column="band")) == EXPECTED
    alone = read(with_column("band").drop(columns="track_id"), creator_column="band")
    assert engagement(alone) == EXPECTED
    assert alone.reading["creators_are"] == "column"


@pytest.mark.parametrize(
    "column",
    [
        {"channel": np.where(ROWS % 7 < 3, "web", "app")},
        {"author": "by " + LOG["user_id"].astype(str)},
    ],
)
def test_a_device_or_a_reviewer_is_no_creator(column):
    assert read(LOG.assign(**column)).reading["creators_are"] == "items"


@pytest.mark.parametrize(
    ("items", "flags"),
    [
        (ITEMS, {}),
        (ITEMS.rename(columns={"track_id": "id"}).iloc[::-1], {}),
        (pd.concat([ITEMS, ITEMS]), {}),
        (ITEMS.rename(columns={"artist": "band"}), {"creator_column": "band"}),
    ],
)
def test_a_table_of_items_gives_creators_and_titles(tmp_path, items, flags):
    log = read(LOG, items=saved(tmp_path, items), **flags)
    assert engagement(log) == EXPECTED
    assert sorted(log.item_names) == sorted(ITEMS["title"])


def test_ids_keep_their_names():
    numbered = ITEMS.rename(columns={"artist": "artist_name"}).assign(artist_id=np.arange(12) % 3)
    assert dict(zip(*read(LOG, items=numbered).creators, strict=True)) == dict(
        zip("012", MAKERS, strict=False)
    )
    creators = read(LOG, items=ITEMS.drop(columns="artist")).creators
    assert creators.names == [f"Song {number}" for number in creators.ids]


@pytest.mark.parametrize("missing", [None, "NULL"])
def test_rows_without_a_creator_are_left_out_and_counted(missing):
    for log in (
        read(with_column("artist").replace({"007": missing})),
        read(LOG, items=ITEMS.replace({"007": missing})),
        read(LOG, items=ITEMS[ITEMS["artist"] != "007"]),
    ):
        assert engagement(log) == {name: EXPECTED[name] for name in ("Ólafur", "=cmd")}
        assert "16 rows were left out: their creator is not known." in log.reading["notes"]


@pytest.mark.parametrize(
    ("items", "message"),
    [
        (pd.concat([ITEMS, ITEMS.head(1).assign(artist="Other")]), "give each item one creator"),
        (ITEMS.assign(track_id=range(50, 62)), "lacks nearly all of the log's items"),
        (ITEMS.rename(columns={"track_id": "code"}), "no column of items' ids"),
        (ITEMS[["track_id"]].assign(year=2001), "--creator-column"),
    ],
)
def test_unusable_tables_of_items(items, message):
    with pytest.raises(InputError, match=message):
        read(LOG, items=items)


def test_every_rating_is_engagement_and_only_a_high_one_is_a_taste():
    log = read(LOG.rename(columns={"plays": "stars"}))
    assert log.engagement.sum() == len(LOG)
    assert log.liked.sum() == log.liked_items.sum() == (LOG["plays"] >= 3).sum()
    assert read(LOG).liked.nnz == len(LOG)
