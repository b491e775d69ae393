"""`make demo` in a fresh clone, once installed, beside release 0.1.0's own demo."""

from benchmarks.release import HEADER, checkouts, compared
from benchmarks.timing import print_table


def main() -> None:
    with checkouts() as both:
        command = ("-m", "snakemake", "--cores=all", "--configfile=configs/demo.yaml")
        costs = [each.timed(*command) for each in both]
    print_table(["On all cores", *HEADER], [["The demo, with cold caches", *compared(costs)]])


if __name__ == "__main__":
    main()
