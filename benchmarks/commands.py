"""Whole commands, start-up included, and a dry run of a large study."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.timing import print_table, race

ROOT = Path(__file__).parent.parent
CELLS = 5000
_FIRST_EPOCH = "from cext3 import Simulator; Simulator().run_epoch()"
_BARE_SNAKEFILE = f"""
rule all:
    input: expand("cells/{{k}}.nc", k=range({CELLS}))

rule cell:
    output: "cells/{{k}}.nc"
    shell: "touch {{output}}"
"""


def python(folder: Path, *arguments: str | Path, **variables: str) -> None:
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, cwd=folder, env=os.environ | variables, check=True, capture_output=True)


def cold_start(folder: Path) -> None:
    python(folder, "-c", _FIRST_EPOCH, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder))


def start_ups(folder: Path) -> None:
    cext3, examples = partial(python, folder, "-m", "cext3"), ROOT / "examples"
    runners = {
        "import cext3": partial(python, folder, "-c", "import cext3"),
        "cext3 --help": partial(cext3, "--help"),
        "First epoch, cold Numba cache": partial(cold_start, folder),
        "First epoch, warm Numba cache": partial(python, folder, "-c", _FIRST_EPOCH),
        "cext3 run, uir, 22 episodes": partial(
            cext3, "run", "--method=uir", "--environment=ideal", "--out=uir.nc"
        ),
        "cext3 compare examples/users.csv": partial(cext3, "compare", examples / "users.csv"),
        "cext3 promote examples/clicks.csv": partial(cext3, "promote", examples / "clicks.csv"),
        "cext3 lift examples/posts.csv": partial(cext3, "lift", examples / "posts.csv"),
    }
    seconds = race(runners, laps=1, calls=1)
    print_table(["Command", "Time"], [[name, f"{time:.2f} s"] for name, time in seconds.items()])


def dry_runs(folder: Path) -> None:
    """The paper's six methods and four environments, with enough seeds."""
    python(folder, "-m", "cext3", "init", ".")
    environments = "[ideal, multi_cluster, sparse, noisy_lbr]"
    seeds = list(range(-(-CELLS // 24)))
    (folder / "study.yaml").write_text(f"seeds: {seeds}\nenvironments: {environments}\n")
    (folder / "bare.smk").write_text(_BARE_SNAKEFILE)
    dry_run = partial(python, folder, "-m", "snakemake", "--dry-run", "--cores=2")
    seconds = race({"cext3": dry_run, "bare": partial(dry_run, "-s", "bare.smk")}, laps=3, calls=1)
    row = [
        *(f"{time:.2f} s" for time in seconds.values()),
        f"{seconds['cext3'] / seconds['bare']:.2f}x",
    ]
    print_table([f"Dry run of {CELLS:,} cells", "Bare Snakefile", "Ratio"], [row])


def main() -> None:
    for measure in (start_ups, dry_runs):
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder))


if __name__ == "__main__":
    main()
