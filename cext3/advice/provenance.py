"""The attributes of a command's NetCDF file."""

import json
from importlib.metadata import version
from typing import Any

from cext3.settings import Settings


def provenance(settings: Settings, seed: int, reading: dict[str, Any]) -> dict[str, str | int]:
    """Files appear as digests of their content, since a path can name a person or a client."""
    return {
        "config": settings.model_dump_json(context={"by_content": True}),
        "seed": str(seed),
        "reading": json.dumps(reading),
        "cext3_version": version("cext3"),
    }
