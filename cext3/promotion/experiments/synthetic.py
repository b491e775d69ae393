"""The synthetic click data of experiments 1, 3 and 4."""

from itertools import pairwise

import numpy as np
from sklearn.datasets import make_classification

from cext3.promotion.arrays import Labelled

N_FEATURES = 20
N_INFORMATIVE = 10


def synthetic_splits(rng: np.random.Generator, *sizes: int) -> list[Labelled]:
    """Draw a fresh scikit-learn classification problem and cut it into sets of these sizes."""
    features, labels = make_classification(
        sum(sizes), N_FEATURES, n_informative=N_INFORMATIVE, random_state=rng.integers(2**31)
    )
    data = Labelled(features, labels.astype(np.float64))
    return [data.take(slice(*ends)) for ends in pairwise(np.cumsum([0, *sizes]))]
