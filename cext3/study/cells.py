"""Compute one cell and store it."""

import json
import sys
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

from cext3.errors import InputError
from cext3.loading import keep_source, users_imports
from cext3.record import Record
from cext3.study.fingerprint import Code, find_code
from cext3.study.libraries import library_versions
from cext3.study.netcdf import write_record
from cext3.study.recipes import Recipe
from cext3.study.stored import FORMAT_VERSION, checksum, open_cell


def compute_cell(recipe: Recipe, seed: int, path: Path, expected_key: str | None = None) -> Record:
    """Write the cell, unless its code or data no longer give the key it was planned under."""
    code, config = find_code(recipe.roots()), recipe.config()
    key = recipe.key(lambda _roots: code)
    changed = f"code or data changed after {path} was planned; run the same command again"
    if expected_key not in (None, key):
        raise InputError(changed)
    # With all its code in memory, the job is safe from edits made while it runs.
    for module, (file, hashed) in code.files.items():
        if module.startswith("cext3."):
            import_module(module)
            if file.read_bytes() != hashed:
                raise InputError(changed)
        else:
            keep_source(file, hashed)
    earlier = set(sys.modules)
    # A library's matrix products can round differently on more threads.
    with threadpool_limits(1):
        record, attributes = recipe.run(seed)
    _refuse_unhashed_code(code, set(sys.modules) - earlier)
    if recipe.config() != config:
        raise InputError(changed)
    common: dict[str, str | int] = {
        "format_version": FORMAT_VERSION,
        "fingerprint": key.rpartition("/")[2],
        "seed": seed,
        "config": json.dumps(config),
        "library_versions": json.dumps(library_versions()),
    }
    write_record(record, common | attributes | {"checksum": checksum(record)}, path)
    return record


def _refuse_unhashed_code(code: Code, new_modules: set[str]) -> None:
    """A cell that ran code outside its fingerprint would outlive an edit to that code."""
    # What the loader fetched earlier in this process may belong to another cell.
    own = code.files.keys() - {"cext3.loading"}
    ran = {name for name, by in users_imports().items() if by in own or name in new_modules}
    ran |= {
        name
        for name in new_modules
        if name.startswith("cext3.") and not hasattr(sys.modules[name], "__path__")
    }
    hashed = {file.resolve() for file, _ in code.files.values()}
    for name in sorted(ran):
        file = getattr(sys.modules[name], "__file__", None) or ""
        if file.endswith(".py") and Path(file).resolve() not in hashed:
            raise InputError(
                f"{file} is imported by a name or from a folder that is worked out as the code "
                "runs, so an edit to it could not be noticed. Import it with an `import` "
                "statement at the top of your module."
            )


def refuse_to_replace_other_files(path: Path) -> None:
    """A mistyped name must not cost a user their data, or a study one of its cells."""
    if not path.exists():
        return
    try:
        cell = open_cell(path)
    except InputError:
        raise InputError(f"{path} exists and is no cell of cext3's; choose another name") from None
    if path.resolve().parent.name == cell.attrs["fingerprint"]:
        raise InputError(f"{path} is in the store that studies share; choose another name")
