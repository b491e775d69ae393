"""The marginal utility of an impression, Delta_t, given those that a campaign has won."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cext3.errors import InputError
from cext3.promotion.arrays import Array, Labelled, checked_features, checked_labelled
from cext3.promotion.information.fisher import Knowledge, assess_knowledge
from cext3.promotion.information.measures import Information, build_information, even_sample
from cext3.promotion.information.utilities import Objective
from cext3.promotion.models import ClickModel
from cext3.promotion.strategies import Strategy

_BLOCK = 192  # impressions whose rows are worked out at once, and stay in the processor's cache


class Valuation:
    """Values impressions by the beta-weighted objective. The model stays as it began."""

    def __init__(
        self,
        strategy: Strategy,
        model: ClickModel,
        validation: tuple[ArrayLike, ArrayLike] | None,
        known: Knowledge | None,
    ) -> None:
        self.strategy = strategy
        self.model = model
        self.known = known
        self.validation: Labelled | None = None
        self._scoring: tuple[Information, Objective] | None = None
        self._won: list[tuple[Array, float | None]] = []
        if validation is not None:
            self.refresh(validation)

    @classmethod
    def begin(
        cls,
        strategy: Strategy,
        model: ClickModel,
        validation: tuple[ArrayLike, ArrayLike] | None,
        training: ArrayLike | None,
    ) -> "Valuation":
        """Check a new campaign's inputs, and take stock of what its model knows."""
        if not isinstance(model, ClickModel):
            raise InputError(
                f"the model is a {type(model).__name__}; wrap it with Network.logistic, "
                "Network.from_torch or BlackBox"
            )
        if not strategy.buys_information:
            return cls(strategy, model, None, None)
        if validation is None:
            raise InputError("a bidder that values information needs a validation set")
        checked = checked_labelled(validation, model.n_features, "validation")
        known = None
        if strategy.information == "expected_fisher":
            seen = checked.features[:0] if training is None else training
            features = checked_features(seen, model.n_features, "training features")
            known = assess_knowledge(model, features, checked if strategy.calibrate else None)
        return cls(strategy, model, checked, known)

    def refresh(self, validation: tuple[ArrayLike, ArrayLike]) -> None:
        """Measure information against a new validation set, crediting what is already won."""
        checked = checked_labelled(validation, self.model.n_features, "validation")
        if not self.strategy.buys_information:
            return
        information = build_information(self.strategy, self.model, checked, self.known)
        exchange_rate = 1.0
        if self.strategy.normalise:
            pctr, rows = information.describe(even_sample(checked.features))
            typical = float(information.utility.gains(rows).mean())
            exchange_rate = float(pctr.mean()) / typical if typical > 0 else 1.0
        objective = Objective(information.utility, self.strategy.beta, exchange_rate)
        for features, label in self._won:
            _credit(information, features, label)
        self.validation, self._scoring = checked, (information, objective)

    def appraise(self, features: Array) -> tuple[Array, Array]:
        """Return the pCTRs (n,) and marginal utilities (n,) of (n, d) features."""
        with np.errstate(over="ignore", invalid="ignore"):
            if self._scoring is None:
                pctr = self.model.predict(features)
                values = np.ones_like(pctr) if self.strategy.rule == "uniform" else pctr
            else:
                information, objective = self._scoring
                pctr, rows = information.describe(features)
                values = objective.gains(np.concatenate([pctr[:, None], rows], axis=1))
        _refuse_overflow(pctr + values)
        return pctr, values

    def in_turn(self, log: Labelled, won: Callable[[], bool]) -> Iterator[tuple[float, float]]:
        """Yield each impression's marginal utility and pCTR, and acquire it if it is then `won`.

        It is `appraise` and `acquire` for a whole log, whose features are read a block at a time.
        """
        for start in range(0, len(log.labels), _BLOCK):
            block = log.take(slice(start, start + _BLOCK))
            if self._scoring is None:
                pctrs, values = self.appraise(block.features)
                yield from zip(values.tolist(), pctrs.tolist(), strict=True)
            else:
                yield from self._block_in_turn(block, won, *self._scoring)

    def _block_in_turn(
        self,
        block: Labelled,
        won: Callable[[], bool],
        information: Information,
        objective: Objective,
    ) -> Iterator[tuple[float, float]]:
        with np.errstate(over="ignore", invalid="ignore"):
            pctrs, rows = information.describe(block.features)
            _refuse_overflow(pctrs + np.vecdot(rows, rows))
        ahead, beta, weight = information.utility.look_ahead(rows), objective.beta, objective.weight
        surprising = np.flatnonzero(information.is_surprising(pctrs, block.labels))
        surprises: dict[int, Array] = {}
        if len(surprising):
            relabelled = information.describe(*block.take(surprising))[1]
            surprises = dict(zip(surprising.tolist(), relabelled, strict=True))
        for index, pctr in enumerate(pctrs.tolist()):
            yield beta * pctr + weight * ahead.gain(index), pctr
            if won():
                ahead.absorb(index, surprises.get(index, rows[index]))
        ahead.close()

    def acquire(self, features: Array, label: float | None) -> None:
        """Count one won impression (d,). Without its label, the label-free gradient stands in."""
        if self._scoring is not None:
            _credit(self._scoring[0], features, label)
            self._won.append((features, label))

    def state(self) -> dict[str, Any]:
        return {
            "known": self.known,
            "validation": self.validation,
            "won": np.array([features for features, _ in self._won]),
            "labels": [label for _, label in self._won],
        }

    @classmethod
    def restore(cls, state: dict[str, Any], strategy: Strategy, model: ClickModel) -> "Valuation":
        """Rebuild from `state()` by winning the same impressions in the same order."""
        known = Knowledge(*state["known"]) if state["known"] else None
        valuation = cls(strategy, model, state["validation"], known)
        for features, label in zip(state["won"], state["labels"], strict=True):
            valuation.acquire(features, label)
        return valuation


def _refuse_overflow(values: Array) -> None:
    if not (math.isfinite(values.item()) if values.size == 1 else np.isfinite(values).all()):
        raise InputError("the features are so large that the model overflows; scale them")


def _credit(information: Information, features: Array, label: float | None) -> None:
    labels = None if label is None else np.array([label])
    information.utility.absorb(information.describe(features[None], labels)[1][0])
