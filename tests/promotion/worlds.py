"""Small click problems and auction loops that the tests share."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from cext3.promotion import Bidder, Labelled, Network


class World(NamedTuple):
    model: Network
    training: Labelled
    validation: Labelled
    stream: Labelled
    rivals: np.ndarray

    def bidder(self, strategy="expected_fisher", **changes):
        terms = {
            "budget": 60.0,
            "auctions": len(self.rivals),
            "validation": self.validation,
            "training": self.training.features,
        }
        return Bidder(self.model, strategy=strategy, **terms | changes)

    def play(self, bidder, steps):
        """Hold the given auctions and return the amounts bid."""
        amounts = []
        for step in steps:
            bid = bidder.bid(self.stream.features[step])
            sale = bidder.auction.clear([bid.amount], [bid.pctr], self.rivals[step])
            label = self.stream.labels[step] if sale.winner == 0 and step % 3 else None
            bidder.settle(bid, sale.winner == 0, price=sale.price, label=label)
            amounts.append(bid.amount)
        return amounts


def random_network(rng, widths):
    shapes = zip([*widths[1:], 1], widths, strict=True)
    layers = [rng.normal(size=(outputs, inputs + 1)) / inputs**0.5 for outputs, inputs in shapes]
    return Network(layers, [True] * len(layers))


def world(widths=(4,), auctions=300, seed=1):
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=widths[0])

    def draw(count):
        features = rng.normal(size=(count, widths[0]))
        return Labelled(features, 1.0 * (rng.random(count) < expit(features @ truth)))

    return World(
        random_network(rng, widths), draw(40), draw(50), draw(auctions), rng.random(auctions)
    )
