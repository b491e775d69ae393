"""The base of everything that a study file can set."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    PlainSerializer,
    SerializationInfo,
    ValidationInfo,
)


class Settings(BaseModel):
    """Immutable, checked settings. The docstring under a field documents it in the JSON schema."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        validate_default=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )


def file_digest(path: Path) -> str:
    """Return the SHA-256 of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _digest_of_version(path: Path, _version: tuple[int, ...]) -> str:
    return file_digest(path)


def _locate(path: Path, info: ValidationInfo) -> Path:
    located = Path((info.context or {}).get("folder", ".")) / path.expanduser()
    if not located.is_file():
        raise ValueError(f"there is no file at {located}")
    return located


def _describe(path: Path, info: SerializationInfo) -> str:
    if not (info.context or {}).get("by_content"):
        return str(path)
    status = path.stat()
    version = (status.st_ino, status.st_size, status.st_ctime_ns)
    return f"sha256:{_digest_of_version(path, version)}"


DataFile = Annotated[Path, AfterValidator(_locate), PlainSerializer(_describe)]
"""A user's file: found relative to the study file, and known in results by its content alone."""
