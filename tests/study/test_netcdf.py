import numpy as np
import pytest
import xarray as xr

from cext3.record import Variable
from cext3.study.netcdf import read_netcdf, to_dataset, write_netcdf, write_record
from cext3.study.stored import checksum

ATTRIBUTES = {"seed": 3, "config": '{"name": "Zoë"}', "share": 0.5, "empty": ""}
NUMBERS = {
    "welfare": Variable(("episode", "epoch"), np.float32([[1, np.nan, 3], [4, 5, np.inf]]), "é"),
    "epoch": Variable(("epoch",), [5, 6, 7], "labels its own axis"),
    "strided": Variable(("epoch", "episode"), np.arange(6, dtype="i4").reshape(2, 3).T, "view"),
    "one": Variable((), 0.25, "a scalar"),
}


@pytest.mark.parametrize(
    "more",
    [
        {},
        {"flag": Variable(("episode",), [True, False], "a flag")},
        {"arm": Variable(("arm",), ["a", "longer"], "labels")},
        {"none": Variable(("nothing",), np.empty(0), "empty")},
    ],
    ids=["numbers", "flags", "labels", "empty"],
)
def test_a_record_gives_the_file_that_xarray_writes(tmp_path, more):
    record, ours, theirs = NUMBERS | more, tmp_path / "ours.nc", tmp_path / "theirs.nc"
    write_record(record, ATTRIBUTES, ours)
    write_netcdf(to_dataset(record, ATTRIBUTES), theirs)
    found, expected = read_netcdf(ours), read_netcdf(theirs)
    xr.testing.assert_identical(found, expected)
    assert checksum(found.variables) == checksum(record)
    for name, variable in expected.variables.items():
        np.testing.assert_equal(found[name].encoding, variable.encoding)


def test_axes_that_disagree_are_refused_and_not_broadcast(tmp_path):
    with pytest.raises(ValueError, match="conflicting sizes"):
        write_record(NUMBERS | {"short": Variable(("epoch",), [1.0], "")}, {}, tmp_path / "a.nc")
    assert not list(tmp_path.iterdir())
