"""Progress, on stderr, of work that takes more than a few seconds."""

import sys

from tqdm import tqdm


def progress(doing: str, total: int | None, unit: str) -> tqdm:
    """In a terminal the bar moves and then goes. A log or a notebook gets a line now and then."""
    live = sys.stderr.isatty()
    pace = {"delay": 1, "mininterval": 0.1} if live else {"delay": 15, "mininterval": 15}
    return tqdm(desc=doing, total=total, unit=f" {unit}", leave=False, maxinterval=60, **pace)
