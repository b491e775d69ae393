"""Reading cells. A cell holds numbers and text alone, so reading one never runs code."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cext3.errors import InputError
from cext3.study.netcdf import DamagedError, read_netcdf

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 1


def checksum(variables: Mapping[Any, Any]) -> str:
    """Hash a cell's numbers. NetCDF's own checksums leave out the index that locates them."""
    digest = hashlib.sha256()
    for name in sorted(variables):
        if (values := np.asarray(variables[name].values)).dtype.kind in "biuf":
            digest.update(name.encode() + values.astype("<f8").tobytes())
    return digest.hexdigest()


def open_cell(path: str | Path) -> "xr.Dataset":
    """Return a whole cell in memory, with every checksum verified."""
    if not Path(path).is_file():
        raise InputError(f"there is no cell at {path}")
    try:
        cell = read_netcdf(Path(path))
        if (version := cell.attrs.get("format_version")) is None:
            raise DamagedError("it has no format version")
        if version == FORMAT_VERSION and checksum(cell.variables) != cell.attrs.get("checksum"):
            raise DamagedError("its numbers differ from its checksum")
    except DamagedError as error:
        raise InputError(
            f"the cell {path} is damaged ({error}). Delete it and run the study again."
        ) from None
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format {version}, from a newer cext3; upgrade to read it")
    return cell


def parameters_of(cell: "xr.Dataset") -> dict[str, np.ndarray]:
    """Return the chosen policy's parameters."""
    names = (str(name) for name in cell.data_vars)
    return {
        name.removeprefix("policy_"): cell[name].values
        for name in names
        if name.startswith("policy_")
    }
