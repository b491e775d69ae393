"""Replay a log of impressions as auctions, for several bidders."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cext3.errors import InputError
from cext3.promotion.arrays import (
    Array,
    Flags,
    Labelled,
    checked_labelled,
    checked_labels,
    finite_array,
    floats,
)
from cext3.promotion.bidding.auctions import Auction
from cext3.promotion.bidding.bidder import Bidder
from cext3.promotion.models import ClickModel
from cext3.promotion.strategies import Strategy

_OUTCOME = np.dtype([("bid", float), ("shadow_price", float), ("won", bool), ("paid", float)])


@dataclass(frozen=True)
class CampaignResult:
    """One bidder's campaign. Arrays are (auctions,)."""

    bids: Array
    won: Flags
    paid: Array
    shadow_price: Array
    spend: float
    clicks: int


def replay_campaign(
    bidders: Iterable[str] | Mapping[str, Strategy | str],
    model: ClickModel | None,
    stream: tuple[ArrayLike, ArrayLike],
    rivals: ArrayLike,
    *,
    budget: float,
    validation: tuple[ArrayLike, ArrayLike] | None = None,
    training: ArrayLike | None = None,
    auction: Auction | None = None,
    compete: bool = False,
) -> dict[str, CampaignResult]:
    """Auction the (features, labels) of `stream` in order; only a winner is told the label.

    Without a `model`, `stream` is (pCTRs, labels), and the bidders must value clicks alone.
    `bidders` are names from `STRATEGIES`, or a mapping from your own labels to strategies.
    `rivals` (auctions,) is the best outside score: an eCPM, or under `Auction(ranking="bid")` a
    market price. Each bidder meets those rivals alone, unless they all `compete` in one market.
    """
    auction = auction or Auction()
    if model is None:
        log = _checked_pctrs(stream)
    else:
        log = checked_labelled(stream, model.n_features, "auction")
    scores = finite_array(rivals, "rivals' bids", 1)
    if len(scores) != len(log.labels) or (scores < 0).any():
        raise InputError(f"each of the {len(log.labels)} auctions needs one rival bid of 0 or more")
    strategies = bidders if isinstance(bidders, Mapping) else {name: name for name in bidders}
    entrants = {
        name: Bidder(
            model,
            budget=budget,
            auctions=len(scores),
            strategy=strategy,
            validation=validation,
            training=training,
            auction=auction,
        )
        for name, strategy in strategies.items()
    }
    for name, bidder in entrants.items():
        if model is None and bidder.strategy.buys_information:
            raise InputError(f"the bidder {name!r} values information, so it needs a model")
    if not compete:
        return {name: _run_alone(each, log, scores) for name, each in entrants.items()}
    outcomes = _run_market(list(entrants.values()), log, scores, auction)
    return dict(zip(entrants, outcomes, strict=True))


def _checked_pctrs(stream: tuple[ArrayLike, ArrayLike]) -> Labelled:
    pctrs = finite_array(stream[0], "pCTRs", 1)
    wrong = np.flatnonzero((pctrs < 0) | (pctrs > 1))
    if len(wrong):
        raise InputError(f"pCTRs[{wrong[0]}] is {pctrs[wrong[0]]}; it must be between 0 and 1")
    return Labelled(pctrs, checked_labels(stream[1], len(pctrs), "auction labels"))


def _result(rows: NDArray[np.void], bidder: Bidder, log: Labelled) -> CampaignResult:
    bids, shadow_prices, won, paid = (rows[name] for name in _OUTCOME.names or ())
    return CampaignResult(bids, won, paid, shadow_prices, bidder.spent, int(log.labels[won].sum()))


def _run_alone(bidder: Bidder, log: Labelled, rivals: Array) -> CampaignResult:
    outcomes = bidder._replay_alone(log, floats(rivals))
    return _result(np.fromiter(outcomes, _OUTCOME, len(rivals)), bidder, log)


def _run_market(
    bidders: list[Bidder], log: Labelled, rivals: Array, auction: Auction
) -> list[CampaignResult]:
    outcomes = np.zeros((len(bidders), len(rivals)), _OUTCOME)
    place = Bidder.bid if log.features.ndim == 2 else Bidder.bid_on_pctr
    for step, (impression, label, rival) in enumerate(zip(*log, floats(rivals), strict=True)):
        bids = [place(bidder, impression) for bidder in bidders]
        sale = auction.clear([bid.amount for bid in bids], [bid.pctr for bid in bids], rival)
        for seat, (bidder, bid) in enumerate(zip(bidders, bids, strict=True)):
            won = seat == sale.winner
            paid = sale.price if won else 0.0
            outcomes[seat, step] = bid.amount, bidder.shadow_price, won, paid
            bidder.settle(bid, won, price=paid, label=label if won else None)
    return [_result(rows, bidder, log) for rows, bidder in zip(outcomes, bidders, strict=True)]
