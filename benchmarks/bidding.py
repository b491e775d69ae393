"""Time per bid, MLP coverage against torch, and greedy selection against apricot-select.

Run with `python -m benchmarks.bidding`. Everything runs on one thread.
"""

import time
from collections.abc import Callable
from functools import cache, partial
from importlib.util import find_spec
from itertools import product
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import nn

from benchmarks.timing import print_table
from cext3.promotion import (
    AnalyticGradients,
    Bidder,
    Coverage,
    GradientKernel,
    Labelled,
    Network,
    fit_logistic,
    fit_mlp,
    select_by_count,
)
from cext3.promotion.experiments.synthetic import N_FEATURES, synthetic_splits
from cext3.promotion.mlp import build_mlp

VALIDATION_SIZES = (500, 5000)
AUCTIONS = 2000
IMPRESSIONS = 32


def fastest(work: Callable[[], Any], repeats: int = 5) -> tuple[float, Any]:
    """Return the least processor time of several runs, and the result."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return min(seconds), result


def bid_times(bidder: Bidder, stream: Labelled, rivals: np.ndarray) -> np.ndarray:
    """(2, auctions) wall-clock microseconds to bid and to settle, over a real campaign."""
    times = []
    for features, label, rival in zip(*stream, rivals, strict=True):
        start = time.perf_counter()
        bid = bidder.bid(features)
        placed = time.perf_counter()
        won = bid.amount * bid.pctr > rival
        bidder.settle(bid, won, label=label if won else None)
        times.append((placed - start, time.perf_counter() - placed))
    return 1e6 * np.transpose(times)


def latency_rows(initial: Labelled, stream: Labelled, validation: Labelled) -> list[list[str]]:
    rivals = np.random.default_rng(1).uniform(0, 20, AUCTIONS)
    models = {"Logistic": fit_logistic(initial), "MLP 128-64": fit_mlp(initial, 1, epochs=60)}
    rows = []
    for (name, model), strategy, size in product(
        models.items(), ("expected_fisher", "coverage"), VALIDATION_SIZES
    ):
        bidder = Bidder(
            model,
            budget=AUCTIONS,
            auctions=AUCTIONS,
            strategy=strategy,
            validation=validation.take(slice(size)),
            training=initial.features,
        )
        percentiles = np.percentile(bid_times(bidder, stream, rivals), [50, 99], axis=1).T
        rows.append([name, strategy, f"{size:,}", *(f"{x:.0f}" for x in percentiles.flat)])
    return rows


def torch_rows(stream: Labelled, validation: Labelled, batch: int) -> list[str]:
    """Coverage gains of the same impressions, by factored gradients and by per-sample torch ones.

    Torch gets float32, validation gradients and their norms computed beforehand, distances as one
    matrix product, and the faster of `vmap(grad)` and one backward pass per sample.
    """
    torch.manual_seed(1)
    module = build_mlp(N_FEATURES, (128, 64), dropout=0.0)
    weights = {name: value.detach() for name, value in module.named_parameters()}
    loss = nn.functional.binary_cross_entropy_with_logits

    def sample_loss(
        weights: dict[str, torch.Tensor], x: torch.Tensor, y: torch.Tensor
    ) -> torch.Tensor:
        return loss(torch.func.functional_call(module, weights, x)[0], y)

    def mapped(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        parts = torch.func.vmap(torch.func.grad(sample_loss), (None, 0, 0))(weights, x, y)
        return torch.cat([part.flatten(1) for part in parts.values()], dim=1)

    def looped(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        losses = (loss(module(row)[0], label) for row, label in zip(x, y, strict=True))
        each = (torch.autograd.grad(value, list(module.parameters())) for value in losses)
        return torch.stack([nn.utils.parameters_to_vector(parts) for parts in each])

    def tensors(data: Labelled) -> list[torch.Tensor]:
        return [torch.as_tensor(array, dtype=torch.float32) for array in data]

    batches = [stream.take(slice(at, at + batch)) for at in range(0, IMPRESSIONS, batch)]
    targets = mapped(*tensors(validation))
    norms, best = targets.square().sum(1), torch.zeros(len(targets))

    def with_torch(per_sample: Callable[..., torch.Tensor]) -> np.ndarray:
        gains = []
        for each in batches:
            gradients = per_sample(*tensors(each))
            distances = gradients.square().sum(1, keepdim=True) + norms - 2 * gradients @ targets.T
            gains.append((torch.exp(-0.1 * distances) - best).clamp(min=0).sum(1))
        return torch.cat(gains).numpy()

    gradients = AnalyticGradients(Network.from_torch(module))
    kernel, coverage = GradientKernel(gradients(*validation)[1], 0.1), Coverage(len(targets))
    ours, gains = fastest(
        lambda: np.concatenate([coverage.gains(kernel(gradients(*each)[1])) for each in batches])
    )
    theirs, expected = min(
        (fastest(partial(with_torch, way), 3) for way in (mapped, looped)), key=lambda run: run[0]
    )
    np.testing.assert_allclose(gains, expected, rtol=1e-3)
    times = (f"{1e6 * seconds / IMPRESSIONS:.0f}" for seconds in (ours, theirs))
    return [f"{len(targets):,}", str(batch), *times, f"{theirs / ours:.1f}×"]


def apricot_rows(model: Network, pool: Labelled, count: int) -> list[str]:
    """Select from one precomputed similarity matrix, against apricot's fastest exact optimiser."""
    from apricot import FacilityLocationSelection
    from apricot.functions import facilityLocation

    # apricot compiles its kernels anew in every fit. Reusing them keeps that out of its time.
    for name in ("calculate_gains", "calculate_gains_sieve"):
        setattr(facilityLocation, name, cache(getattr(facilityLocation, name)))

    gradients = AnalyticGradients(model)(*pool)[1]
    similarity = GradientKernel(gradients, 0.1)(gradients)

    def with_apricot(optimiser: str) -> np.ndarray:
        selector = FacilityLocationSelection(count, metric="precomputed", optimizer=optimiser)
        return selector.fit(similarity).ranking

    ours, selection = fastest(lambda: select_by_count(Coverage(len(similarity)), similarity, count))
    runs = (fastest(partial(with_apricot, name), 2) for name in ("lazy", "two-stage", "naive"))
    theirs, ranking = min(runs, key=lambda run: run[0])
    values = (similarity[chosen].max(axis=0).sum() for chosen in (selection.chosen, ranking))
    return [
        f"{count} of {len(similarity):,}",
        *(f"{1e3 * seconds:.1f}" for seconds in (ours, theirs)),
        f"{theirs / ours:.1f}×",
        *(f"{value:.3f}" for value in values),
    ]


def main() -> None:
    torch.set_num_threads(1)
    initial, stream, validation = synthetic_splits(
        np.random.default_rng(1), 200, AUCTIONS, max(VALIDATION_SIZES)
    )
    with threadpool_limits(1):
        timings = [
            f"{call} {level} (µs)" for call in ("Bid", "Settle") for level in ("median", "p99")
        ]
        print_table(
            ["Model", "Bidder", "Validation", *timings], latency_rows(initial, stream, validation)
        )
        print_table(
            ["MLP coverage: validation", "Batch", "cext3 (µs each)", "torch (µs each)", "Speed-up"],
            [
                torch_rows(stream, validation.take(slice(size)), batch)
                for size in VALIDATION_SIZES
                for batch in (1, IMPRESSIONS)
            ],
        )
        if find_spec("apricot") is None:
            print("Install the `benchmarks` extra to compare with apricot-select.")
            return
        model = fit_logistic(initial)
        print_table(
            [
                "Greedy selection",
                "cext3 (ms)",
                "apricot (ms)",
                "Speed-up",
                "cext3 objective",
                "apricot objective",
            ],
            [
                apricot_rows(model, validation.take(slice(size)), count)
                for size, count in ((500, 50), (5000, 200))
            ],
        )


if __name__ == "__main__":
    main()
