"""What UIR appears to gain over itself if the best of some unpaired evaluations is reported.

The paper scores a checkpoint on two episodes and keeps the best (7.7, 7.8). It does not say whether
Table 5 reports that score or a fresh one, or whether methods meet the same populations.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cext3.report.results import Results
from cext3.report.table import Table

CHECKPOINTS = (1, 5, 20, 100)
_EPISODES, _REPEATS = 2, 10_000


def apparent_gain(scores: ArrayLike, checkpoints: int) -> float:
    """Return the expected best of so many two-episode means, in percent above the true mean.

    Episodes are drawn, with replacement, from `scores`.
    """
    pool = np.ravel(scores).astype(float)
    drawn = np.random.default_rng(0).choice(pool, (_REPEATS, checkpoints, _EPISODES))
    return float(100 * (drawn.mean(axis=2).max(axis=1).mean() - drawn.mean()) / abs(pool.mean()))


def table(results: Results, method: str) -> Table:
    found = results.of()
    data = pd.DataFrame(
        {"environment": place}
        | {f"best_of_{n}_pct": apparent_gain(found.values(method, place), n) for n in CHECKPOINTS}
        for place in found.grid.environments
    )
    shown = data.map(lambda value: value if isinstance(value, str) else f"{value:+z.2f}%")
    shown.columns = pd.Index(["environment", *(f"best of {n}" for n in CHECKPOINTS)])
    note = (
        f"Nothing is learned here. Each evaluation is the mean score of {method} on two fresh "
        f"populations, resampled from its {len(found.grid.seeds) * found.grid.test_episodes} test "
        "populations, and the best is set beside its own mean. This is a possible source of the "
        "paper's gains, not a proven one: the paper does not say that it reports such a peak."
    )
    return Table(
        f"What {method} seems to gain over itself, if its best unpaired evaluation is reported",
        data,
        shown,
        notes=[note],
    )
