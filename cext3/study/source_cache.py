"""Keep the analysis of cext3's own files on disk: every plan and job would parse them all again.

An entry is named after all that determines it, so it cannot go stale. Users' files are left out,
since an installation may be shared and an analysis holds the file's strings.
"""

import contextlib
import hashlib
import json
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from cext3.atomic import write_text
from cext3.study import source
from cext3.study.source import Source, analyse, digest

_FOLDER = Path(__file__).parent / "__pycache__" / "analyses"
_ANALYSER = hashlib.sha256(
    b"".join(Path(file).read_bytes() for file in (source.__file__, __file__)) + sys.version.encode()
)


def _remembered(compute: Callable[[], Any], content: bytes, *details: str) -> Any:
    """Return what `compute` does, as JSON gives it back."""
    name = _ANALYSER.copy()
    name.update(repr(details).encode() + content)
    path = _FOLDER / f"{name.hexdigest()}.json"
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        text = json.dumps(compute(), default=sorted)
    with contextlib.suppress(OSError):  # a read-only installation
        write_text(path, text)
    return json.loads(text)


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == "cext3"


@cache
def analysis_of(module: str, content: bytes) -> Source:
    if not _is_ours(module):
        return analyse(content)
    fields = _remembered(lambda: analyse(content)._asdict(), content, "analysis")
    for name in ("imports", "registry", "classes"):
        fields[name] = tuple(map(tuple, fields[name]))
    for name in ("attributes", "strings", "reads"):
        fields[name] = frozenset(fields[name])
    return Source(**fields)


@cache
def digest_of(module: str, content: bytes, kept: frozenset[str]) -> str:
    if not _is_ours(module):
        return digest(content, kept)
    return str(_remembered(lambda: digest(content, kept), content, "digest", *sorted(kept)))
