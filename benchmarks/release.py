"""Run today's code and release 0.1.0 side by side, each from a fresh copy with cold caches."""

import contextlib
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
RELEASE = "c5f277b"
"""The commit of 0.1.0. Outside a clone, set CEXT3_RELEASE to a folder that holds its source."""
HEADER = ["0.1.0", "Today", "Ratio", "Ratio of processor time"]
_PARTS = ("cext3", "configs", "examples", "profiles", "workflow")


class Cost(NamedTuple):
    """In seconds. Processor time includes that of every child process."""

    wall: float
    processor: float


class Checkout(NamedTuple):
    folder: Path

    def python(self, *arguments: str | Path) -> str:
        variables = os.environ | {"PYTHONPATH": str(self.folder)}
        variables.pop("PYTHONDONTWRITEBYTECODE", None)
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.folder, env=variables, capture_output=True, text=True, check=False
        )
        if done.returncode:
            sys.exit(done.stdout + done.stderr)
        return done.stdout

    def timed(self, *arguments: str | Path) -> Cost:
        def now() -> Cost:
            usage = resource.getrusage(resource.RUSAGE_CHILDREN)
            return Cost(time.perf_counter(), usage.ru_utime + usage.ru_stime)

        start = now()
        self.python(*arguments)
        return Cost(*(after - before for after, before in zip(now(), start, strict=True)))


def _copy(source: Path, target: Path) -> Checkout:
    for part in _PARTS:
        shutil.copytree(source / part, target / part, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(source / "Snakefile", target)
    return Checkout(target)


@contextlib.contextmanager
def checkouts() -> Iterator[tuple[Checkout, Checkout]]:
    """Yield the release and today's code."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if not (source := os.environ.get("CEXT3_RELEASE")):
            export = ["git", "archive", "-o", str(folder / "source.zip"), RELEASE]
            subprocess.run(export, cwd=ROOT, check=True)
            shutil.unpack_archive(folder / "source.zip", source := str(folder / "source"))
        yield _copy(Path(source), folder / "release"), _copy(ROOT, folder / "today")


def compared(costs: Sequence[Cost]) -> list[str]:
    """Return the cells under `HEADER`, given the release's cost and today's."""
    old, new = costs
    ratios = (f"{after / before:.2f}" for before, after in zip(old, new, strict=True))
    return [f"{old.wall:.2f} s", f"{new.wall:.2f} s", *ratios]
