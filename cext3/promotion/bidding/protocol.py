"""What a bidder must do to enter the `bidders` experiment."""

from typing import NamedTuple, Protocol, runtime_checkable

from cext3.promotion.bidding.auctions import Auction


class CampaignTerms(NamedTuple):
    """All that a bidder is told beforehand. Times are seconds from the start."""

    budget: float
    auction: Auction
    end: float
    auctions: int
    """A forecast, which may be wrong."""
    traffic: tuple[float, ...]
    """The relative volumes expected in equal slices of the campaign."""
    report_timeout: float | None
    """If the exchange reports only wins, how long it takes for silence to mean a loss."""


class AuctionReport(NamedTuple):
    """How one auction went, as an `AutoBidder` is told."""

    id: int
    """The auction's place in the campaign, from 0."""
    value: float
    won: bool
    paid: float
    market_price: float
    """The best rival bid, which few real exchanges disclose."""


@runtime_checkable
class AutoBidder(Protocol):
    """A class with these two methods, built anew for each campaign as `Class(terms, **settings)`.

    It may have a class attribute `tunable`, from each setting's name to the values to try.
    """

    def bid(self, value: float, now: float) -> float:
        """Return the amount to bid. The exchange cuts it to the money that is not held back."""

    def observe(self, report: AuctionReport) -> None:
        """Learn how an auction went, which may be long after it."""
