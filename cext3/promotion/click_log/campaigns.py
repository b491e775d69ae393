"""One trial, or one budget of the sweep. Each needs only its own rows, so it can run anywhere."""

from typing import NamedTuple

from threadpoolctl import threadpool_limits

from cext3.promotion.arrays import Array, Flags
from cext3.promotion.bidding.auctions import Auction
from cext3.promotion.bidding.hindsight import hindsight_optimum
from cext3.promotion.bidding.replay import replay_campaign
from cext3.promotion.click_log.click_model import Learner, SparseRows, predict
from cext3.promotion.strategies import Strategy
from cext3.promotion.training import Quality, pctr_quality


class Impressions(NamedTuple):
    """Arrays are (auctions,), in order of time."""

    pctrs: Array
    labels: Array
    prices: Array


class Purchase(NamedTuple):
    clicks: float
    expected_clicks: float
    won: float
    spend: float


class TrialOutcome(NamedTuple):
    optimum: Purchase
    first: Quality
    purchases: list[Purchase]
    """Of each bidder."""
    retrained: list[Quality]
    """Of each bidder."""


def _purchase(stream: Impressions, won: Flags, spend: float) -> Purchase:
    return Purchase(stream.labels[won].sum(), stream.pctrs[won].sum(), won.sum(), spend)


def best_purchase(stream: Impressions, budget: float) -> Purchase:
    """Return the hindsight optimum: it knows every price, and the same pCTRs as the bidders."""
    best = hindsight_optimum(stream.pctrs, stream.prices, budget)
    return _purchase(stream, best.won, best.spend)._replace(expected_clicks=best.value)


def _bid_for_clicks(
    strategy: Strategy, stream: Impressions, budget: float, auction: Auction
) -> tuple[Flags, float]:
    result = replay_campaign(
        {"": strategy}, None, stream[:2], stream.prices, budget=budget, auction=auction
    )[""]
    return result.won, result.spend


def buy_clicks(
    strategy: Strategy, stream: Impressions, budget: float, auction: Auction
) -> Purchase:
    return _purchase(stream, *_bid_for_clicks(strategy, stream, budget, auction))


def run_pctr_trial(
    strategies: list[Strategy],
    budget: float,
    auction: Auction,
    stream: Impressions,
    test: Impressions,
) -> TrialOutcome:
    """Without features there is nothing to retrain, so every bidder ends with the user's model."""
    quality = pctr_quality(test.pctrs, test.labels)
    purchases = [buy_clicks(strategy, stream, budget, auction) for strategy in strategies]
    return TrialOutcome(
        best_purchase(stream, budget), quality, purchases, [quality] * len(purchases)
    )


def run_trial(
    strategies: list[Strategy],
    budget: float,
    auction: Auction,
    prices: Array,
    periods: list[SparseRows],
    from_pctr: bool,
) -> TrialOutcome:
    """Fit a first model, let each bidder meet the market alone, and retrain on what it won."""
    training, validation, offered, test = periods
    purchases, models = [], []
    with threadpool_limits(1):  # Sums must not depend on the number of threads.
        learner, model = Learner.tuned(training, validation, from_pctr)
        stream = Impressions(predict(model, offered.features), offered.labels, prices)
        if any(strategy.buys_information for strategy in strategies):
            known, checked, impressions = training.dense(), validation.dense(), offered.dense()
        for strategy in strategies:
            if strategy.buys_information:
                result = replay_campaign(
                    {"": strategy.model_copy(update={"prior_precision": learner.prior_precision})},
                    model,
                    impressions,
                    prices,
                    budget=budget,
                    validation=checked,
                    training=known.features,
                    auction=auction,
                )[""]
                won, spend = result.won, result.spend
            else:
                won, spend = _bid_for_clicks(strategy, stream, budget, auction)
            purchases.append(_purchase(stream, won, spend))
            models.append(learner.fit(training.joined(offered, won)))
    first, *retrained = (
        pctr_quality(predict(each, test.features), test.labels) for each in (model, *models)
    )
    return TrialOutcome(best_purchase(stream, budget), first, purchases, retrained)
