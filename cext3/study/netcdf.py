"""Records to NetCDF files, written whole or not at all."""

from collections.abc import Mapping
from pathlib import Path

import xarray as xr

from cext3.atomic import replacing
from cext3.record import Record


def to_dataset(record: Record, attributes: Mapping[str, str | int | float]) -> xr.Dataset:
    variables = {
        name: (variable.dims, variable.values, {"long_name": variable.long_name})
        for name, variable in record.items()
    }
    return xr.Dataset(variables, attrs=dict(attributes))


def write_netcdf(dataset: xr.Dataset, path: Path) -> None:
    """Write compressed NetCDF-4, with checksums that make damage an error on reading."""
    encoding = {
        name: {"zlib": True, "complevel": 1, "shuffle": True, "fletcher32": True}
        for name, variable in dataset.variables.items()
        if variable.dtype.kind in "biuf" and variable.ndim and variable.size
    }
    with replacing(path) as partial:
        try:
            dataset.to_netcdf(partial, engine="netcdf4", encoding=encoding)
        except RuntimeError as error:  # how the library reports a failed write
            raise OSError(f"could not write {path}; is the disk full? ({error})") from error
