"""Records to NetCDF files, written whole or not at all, and checked before they are parsed."""

import hashlib
import os
import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import netCDF4
import numpy as np

from cext3.atomic import replacing
from cext3.errors import InputError
from cext3.record import Record

if TYPE_CHECKING:
    import xarray as xr

Attributes = Mapping[str, str | int | float]

_SEAL = b"\nsha256:"
_SEAL_SIZE = len(_SEAL) + 64
_SECONDS_TO_PARSE = 5
"""And one more for each megabyte. A sound cell takes a hundredth of that."""
_parsed_safely: set[bytes] = set()


class DamagedError(InputError):
    """A file could be read, and does not hold what was written."""


def to_dataset(record: Record, attributes: Attributes) -> "xr.Dataset":
    import xarray as xr

    variables = {
        name: (variable.dims, np.asarray(variable.values), {"long_name": variable.long_name})
        for name, variable in record.items()
    }
    return xr.Dataset(variables, attrs=dict(attributes))


def _seal(content: bytes) -> bytes:
    return _SEAL + hashlib.sha256(content).hexdigest().encode()


@contextmanager
def _sealed(path: Path) -> Iterator[Path]:
    """Yield where to write, and add after the file's end, where HDF5 never looks, a hash of it."""
    with replacing(path) as partial:
        try:
            yield partial
        except RuntimeError as error:  # how the library reports a failed write
            raise OSError(f"could not write {path}; is the disk full? ({error})") from error
        with partial.open("r+b") as file:
            file.write(_seal(file.read()))


def _compression(values: Any) -> dict[str, Any]:
    if values.dtype.kind in "biuf" and values.ndim and values.size:
        return {"zlib": True, "complevel": 1, "shuffle": True, "fletcher32": True}
    return {}


def write_netcdf(dataset: "xr.Dataset", path: Path) -> None:
    """Write compressed NetCDF-4."""
    encoding = {
        name: compression
        for name, variable in dataset.variables.items()
        if (compression := _compression(variable))
    }
    with _sealed(path) as partial:
        dataset.to_netcdf(partial, engine="netcdf4", encoding=encoding)


def write_record(record: Record, attributes: Attributes, path: Path) -> None:
    """Write the file that `write_netcdf` would.

    Importing xarray and pandas takes longer than a small cell's simulation, so they are left to
    records with something to encode or to refuse: labels, flags, times, or axes that disagree.
    """
    arrays = {name: np.asarray(variable.values) for name, variable in record.items()}
    if (sizes := _sizes_if_plain(record, arrays)) is None:
        write_netcdf(to_dataset(record, attributes), path)
        return
    with _sealed(path) as partial, netCDF4.Dataset(partial, "w") as file:
        for name, value in attributes.items():
            file.setncattr(name, value)
        for dimension, size in sizes.items():
            file.createDimension(dimension, size)
        for name, values in arrays.items():
            variable = file.createVariable(
                name,
                values.dtype,
                record[name].dims,
                fill_value=np.nan if values.dtype.kind == "f" else None,
                **_compression(values),
            )
            variable.setncattr("long_name", record[name].long_name)
            variable[...] = values


def _sizes_if_plain(record: Record, arrays: Mapping[str, np.ndarray]) -> dict[str, int] | None:
    """Return each dimension's size, if the record holds only numbers that fit together."""
    sizes: dict[str, int] = {}
    for name, values in arrays.items():
        dims = record[name].dims
        if not (
            values.dtype in (np.float32, np.float64, np.int32, np.int64)
            and values.size
            and all(text.isidentifier() and text.isascii() for text in (name, *dims))
            and isinstance(dims, tuple)
            and len(dims) == values.ndim
            and values.shape == tuple(map(sizes.setdefault, dims, values.shape))
        ):
            return None
    return sizes


def read_netcdf(path: Path) -> "xr.Dataset":
    """Return a whole file. HDF5 gets it from memory, so that it needs no lock."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    body, seal = content[:-_SEAL_SIZE], content[-_SEAL_SIZE:]
    if not seal.startswith(_SEAL):
        _try_in_another_process(body := content)
    elif seal != _seal(body):
        raise DamagedError("its bytes differ from its checksum")
    return _parse(body)


def _parse(content: bytes) -> "xr.Dataset":
    import xarray as xr

    try:
        with netCDF4.Dataset("in memory", memory=content) as file:
            dataset = xr.open_dataset(xr.backends.NetCDF4DataStore(file, lock=False)).load()
    except (OSError, RuntimeError, ValueError, KeyError, AttributeError) as error:
        raise DamagedError(getattr(error, "strerror", None) or str(error)) from None
    dataset.set_close(None)
    return dataset


def _try_in_another_process(content: bytes) -> None:
    """Damage can hang or crash HDF5, and a file from cext3 0.1.0 has no hash to reveal it first."""
    if (identity := _seal(content)) in _parsed_safely or not hasattr(os, "fork"):
        return
    import_module("xarray")  # once, and not within each child's allowance
    if (child := os.fork()) == 0:
        try:
            # Processor time, so that a busy machine makes no sound file look damaged.
            signal.signal(signal.SIGPROF, signal.SIG_DFL)
            signal.setitimer(signal.ITIMER_PROF, _SECONDS_TO_PARSE + len(content) / 1e6)
            _parse(content)
        finally:
            os._exit(0)
    if os.WIFSIGNALED(os.waitpid(child, 0)[1]):
        raise DamagedError("HDF5 hangs or crashes on it")
    _parsed_safely.add(identity)
