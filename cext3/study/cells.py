"""Compute one cell and store it."""

import contextlib
import json
import platform
from importlib import import_module, metadata
from pathlib import Path

from threadpoolctl import threadpool_limits

from cext3.errors import InputError
from cext3.study.fingerprint import code_digests
from cext3.study.netcdf import to_dataset, write_netcdf
from cext3.study.recipes import Recipe
from cext3.study.stored import FORMAT_VERSION, checksum

LIBRARIES = (
    *("cext3", "numpy", "numba", "llvmlite", "scipy", "torch", "cma", "gymnasium"),
    *("scikit-learn", "pandas", "xarray", "netCDF4", "matplotlib", "snakemake"),
)


def library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def compute_cell(recipe: Recipe, seed: int, path: Path, expected_key: str | None = None) -> None:
    """Write the cell, unless its code or data no longer give the key it was planned under."""
    key, config = recipe.key(), recipe.config()
    # With all its code in memory, the job is safe from edits made while it runs.
    for module in code_digests(recipe.modules()):
        with contextlib.suppress(ImportError):
            import_module(module)
    changed = f"code or data changed after {path} was planned; run the same command again"
    if len({key, recipe.key(), expected_key or key}) > 1:
        raise InputError(changed)
    # A library's matrix products can round differently on more threads.
    with threadpool_limits(1):
        record, attributes = recipe.run(seed)
    if recipe.config() != config:
        raise InputError(changed)
    common: dict[str, str | int] = {
        "format_version": FORMAT_VERSION,
        "fingerprint": key.rpartition("/")[2],
        "seed": seed,
        "config": json.dumps(config),
        "library_versions": json.dumps(library_versions()),
    }
    cell = to_dataset(record, common | attributes)
    write_netcdf(cell.assign_attrs(checksum=checksum(cell)), path)


def refuse_to_replace_other_files(path: Path) -> None:
    """A mistyped name must not cost a user their study file or their data."""
    if path.exists() and (path.suffix != ".nc" or path.is_dir()):
        raise InputError(f"{path} exists and is no .nc file; choose another name for the cell")
