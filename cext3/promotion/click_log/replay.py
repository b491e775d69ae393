"""Replay a click log: trials that compare the bidders, and a sweep of budgets over all of it."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from cext3.errors import InputError
from cext3.promotion.bidding.auctions import Auction
from cext3.promotion.click_log.campaigns import (
    Impressions,
    best_purchase,
    buy_clicks,
    run_pctr_trial,
    run_trial,
)
from cext3.promotion.click_log.click_model import Learner, SparseRows, predict
from cext3.promotion.click_log.experiment import REFERENCE_BIDDER, Campaign
from cext3.promotion.click_log.features import Features
from cext3.promotion.click_log.totals import sweep_record, trial_record
from cext3.promotion.click_log.trials import Rows, deal, deal_trials, split_by_time
from cext3.promotion.strategies import STRATEGIES, Strategy
from cext3.readers import limits
from cext3.readers.click_log import ClickLog
from cext3.record import Record

RIVAL_SPREAD = 0.5
"""Simulated market prices are log-normal with median 1 and this spread, whatever the features."""
_MOST_FITTED_ROWS = 200_000
_PREDICTED_AT_ONCE = 50_000
_PERFECT_AUC = 0.995

Task = Callable[[], Any]
Runner = Callable[[Iterator[Task], int, int], Iterable[Any]]
"""Given tasks, their number and the bids that they place in all, yields their results in order."""


def _one_by_one(tasks: Iterator[Task], _count: int, _bids: int) -> Iterable[Any]:
    return (task() for task in tasks)


def replay_log(log: ClickLog, campaign: Campaign, seed: int, run: Runner = _one_by_one) -> Record:
    replay = _Replay(log, campaign, np.random.default_rng(seed))
    bidders, trials = replay.bidders, replay.trials
    for_clicks = {name: each for name, each in bidders.items() if not each.buys_information}
    if not campaign.names_bidders:  # Each one costs a pass over the log for every budget.
        for_clicks = {REFERENCE_BIDDER: bidders[REFERENCE_BIDDER]}
    shares = sorted(set(campaign.budgets))
    swept = replay.sweep_stream() if shares else Impressions(*np.zeros((3, 0)))
    budgets = [share * float(swept.prices.sum()) for share in shares]
    sweeps: list[Task] = [
        partial(buy_clicks, strategy, swept, budget, replay.auction)
        for strategy in for_clicks.values()
        for budget in budgets
    ]
    bids = len(bidders) * sum(len(t.auctions) for t in trials) + len(sweeps) * len(swept.labels)
    tasks = chain(replay.trial_tasks(), sweeps)
    results = list(run(tasks, len(trials) + len(sweeps), bids))
    outcomes, purchases = results[: len(trials)], results[len(trials) :]

    record = trial_record(log, list(bidders), trials, replay.budgets, outcomes)
    _refuse_a_perfect_model(log, record)
    if shares:
        optima = [best_purchase(swept, budget) for budget in budgets]
        record |= sweep_record(
            list(for_clicks), shares, budgets, purchases, optima, len(swept.labels)
        )
    return record


def _refuse_a_perfect_model(log: ClickLog, record: Record) -> None:
    """Columns can give the label away together, as a counter before and after the click does."""
    auc, tested = np.asarray(record["auc"].values).mean(), np.sum(record["test_clicks"].values)
    if log.features and not log.kept and auc > _PERFECT_AUC and tested >= 20:
        raise InputError(
            f"{log.sheet.file}: together, the features predict held-out clicks with an AUC of "
            f"{auc:.3f}, so they give the label away. Leave out with --ignore what is known only "
            "after the click. If nothing is, name the features with --keep."
        )


def _strategies(campaign: Campaign, log: ClickLog) -> dict[str, Strategy]:
    chosen = {name: STRATEGIES[name] for name in campaign.bidders}
    if log.features:
        return {
            name: each.model_copy(update={"beta": campaign.beta}) if 0 < each.beta < 1 else each
            for name, each in chosen.items()
        }
    learning = [name for name, each in chosen.items() if each.buys_information]
    if learning and campaign.names_bidders:
        raise InputError(
            f"{learning[0]} buys information for a click model, but {log.sheet.file} has a pCTR "
            "and no features to learn from. Leave it out of --bidders."
        )
    return {name: each for name, each in chosen.items() if name not in learning}


class _Replay:
    """The rows, prices and inputs of one replay."""

    def __init__(self, log: ClickLog, campaign: Campaign, rng: np.random.Generator) -> None:
        self.log, self.campaign, self.rng = log, campaign, rng
        self.bidders = _strategies(campaign, log)
        self.auction = Auction(payment=campaign.payment, ranking="bid")
        self.most_auctions = campaign.auctions or limits.REPLAYED_ROWS.most // campaign.trials
        self.trials = deal_trials(log, campaign.trials, self.most_auctions, rng)
        replayed = sum(len(trial.auctions) for trial in self.trials)
        limits.REPLAYED_ROWS.check(replayed, f"The campaign on {log.sheet.file}")
        self.labels = log.clicked.astype(float)
        self.prices = np.empty(len(log.order)) if log.prices is None else log.prices
        if log.prices is None:
            self.prices[log.order] = rng.lognormal(0, RIVAL_SPREAD, len(log.order))
        self.budgets = [
            campaign.budget_share * float(self.prices[t.auctions].sum()) for t in self.trials
        ]
        if log.features:
            self.features = Features(log, known=np.concatenate(split_by_time(log)[:-1]))

    def labelled(self, rows: Rows) -> SparseRows:
        return SparseRows(self.features.of(rows), self.labels[rows])

    def impressions(self, rows: Rows) -> Impressions:
        pctrs = np.zeros(len(rows)) if self.log.pctrs is None else self.log.pctrs[rows]
        return Impressions(pctrs, self.labels[rows], self.prices[rows])

    def trial_tasks(self) -> Iterator[Task]:
        for trial, budget in zip(self.trials, self.budgets, strict=True):
            terms = list(self.bidders.values()), budget, self.auction
            if self.log.features:
                periods, prices = list(map(self.labelled, trial)), self.prices[trial.auctions]
                yield partial(run_trial, *terms, prices, periods, self.log.pctrs is not None)
            else:
                yield partial(run_pctr_trial, *terms, *map(self.impressions, trial[2:]))

    def sweep_stream(self) -> Impressions:
        """Return every impression that has a pCTR from a model that never saw it."""
        log, most = self.log, self.most_auctions * self.campaign.trials
        training, validation, *later = split_by_time(log)
        rows = log.order if log.pctrs is not None else np.concatenate(later)
        if len(rows) > most:
            rows = rows[np.sort(self.rng.permutation(len(rows))[:most])]
        stream = self.impressions(rows)
        if log.pctrs is not None:
            return stream
        training = deal(log, training, 1, _MOST_FITTED_ROWS, self.rng)[0]
        with threadpool_limits(1):
            checked = self.labelled(validation[-_PREDICTED_AT_ONCE:])
            _, model = Learner.tuned(self.labelled(training), checked, from_pctr=False)
            blocks = np.array_split(rows, len(rows) // _PREDICTED_AT_ONCE + 1)
            pctrs = [predict(model, self.features.of(block)) for block in blocks]
        return stream._replace(pctrs=np.concatenate(pctrs))
