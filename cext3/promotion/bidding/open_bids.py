"""Bids that await the exchange's report, which may come late, out of order or never."""

import math
from collections import OrderedDict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

from cext3.promotion.arrays import Array

_GRACE = 8  # auctions, on top of twice the longest delay seen
_STRAGGLERS = 16  # overdue bids that slow threads may account for
_SMALL_BATCH = 100
_PEAK_DECAY = 0.1  # bids per auction


class _BidFields(NamedTuple):
    id: int
    amount: float
    """What to bid. 0 means stay out; settle it as lost all the same."""
    value: float
    """What winning would add to the campaign's objective."""
    pctr: float


class Bid(_BidFields):
    """One bid, to be passed back to `Bidder.settle`."""

    bidder_id: str | None = None
    """Tells it from the equal bid of a twin bidder."""


@dataclass(slots=True)
class PlacedBid:
    bid: Bid
    features: Array | None
    time: float
    won: bool | None = None
    price: float = 0.0
    queued: bool = False
    """Whether it still waits its turn to teach the win curve."""


class OpenBids:
    """Tracks open bids, and releases their outcomes for learning in the order of bidding.

    Wins are often reported sooner than losses, so the order of reports would flatter the market.
    Delays are counted in auctions.
    """

    def __init__(self) -> None:
        self.by_id: OrderedDict[int, PlacedBid] = OrderedDict()
        self.timed_out: OrderedDict[int, PlacedBid] = OrderedDict()
        self._queue: deque[PlacedBid] = deque()
        self.next_id = 0
        self.at_stake = 0.0  # the sum of the open bids that may yet be reported as wins
        self.newest_reported = -1
        self.newest_timed_out = -1
        self._peak = 0.0
        self._longest_delay = 0
        self._longest_win_delay = 0

    @property
    def window(self) -> float:
        """How many auctions' bids the budget must cover at once."""
        return min(self._peak, self._longest_delay or math.inf)

    @property
    def undecided(self) -> int:
        """The auctions since the oldest bid that is still at stake."""
        return self.next_id - self._queue[0].bid.id if self._queue else 0

    def add(self, bid: Bid, features: Array | None, time: float) -> None:
        placed = self.by_id[bid.id] = PlacedBid(bid, features, time)
        self.next_id += 1
        self._peak -= _PEAK_DECAY
        if len(self.by_id) > self._peak:
            self._peak = len(self.by_id)
        if bid.amount:
            placed.queued = True
            self._queue.append(placed)
            self.at_stake += bid.amount

    def report(self, placed: PlacedBid, won: bool, price: float) -> None:
        """Take the exchange's word on a bid that is open or has timed out."""
        key = placed.bid.id
        if key > self.newest_reported:
            self.newest_reported = key
        if won:
            self._longest_win_delay = max(self._longest_win_delay, self.next_id - key)
        if key in self.by_id:
            self._close(placed)
        else:
            del self.timed_out[key]
        placed.won, placed.price = won, price
        if won and not placed.queued:  # it was taken for a loss too soon
            placed.queued = True
            self._queue.appendleft(placed)

    def lose_if_alone(self, bid: Bid) -> bool:
        """If this is the newest bid and no other waits, do what `report` and `outcomes` would."""
        placed = self.by_id.get(key := self.next_id - 1)
        if placed is None or placed.bid is not bid:
            return False
        if len(self.by_id) > 1 or len(self._queue) > placed.queued:
            return False
        self.by_id.clear()
        self.newest_reported, self._longest_delay = key, self._longest_delay or 1
        if placed.queued:
            self._queue.clear()
            self.at_stake = 0.0
        return True

    def _close(self, placed: PlacedBid) -> None:
        bid = placed.bid
        del self.by_id[bid.id]
        if self.next_id - bid.id > self._longest_delay:
            self._longest_delay = self.next_id - bid.id
        if placed.queued:
            self.at_stake = self.at_stake - bid.amount if self.by_id else 0.0

    def expire(self, time: float, timeout: float) -> Iterator[PlacedBid]:
        """Close as lost the bids older than `timeout`. They stay on record for as long again."""
        while self.by_id and time - (placed := _oldest(self.by_id)).time > timeout:
            self._close(placed)
            placed.won, placed.features = False, None
            self.timed_out[placed.bid.id] = placed
            self.newest_timed_out = placed.bid.id
            yield placed
        while self.timed_out and time - _oldest(self.timed_out).time > 2 * timeout:
            self.timed_out.popitem(last=False)

    def outcomes(self, presume_losses: bool = False) -> Iterator[PlacedBid]:
        """Yield the bids whose turn has come to teach the win curve.

        With `presume_losses`, a bid that is silent far longer than any win was teaches as a loss.
        Its money stays held back.
        """
        queue = self._queue
        while queue:
            placed = queue[0]
            if placed.won is None:
                delay = self._longest_win_delay
                if not (presume_losses and delay and self._is_overdue(placed, delay)):
                    return
                self.at_stake -= placed.bid.amount
            placed.queued = False
            yield queue.popleft()

    def _is_overdue(self, placed: PlacedBid, delay: int) -> bool:
        key = placed.bid.id
        return key < self.newest_reported and self.next_id - key > 2 * delay + _GRACE

    def unreported(self, auctions: float) -> list[Bid]:
        """The open bids whose reports seem never to come, in a campaign of that many auctions."""
        delay, bids = self._longest_delay, self.by_id.values()
        largest_batch = max(_SMALL_BATCH, 4 * delay, auctions / (5 if delay else 2))
        if len(bids) > largest_batch:
            return [placed.bid for placed in bids]
        overdue = [each.bid for each in takewhile(lambda p: self._is_overdue(p, delay), bids)]
        return overdue if len(overdue) > _STRAGGLERS else []

    def state(self) -> dict[str, Any]:
        groups = (self.by_id.values(), self.timed_out.values(), self._queue)
        records = {placed.bid.id: placed for group in groups for placed in group}
        return {
            **vars(self),
            "records": [
                [each.bid, each.features, each.time, each.won, each.price, each.queued]
                for each in records.values()
            ],
            "by_id": list(self.by_id),
            "timed_out": list(self.timed_out),
            "_queue": [placed.bid.id for placed in self._queue],
        }

    def restore(self, state: dict[str, Any], bidder_id: str) -> None:
        vars(self).update({name: state[name] for name in vars(self)})
        records = {bid[0]: PlacedBid(Bid(*bid), *rest) for bid, *rest in state["records"]}
        for placed in records.values():
            placed.bid.bidder_id = bidder_id
        self.by_id = OrderedDict((key, records[key]) for key in state["by_id"])
        self.timed_out = OrderedDict((key, records[key]) for key in state["timed_out"])
        self._queue = deque(records[key] for key in state["_queue"])


def _oldest(bids: OrderedDict[int, PlacedBid]) -> PlacedBid:
    return next(iter(bids.values()))
