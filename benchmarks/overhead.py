"""A cell's time outside simulation, beside release 0.1.0's. Episodes last two epochs."""

import shutil

import numpy as np

from benchmarks.release import HEADER, Checkout, Cost, checkouts, compared
from benchmarks.timing import print_table

METHODS = {"uir": "{}", "td3": "{steps: 0}"}
FEW, MANY = 1, 13
_LAPS = 5


def _write_study(checkout: Checkout, method: str, cells: int) -> None:
    (checkout.folder / "tiny.yaml").write_text(
        f"seeds: {list(range(cells))}\ntest_episodes: 1\nvalidation_episodes: 1\n"
        f"environments: {{ideal: {{epochs: 2}}}}\nmethods: {{{method}: {METHODS[method]}}}\n"
    )


def alone(checkout: Checkout, method: str) -> Cost:
    _write_study(checkout, method, 1)
    (checkout.folder / "cell.nc").unlink(missing_ok=True)
    options = f"--method={method} --environment=ideal --config=tiny.yaml --out=cell.nc"
    return checkout.timed("-m", "cext3", "run", *options.split())


def in_a_study(checkout: Checkout, method: str) -> Cost:
    """Return what one more cell adds to a run, Snakemake's own work included."""
    costs = []
    for cells in (FEW, MANY):
        _write_study(checkout, method, cells)
        for name in ("results", ".snakemake"):
            shutil.rmtree(checkout.folder / name, ignore_errors=True)
        costs.append(checkout.timed("-m", "snakemake", "summary", "-c1", "--configfile=tiny.yaml"))
    return Cost(*np.subtract(costs[1], costs[0]) / (MANY - FEW))


def main() -> None:
    rows = []
    with checkouts() as both:
        for method in METHODS:
            # The first lap, which fills the caches, is left out.
            laps = [[alone(each, method) for each in both] for _ in range(1 + _LAPS)][1:]
            medians = [Cost(*cost) for cost in np.median(laps, axis=0)]
            rows.append([f"`cext3 run`, `{method}`", *compared(medians)])
            for each in both:
                each.python("-m", "snakemake", "--dry-run", "--configfile=tiny.yaml")
            costs = [in_a_study(each, method) for each in both]
            rows.append([f"One more `{method}` cell in a study", *compared(costs)])
    print_table(["Outside simulation", *HEADER], rows)


if __name__ == "__main__":
    main()
