"""The bidder: ask it for a bid, tell it the outcome, save it and resume it."""

import math
import threading
import uuid
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from itertools import repeat
from pathlib import Path

from numpy.typing import ArrayLike

from cext3.errors import InputError
from cext3.promotion.arrays import (
    Array,
    Labelled,
    checked_amount,
    checked_features,
    finite_array,
    floats,
)
from cext3.promotion.bidding.adaptive_pacer import AdaptivePacer
from cext3.promotion.bidding.auctions import Auction
from cext3.promotion.bidding.landscape import BidLandscape
from cext3.promotion.bidding.ledger import Ledger
from cext3.promotion.bidding.open_bids import Bid, OpenBids, PlacedBid
from cext3.promotion.bidding.pacing import Pacer, PrintedPacer
from cext3.promotion.bidding.schedule import (
    ClockSchedule,
    Duration,
    Moment,
    build_schedule,
    seconds,
)
from cext3.promotion.bidding.snapshot import read_snapshot, write_snapshot
from cext3.promotion.bidding.valuation import Valuation
from cext3.promotion.models import BlackBox, ClickModel, Network
from cext3.promotion.strategies import Strategy, resolve_strategy

_GUESSED_WIN_RATE = 0.1  # only places the first bids; the first wins overrule it
_STARVING_SHARE = 0.02  # of the budget, held by bids that seem never to be reported


class StarvationError(InputError):
    """Bids that were never reported hold back the money that the bidder needs."""


class Bidder:
    """Spends `budget` over about `auctions` auctions, or by the time `end`, and never more.

    `validation` is (features, labels), needed to value information. `training` is the features
    that the model has learnt from, which expected Fisher counts as known. Without a model the
    bidder only paces: use `bid_on_pctr` or `bid_on_value`.

    With `end`, `auctions` is an optional forecast, and `traffic` the relative volumes of equal
    slices of the time from `start` (by default the first bid) to `end`. Times are datetimes or
    seconds, and each bid's `now` defaults to the system clock.

    A call that raises `InputError` changes nothing. Calls may come from several threads.
    """

    def __init__(
        self,
        model: ClickModel | None = None,
        *,
        budget: float,
        auctions: int | None = None,
        start: Moment | None = None,
        end: Moment | None = None,
        traffic: Sequence[float] | None = None,
        report_timeout: Duration | None = None,
        strategy: Strategy | str = "expected_fisher",
        validation: tuple[ArrayLike, ArrayLike] | None = None,
        training: ArrayLike | None = None,
        auction: Auction | None = None,
    ) -> None:
        self._schedule = build_schedule(auctions, start, end, traffic)
        self.budget = checked_amount(budget, "budget")
        self.auctions = self._schedule.auctions or None
        self.report_timeout = report_timeout
        self.strategy = resolve_strategy(strategy)
        self.auction = auction or Auction()
        self._valuation: Valuation | None = None
        if model is not None:
            self._valuation = Valuation.begin(self.strategy, model, validation, training)
        self._ledger = Ledger(self.budget)
        self._open = OpenBids()
        self._pacer = self._build_pacer()
        self._market = BidLandscape(
            first_price=self.auction.payment == "first_price",
            may_shade=self.strategy.rule == "optimal",
            probes=isinstance(self._pacer, AdaptivePacer),
        )
        self._max_bid = self.strategy.max_bid or math.inf
        self._id = uuid.uuid4().hex
        self._next_starvation_check = 0
        self._lock = threading.RLock()

    def _build_pacer(self) -> Pacer:
        chosen, auctions = self.strategy, self._schedule.auctions
        if chosen.multiplier is not None:
            return Pacer(1 / chosen.multiplier)
        if chosen.pacer == "adaptive":
            return AdaptivePacer(self.budget, self._schedule, self._open, chosen.max_bid)
        if isinstance(self._schedule, ClockSchedule):
            raise InputError("the printed pacer counts auctions, so it cannot pace to an end time")
        return PrintedPacer(
            self.budget, auctions, chosen.eta, chosen.initial_shadow_price, chosen.period
        )

    @property
    def report_timeout(self) -> float | None:
        """How long the exchange may take to report a win, after which silence is a loss.

        It is in seconds if the campaign has an `end`, and otherwise in auctions.
        """
        return self._report_timeout

    @report_timeout.setter
    def report_timeout(self, timeout: Duration | None) -> None:
        if isinstance(timeout, timedelta) and not isinstance(self._schedule, ClockSchedule):
            raise InputError("without an end time, report_timeout is a number of auctions")
        name = "report_timeout"
        length = None if timeout is None else checked_amount(seconds(timeout, name), name)
        self._report_timeout = length

    @property
    def spent(self) -> float:
        """What the wins reported so far have cost."""
        return self._ledger.spent

    @property
    def available(self) -> float:
        """The budget less what is spent and what open bids hold back."""
        return self._ledger.available

    @property
    def shadow_price(self) -> float:
        """The value that one unit of money must now buy. Bids fall as it rises."""
        return self._pacer.shadow_price

    @property
    def open_bids(self) -> list[Bid]:
        """The bids that are yet to be settled."""
        with self._lock:
            return [placed.bid for placed in self._open.by_id.values()]

    def bid(self, features: ArrayLike, *, now: Moment | None = None) -> Bid:
        """Bid on one impression (d,). The amount is held back until `settle`."""
        row = finite_array(features, "features", 1)
        with self._lock:
            valuation = self._require_valuation()
            if len(row) != valuation.model.n_features:
                checked_features(row[None], valuation.model.n_features)
            pctr, value = valuation.appraise(row[None])
            return self._place(value.item(), pctr.item(), row.copy(), self._advance(now))

    def bid_batch(self, features: ArrayLike, *, now: Moment | None = None) -> list[Bid]:
        """Bid on (n, d) impressions at once, each valued as if the others were lost."""
        with self._lock:
            valuation = self._require_valuation()
            rows = checked_features(features, valuation.model.n_features)
            pctrs, values = valuation.appraise(rows)
            time = self._advance(now)
            return [
                self._place(value, pctr, row.copy(), time)
                for value, pctr, row in zip(values.tolist(), pctrs.tolist(), rows, strict=True)
            ]

    def bid_on_pctr(self, pctr: float, *, now: Moment | None = None) -> Bid:
        """Bid for clicks alone, on a pCTR from the caller's own model."""
        pctr = checked_amount(pctr, "pctr", 1.0)
        value = 1.0 if self.strategy.rule == "uniform" else pctr
        with self._lock:
            return self._place(value, pctr, None, self._advance(now))

    def bid_on_value(self, value: float, pctr: float = 1.0, *, now: Moment | None = None) -> Bid:
        """Bid on an impression that the caller has valued."""
        value, pctr = checked_amount(value, "value"), checked_amount(pctr, "pctr", 1.0)
        with self._lock:
            return self._place(value, pctr, None, self._advance(now))

    def _advance(self, now: Moment | None) -> float:
        """Draw the conclusions that the time allows about open bids, and return it."""
        time = self._schedule.time_of(now)
        if self._open.by_id:
            if self._report_timeout is not None:
                for placed in self._open.expire(time, self._report_timeout):
                    self._ledger.settle(placed.bid.amount, 0.0)
                    self._pacer.after_auction(0.0)
            elif self._open.next_id >= self._next_starvation_check:
                self._refuse_to_starve()
            self._learn(presume_losses=True)
        return time

    def _refuse_to_starve(self) -> None:
        count, progress = len(self._open.by_id), self._schedule.progress
        silent = self._open.unreported(self._open.next_id / max(progress, 1e-9))
        held = math.fsum(bid.amount for bid in silent)
        # Blind bids are rationed, so a bidder that has heard nothing starves with money to spare.
        is_short = self.available < held / 10 or self._open.newest_reported < 0
        if is_short and held > _STARVING_SHARE * self.budget and progress < 1:
            raise StarvationError(
                f"the bidder is starved: {len(silent):,} open bids that were never reported hold "
                f"back {held:g} of the budget of {self.budget:g}. Settle them, or set "
                "report_timeout to how long the exchange may take to report a win"
            )
        self._next_starvation_check = self._open.next_id + 8 + count // 8  # it reads them all

    def _place(self, value: float, pctr: float, features: Array | None, time: float) -> Bid:
        wanted = self._wanted_bid(value, self.auction.quality(pctr), time)
        bid = Bid(self._open.next_id, self._ledger.reserve(wanted) if wanted else 0.0, value, pctr)
        bid.bidder_id = self._id
        self._open.add(bid, features, self._schedule.time)
        return bid

    def _wanted_bid(self, value: float, quality: float, time: float) -> float:
        self._schedule.count_auction(time)
        if not self._schedule.running:
            return 0.0
        if not self._market.has_won and not self._anchor(quality):
            quality = 0.0
        wanted = self._pacer.bid(value, quality, self._market)
        return wanted if wanted < self._max_bid else self._max_bid

    def _anchor(self, quality: float) -> bool:
        """Guess the market's prices from the budget, and say whether a guess could be made."""
        auctions = self._schedule.seen - 1 + self._schedule.auctions_left()
        score = quality * self.budget / auctions / _GUESSED_WIN_RATE
        if score > 0:
            self._market.anchor(score)
        return score > 0

    def settle(
        self, bid: Bid | int, won: bool, *, price: float | None = None, label: float | None = None
    ) -> None:
        """Report the outcome of a bid, or of the bid with that id, in any order.

        A second-price win needs its `price`. A win may bring its `label`; a loss cannot.
        """
        with self._lock:
            if won is False and label is None and not price and self._settle_loss_in_turn(bid):
                return
            placed = self._find(bid, won)
            if placed is None:
                return
            paid = self._checked_payment(placed.bid, won, price, label)
            is_late = placed.won is not None
            if is_late and not self._ledger.charge(paid):
                raise InputError(
                    f"bid {placed.bid.id} won after report_timeout, and its money has been bid "
                    "again; give the exchange longer"
                )
            if won and placed.features is not None:
                self._require_valuation().acquire(
                    placed.features, None if label is None else float(label)
                )
            if not is_late and placed.bid.amount:
                self._ledger.settle(placed.bid.amount, paid)
            if won or not is_late:
                self._pacer.after_auction(paid)
            self._open.report(placed, bool(won), paid)
            self._learn()

    def _settle_loss_in_turn(self, bid: Bid | int) -> bool:
        """Settle the commonest report, a loss with no other bid open, if that is what this is."""
        if not (isinstance(bid, Bid) and self._open.lose_if_alone(bid)):
            return False
        self._pacer.after_auction(0.0)
        if bid.amount:
            self._ledger.settle(bid.amount, 0.0)
            self._market.observe(bid.amount, self.auction.quality(bid.pctr), False, 0.0)
        return True

    def _find(self, bid: Bid | int, won: bool) -> PlacedBid | None:
        """The record of a bid; None for a loss that the timeout has long since concluded."""
        key = bid.id if isinstance(bid, Bid) else bid
        placed = self._open.by_id.get(key) or self._open.timed_out.get(key)
        if placed is not None and placed.bid is bid:
            return placed
        if isinstance(bid, Bid) and (
            bid.bidder_id not in (None, self._id) or (placed and placed.bid != bid)
        ):
            raise InputError(f"bid {key} was placed by another bidder")
        if placed is not None:
            return placed
        if key not in range(self._open.newest_timed_out + 1):
            raise InputError(f"bid {key} is not open: it is settled or was never placed")
        if won:
            raise InputError(
                f"bid {key} is not open: it is settled, or older than twice report_timeout"
            )
        return None

    def _learn(self, presume_losses: bool = False) -> None:
        for placed in self._open.outcomes(presume_losses):
            bid = placed.bid
            quality = self.auction.quality(bid.pctr)
            self._market.observe(bid.amount, quality, bool(placed.won), placed.price)

    def _checked_payment(
        self, bid: Bid, won: bool, price: float | None, label: float | None
    ) -> float:
        if won not in (0, 1):
            raise InputError(f"won is {won!r}; it must be True or False")
        if not won:
            if label is not None or price:
                raise InputError(f"bid {bid.id} lost, so it has neither a label nor a price")
            return 0.0
        if label not in (None, 0, 1):
            raise InputError(f"label is {label!r}; a label is 0 or 1")
        if bid.amount == 0:
            raise InputError(f"bid {bid.id} was 0, so it cannot have won")
        if price is None and self.auction.payment == "second_price":
            raise InputError(f"bid {bid.id} won a second-price auction; give the price paid")
        return bid.amount if price is None else checked_amount(price, "price", bid.amount)

    def _replay_alone(
        self, log: Labelled, rivals: Iterable[float]
    ) -> Iterator[tuple[float, float, bool, float]]:
        """For each impression and rival's score yield the bid, shadow price, outcome and payment.

        It is `bid` and `settle` in one step, for `replay_campaign`: with no bid ever open there is
        nothing to hold back or look up. Without a model, the log holds pCTRs for features.
        """
        won = False
        if self._valuation is not None:
            appraisals = self._valuation.in_turn(log, lambda: won)
        else:
            values = repeat(1.0) if self.strategy.rule == "uniform" else floats(log.features)
            appraisals = zip(values, floats(log.features), strict=False)
        pacer, ledger, observe = self._pacer, self._ledger, self._market.observe
        quality_of, clear = self.auction.quality, self.auction.clear
        affordable = self.available / 2
        for (value, pctr), rival in zip(appraisals, rivals, strict=True):
            quality = quality_of(pctr)
            amount = self._wanted_bid(value, quality, 0.0)
            if amount > affordable:
                amount = ledger.reserve(amount)
                ledger.settle(amount, 0.0)
            shadow_price, won, paid = pacer.shadow_price, False, 0.0
            if amount * quality >= rival and (sale := clear([amount], [pctr], rival)).winner == 0:
                won, paid = True, sale.price
                ledger.charge(paid)
                affordable = ledger.available / 2
            pacer.after_auction(paid)
            if amount:
                observe(amount, quality, won, paid)
            yield amount, shadow_price, won, paid

    def refresh_validation(self, features: ArrayLike, labels: ArrayLike) -> None:
        """Swap the validation set mid-campaign. Impressions already won count against it."""
        with self._lock:
            self._require_valuation().refresh((features, labels))

    def _require_valuation(self) -> Valuation:
        if self._valuation is None:
            raise InputError("this bidder has no model; give it one, or use bid_on_pctr")
        return self._valuation

    def save(self, path: str | Path) -> None:
        """Write everything, open bids included, so that `load` continues bid for bid."""
        with self._lock:
            model = self._valuation.model if self._valuation else None
            state = {
                "id": self._id,
                "budget": self.budget,
                "schedule": self._schedule.state(),
                "report_timeout": self.report_timeout,
                "strategy": self.strategy.model_dump(),
                "auction": self.auction.model_dump(),
                "network": [model.layers, model.biased] if isinstance(model, Network) else None,
                "valuation": self._valuation.state() if self._valuation else None,
                "market": self._market.state(),
                "pacer": self._pacer.state(),
                "ledger": self._ledger.state(),
                "open": self._open.state(),
            }
            write_snapshot(Path(path), state)

    @classmethod
    def load(cls, path: str | Path, black_box: BlackBox | None = None) -> "Bidder":
        """Resume a saved bidder. Code is never saved, so a `BlackBox` must be given again."""
        state = read_snapshot(Path(path))
        bidder = cls(
            budget=state["budget"],
            auctions=state["schedule"]["auctions"] or None,
            end=state["schedule"].get("end"),
            report_timeout=state["report_timeout"],
            strategy=Strategy(**state["strategy"]),
            auction=Auction(**state["auction"]),
        )
        if state["valuation"] is not None:
            model = Network(*state["network"]) if state["network"] else black_box
            if model is None:
                raise InputError(f"{path} was saved with a BlackBox; pass it again as black_box")
            bidder._valuation = Valuation.restore(state["valuation"], bidder.strategy, model)
        bidder._market.restore(state["market"])
        bidder._pacer.restore(state["pacer"])
        bidder._ledger.restore(state["ledger"])
        bidder._schedule.restore(state["schedule"])
        bidder._id = state["id"]
        bidder._open.restore(state["open"], bidder._id)
        return bidder
