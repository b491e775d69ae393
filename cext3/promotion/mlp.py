"""Train the MLP click model of experiment 4 in torch."""

from itertools import pairwise

import torch
from torch import nn

from cext3.errors import DivergedError
from cext3.promotion.arrays import Labelled, checked_labelled
from cext3.promotion.models import Network


def build_mlp(n_features: int, hidden: tuple[int, ...], dropout: float) -> nn.Sequential:
    widths = [n_features, *hidden]
    parts: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        parts += [nn.Linear(inputs, outputs), nn.ReLU(), nn.Dropout(dropout)]
    return nn.Sequential(*parts, nn.Linear(widths[-1], 1))


def fit_mlp(
    data: Labelled,
    seed: int,
    *,
    hidden: tuple[int, ...] = (128, 64),
    dropout: float = 0.3,
    learning_rate: float = 1e-3,
    epochs: int = 5,
    batch_size: int = 1024,
) -> Network:
    """Train from scratch with Adam; the defaults are the published ones.

    The seed fixes the initial weights, and torch's global generator is left as it was.
    """
    features, labels = (
        torch.as_tensor(array, dtype=torch.float32)
        for array in checked_labelled(data, None, "training")
    )
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        module = build_mlp(features.shape[1], hidden, dropout)
        optimiser = torch.optim.Adam(module.parameters(), lr=learning_rate, fused=True)
        for _ in range(epochs):
            for batch in torch.randperm(len(labels)).split(batch_size):
                logits = module(features[batch])[:, 0]
                loss = nn.functional.binary_cross_entropy_with_logits(logits, labels[batch])
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
    if not all(parameter.isfinite().all() for parameter in module.parameters()):
        raise DivergedError("the click model diverged; scale the features or lower the rate")
    return Network.from_torch(module)
