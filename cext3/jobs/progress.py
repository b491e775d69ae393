"""A quiet run's display: one line of progress in place of Snakemake's log, and every error."""

import logging
from collections.abc import Callable

from tqdm import tqdm


class _Progress:
    """A logging filter that lets only warnings and errors through."""

    def __init__(self, when_up_to_date: Callable[[], None]) -> None:
        self._when_up_to_date = when_up_to_date
        self._bar: tqdm | None = None

    def filter(self, record: logging.LogRecord) -> bool:
        if getattr(record, "event", None) == "progress":
            self._advance(vars(record)["done"], vars(record)["total"])
        elif str(record.msg).startswith("Nothing to be done"):
            self._when_up_to_date()
        elif record.levelno >= logging.WARNING:
            if self._bar is not None:
                self._bar.clear()
            return True
        return False

    def _advance(self, done: int, total: int) -> None:
        if self._bar is None:
            # Jobs differ too much in length for a rate to mean anything. A pipe gets no bar.
            layout = "{n} of {total} jobs |{bar}| {elapsed}"
            self._bar = tqdm(total=total, bar_format=layout, leave=False, disable=None, delay=0)
        self._bar.update(done - self._bar.n)
        if done == total:
            self._bar.close()


def show_progress_and_errors(when_up_to_date: Callable[[], None]) -> None:
    """Take over the terminal's log. Left alone, `--quiet rules` also hides which job failed."""
    from snakemake.logging import logger

    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.filters = [_Progress(when_up_to_date)]
