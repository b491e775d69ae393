"""One epoch's terms for creators: both stages of pay, less their costs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cext3.game.costs import Costs
from cext3.game.lazy import lazy
from cext3.game.market import Market
from cext3.game.pay import PayRule
from cext3.game.payout import LinearSchedule, Payout, Schedule, Statement
from cext3.game.population import Array, Indices, checked


@dataclass
class Incentives:
    """What creators are paid in `market`, and what they can expect elsewhere."""

    market: Market
    rule: PayRule
    weights: Array
    """(m,): each user's weight in pay."""
    costs: Costs | None = None
    payouts: Sequence[Payout] = ()
    history: Sequence[Statement] = ()
    tenure: Indices | None = None

    @lazy
    def totals(self) -> Array:
        """(n,): the pay rule's totals; for absent creators, what they would be."""
        return self.market.pay(self.rule, self.weights)

    @lazy
    def pay(self) -> Array:
        """(n,): what each creator is paid."""
        if not self.payouts:
            return self.totals * self.market.present
        return self._through_stages(self.history)[1]

    @property
    def statement(self) -> Statement:
        """This epoch, as later ones will remember it."""
        return replace(self._books, pay=self.pay)

    @lazy
    def _books(self) -> Statement:
        market = self.market
        tenure = np.zeros(len(market.present), np.intp) if self.tenure is None else self.tenure
        return Statement(self.totals * market.present, market.creators, market.present, tenure)

    def _through_stages(self, history: Sequence[Statement]) -> tuple[list[Schedule], Array]:
        books, schedules = self._books, []
        for payout in self.payouts:
            schedules.append(payout.schedule(books, history[-payout.memory :]))
            paid = schedules[-1](books.total, books.position)
            paid = checked(
                f"pay from {type(payout).__name__}", paid, books.total.shape, signed=True
            )
            books = replace(books, total=paid * books.present)
        return schedules, books.total

    @lazy
    def _coming_schedules(self) -> list[Schedule]:
        return self._through_stages([*self.history, self.statement])[0]

    @lazy
    def linear_schedule(self) -> LinearSchedule | None:
        """The coming stages as one, if they are linear and retain creators where they stand."""
        rate, base, retainer = 1.0, 0.0, 0.0
        for terms in self._coming_schedules if self.payouts else ():
            if type(terms) is not LinearSchedule:
                return None
            if terms.kept is not None and not np.array_equal(terms.kept, self.market.creators):
                return None
            rate, base = terms.rate * rate, terms.rate * base + terms.base
            retainer = terms.rate * retainer + (0.0 if terms.kept is None else terms.retainer)
        return LinearSchedule(rate, base, retainer, self.market.creators)

    def with_copy_of(self, creator: int) -> "Incentives":
        """Return the same terms with one more creator, last, that has always been like this one."""
        market, rows = self.market, np.append(np.arange(len(self.totals)), creator)
        history = [
            Statement(**{name: values[rows] for name, values in vars(statement).items()})
            for statement in self.history
        ]
        crowded = Market(
            market.users,
            market.creators[rows],
            market.threads,
            quality=market.quality[rows],
            present=market.present[rows],
        )
        return replace(self, market=crowded, history=history, tenure=self._books.tenure[rows])

    def net(self, ids: Indices, totals: Array, points: Array) -> Array:
        """Return what creators `ids` (k,) would keep of `totals` (k, p) at `points`.

        These are (p, d) for all, or (k, p, d).
        """
        if self.costs is None and not self.payouts:
            return totals
        standing = self.market.creators
        if self.payouts:
            points = np.broadcast_to(points, (len(ids), *points.shape[-2:]))
            # A schedule speaks of all creators, so those not asked about stay as they are.
            all_totals = np.repeat(self.totals[None], totals.shape[1], axis=0)
            all_points = np.repeat(standing[None], totals.shape[1], axis=0)
            all_totals[:, ids], all_points[:, ids] = totals.T, points.swapaxes(0, 1)
            for schedule in self._coming_schedules:
                all_totals = schedule(all_totals, all_points)
            totals = all_totals[:, ids].T
        if self.costs is not None:
            totals = totals - self.costs.of_content(points)
            if self.costs.moving or type(self.costs) is not Costs:
                # An absent creator has nothing to move.
                moving = self.costs.of_move(standing[ids, None], points)
                totals -= moving * self.market.present[ids, None]
        if not np.isfinite(totals.sum()):
            raise ValueError("a creator's costs or payout gave NaN or infinity")
        return totals
