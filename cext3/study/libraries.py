"""Installed libraries: ours are recorded in each cell, and a user's own enter its fingerprint."""

import contextlib
import hashlib
import platform
import re
from functools import cache
from importlib import metadata

RECORDED = (
    *("cext3", "numpy", "numba", "llvmlite", "scipy", "torch", "cma", "gymnasium"),
    *("scikit-learn", "pandas", "xarray", "netCDF4", "matplotlib", "snakemake"),
)
OURS = frozenset(
    (*RECORDED, "sklearn", "pydantic", "pyarrow", "yaml", "pyyaml", "tqdm", "threadpoolctl")
)
"""Names by which cext3's own libraries are imported or installed. Upgrading them reruns nothing."""

_distributions = cache(metadata.packages_distributions)


@cache
def library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in RECORDED:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def releases(package: str) -> dict[str, str]:
    """Identify the distributions that provide a top-level package, and those that they require."""
    found: dict[str, str] = {}
    pending = list(_distributions().get(package, ()))
    while pending:
        if (name := pending.pop().lower().replace("_", "-")) in found or name in OURS:
            continue
        with contextlib.suppress(metadata.PackageNotFoundError):
            distribution = metadata.distribution(name)
            # A package of one's own is often installed again without a new version.
            lines = (distribution.read_text("RECORD") or "").splitlines()
            sources = sorted(line for line in lines if ".py," in line and line[0] != ".")
            content = hashlib.sha256("\n".join(sources).encode()).hexdigest()
            found[name] = f"{distribution.version} {content}"
            required = (line for line in distribution.requires or () if "extra ==" not in line)
            pending += [re.split(r"[^\w.-]", line)[0] for line in required]
    return found
