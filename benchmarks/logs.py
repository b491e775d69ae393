"""`cext3 creators` and `compare` on large logs: time and peak memory of the whole process.

`python -m benchmarks.logs LOG` times `compare` on that file beside release 0.1.0.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from scipy.special import softmax

from benchmarks.release import HEADER, checkouts, compared
from benchmarks.timing import print_table

CREATORS, ITEMS_EACH, ROWS_EACH, TASTES = 10_000, 10, 50, 500


def write_log(path: Path, rows: int) -> None:
    """Users have one of some tastes in 8 dimensions, and creators' appeal has a long tail."""
    rng = np.random.default_rng(0)
    tastes, positions = rng.normal(size=(TASTES, 8)), rng.normal(size=(CREATORS, 8))
    apart = np.linalg.norm(tastes[:, None] - positions, axis=2)
    chances = softmax(rng.normal(size=CREATORS) - 2 * apart, axis=1)
    creator = np.concatenate([rng.choice(CREATORS, rows // TASTES, p=p) for p in chances])
    order = rng.permutation(len(creator))
    columns = {
        "user_id": 1_000_000 + order // ROWS_EACH,
        "item_id": creator[order] * ITEMS_EACH + rng.integers(ITEMS_EACH, size=len(order)),
        "creator_id": creator[order],
        "plays": rng.geometric(0.3, len(order)),
        "timestamp": np.sort(rng.integers(1_700_000_000, 1_710_000_000, len(order))),
    }
    pyarrow.csv.write_csv(pa.table(columns), path)


def measure(*words: str | Path) -> tuple[float, int]:
    """Return a command's seconds and its peak memory in bytes."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "cext3", *words], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def beside_release(log: Path) -> None:
    command = "-m", "cext3", "compare", log.absolute()
    with checkouts() as both:
        rows = [
            [run, *compared([each.timed(*command) for each in both])]
            for run in ("With cold caches", "Again")
        ]
    print_table([f"`compare {log.name}`", *HEADER], rows)


def large_logs() -> None:
    table = []
    with tempfile.TemporaryDirectory() as folder:
        for rows in (1_000_000, 10_000_000):
            write_log(log := Path(folder, "log.csv"), rows)
            for command in ("creators", "compare"):
                seconds, peak = measure(command, log, "--out", Path(folder, command))
                table.append(
                    [f"{rows:,}", f"`{command}`", f"{seconds:.0f} s", f"{peak / 1e9:.2f} GB"]
                )
    print_table(["Rows", "Command", "Time", "Peak memory"], table)


if __name__ == "__main__":
    if sys.argv[1:]:
        beside_release(Path(sys.argv[1]))
    else:
        large_logs()
