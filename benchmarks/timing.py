"""Time rivals side by side, and print the outcome."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence


def race(
    runners: Mapping[str, Callable[[], object]],
    laps: int = 9,
    calls: int = 10,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, float]:
    """Return each runner's median seconds a call. Laps alternate, so drift hits all alike."""
    times: dict[str, list[float]] = {name: [] for name in runners}
    for _ in range(laps):
        for name, run in runners.items():
            run()
            start = clock()
            for _ in range(calls):
                run()
            times[name].append((clock() - start) / calls)
    return {name: statistics.median(laps) for name, laps in times.items()}


def race_on_one_core(
    runners: Mapping[str, Callable[[], object]], laps: int, calls: int
) -> dict[str, float]:
    """Likewise by CPU time, which other work on the machine disturbs less."""
    return race(runners, laps, calls, time.process_time)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)
