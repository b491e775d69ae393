"""Embed users by what they consumed: a truncated SVD of the user-item matrix."""

import numpy as np
from numpy.typing import NDArray

from cext3.errors import InputError
from cext3.readers.interactions import Interactions


def embed(interactions: Interactions, dimensions: int) -> NDArray[np.float64]:
    """Return (users, d) unit vectors: the direction of each user's taste, whatever their activity.

    A user with no strength of interaction in the leading directions stays at the origin.
    """
    from scipy.sparse import csr_array
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd
    from threadpoolctl import threadpool_limits

    users, items, strengths, _ = interactions
    shape = (len(users.names), len(items.names))
    matrix = csr_array((strengths, (users.codes, items.codes)), shape=shape)  # Sums repeats.
    matrix.eliminate_zeros()
    if min(shape) < 2 or not matrix.nnz:
        raise InputError("Interactions need two users, two items and a rating other than zero.")
    # The logarithm keeps one item played a thousand times from standing for the whole user.
    size = np.abs(matrix.data)
    matrix.data = np.sign(matrix.data) * np.log1p(size / np.median(size))
    with threadpool_limits(1):  # Sums must not depend on the number of threads.
        left, singular, _ = randomized_svd(
            normalize(matrix), min(dimensions, *shape), n_iter=10, random_state=0
        )
    tastes = left * singular
    tastes[np.linalg.norm(tastes, axis=1) < 1e-9] = 0  # Rounding noise has no direction.
    return normalize(tastes)
