"""Per-sample gradients, held as one outer product per layer and never multiplied out."""

from dataclasses import dataclass

import numpy as np

from cext3.promotion.arrays import Array


@dataclass(frozen=True)
class Gradients:
    """Per-sample gradients, kept as a pair (deltas, inputs) for each layer.

    Sample i's gradient for a layer is `outer(deltas[i], inputs[i])`.

    So two gradients' inner product is the sum over layers of `(delta . delta')(input . input')`,
    which costs the widths of the layers rather than their product.
    """

    layers: tuple[tuple[Array, Array], ...]  # deltas (n, outputs), inputs (n, inputs)

    @classmethod
    def from_dense(cls, vectors: Array) -> "Gradients":
        """Wrap (n, parameters) gradients."""
        return cls(((np.ones((len(vectors), 1)), vectors),))

    def __len__(self) -> int:
        return len(self.layers[0][0])

    def scaled(self, factors: Array) -> "Gradients":
        """Multiply each sample's gradient by its entry of `factors` (n,)."""
        return Gradients(tuple((d * factors[:, None], x) for d, x in self.layers))

    def squared_norms(self) -> Array:
        """(n,) each gradient's squared length."""
        norms = np.zeros(len(self))
        for deltas, inputs in self.layers:
            norms += np.vecdot(deltas, deltas) * np.vecdot(inputs, inputs)
        return norms

    def inner(self, other: "Gradients") -> Array:
        """(n, len(other)) inner products."""
        total = None
        for (deltas, inputs), (their_deltas, their_inputs) in zip(
            self.layers, other.layers, strict=True
        ):
            if deltas.shape[1] == 1:  # one output: fold it into the inputs of the smaller side
                products = (deltas * inputs) @ their_inputs.T
                products *= their_deltas.T
            else:
                products = inputs @ their_inputs.T
                products *= deltas @ their_deltas.T
            total = products if total is None else np.add(total, products, out=total)
        assert total is not None
        return total

    def dense(self) -> Array:
        """(n, parameters), in the order of `Network.parameters`."""
        return np.hstack(
            [(d[:, :, None] * x[:, None, :]).reshape(len(self), -1) for d, x in self.layers]
        )
