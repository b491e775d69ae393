"""The games that have names: the paper's, and five more from the field."""

import numpy as np

from cext3.game.config import GameConfig

PAPER_GAMES = {
    "ideal": GameConfig(),
    "multi_cluster": GameConfig(partner_groups=3),
    "sparse": GameConfig(centres="ring"),
    # The paper also bears this reading of its sparse game, but its baselines fit the ring better.
    "sparse_random": GameConfig(centres="circle"),
    "noisy_lbr": GameConfig(move_noise=0.05),
}


def two_groups(degrees: float) -> list[list[float]]:
    """Return unit vectors at this angle to each other, either side of the plane's diagonal."""
    angles = np.radians([45 - degrees / 2, 45 + degrees / 2])
    return np.column_stack([np.cos(angles), np.sin(angles)]).round(12).tolist()


VIABLE_AUDIENCE = 11

_FIELD_SETTINGS = {
    # Hron et al., arXiv 2206.13102
    "exposure": {
        "relevance": "dot",
        "content_space": "sphere",
        "user_space": "sphere",
        "group_sizes": (250, 125, 60, 40, 25),
        "cluster_std": 0.25,
        "n_creators": 20,
        "creator_init": "user_mixture",
        "payoff": "exposure",
        "behaviour": "gradient",
        "step_size": 0.1,
    },
    # Acharya et al., arXiv 2401.16641
    "engagement": {
        "relevance": "dot",
        "content_space": {"base": "simplex", "solid": True},
        "user_space": "simplex",
        "group_sizes": (250, 125, 60, 40, 25),
        "centres": np.eye(5).tolist(),
        "cluster_std": 0.25,
        "n_creators": 12,
        "creator_init": "user_mixture",
        "behaviour": {"base": "best_response", "refinements": 2},
        "updates": "sequential",
        "epochs": 40,
    },
    # Jagadeesan et al., arXiv 2206.13489
    "supply_side": {
        "relevance": "dot",
        "content_space": "polar_grid",
        "dim": 2,
        "group_sizes": (1, 1),
        "centres": two_groups(75),
        "cluster_std": 0,
        "n_creators": 2,
        "top_k": 1,
        "payoff": "exposure",
        "costs": {"production": 1, "power": 2},
        "behaviour": "no_regret",
        "epochs": 400,
    },
    # Yao et al., arXiv 2302.01971
    "top_k_choice": {
        "relevance": "dot",
        "content_space": {"base": "finite", "points": np.eye(10).tolist()},
        "dim": 10,
        "group_sizes": (100, *[10] * 9),
        "centres": np.eye(10).tolist(),
        "cluster_std": 0,
        "n_creators": 10,
        "top_k": 3,
        "choice": {"base": "slate", "utility": "log_sum"},
        "payoff": "utility_share",
        "behaviour": "no_regret",
    },
    # Mladenov et al., ICML 2020
    "viability": {
        "dim": 2,
        "group_sizes": (250, 125, 50, 25, 25, 12, 5, 3, 3, 2),
        "cluster_std": 0.3,
        "radius": 1.5,
        "n_creators": 40,
        "creator_init": "user_mixture",
        "top_k": 1,
        "behaviour": "static",
        "creator_exit": {"audience_below": VIABLE_AUDIENCE, "patience": 3},
        "epochs": 50,
    },
}
FIELD_GAMES = {name: GameConfig.model_validate(game) for name, game in _FIELD_SETTINGS.items()}

ENVIRONMENTS = PAPER_GAMES | FIELD_GAMES
"""The `GameConfig` of each named game, such as `ideal`. Its `replace` gives a variant."""

_CLUSTERED = "Users cluster by taste in groups of unequal size"
DESCRIPTIONS = {
    "ideal": f"{_CLUSTERED}, and creators all start near the largest.",
    "multi_cluster": f"{_CLUSTERED}, and each user also takes an interest in three other groups.",
    "sparse": f"{_CLUSTERED}, whose centres lie in one plane, evenly spaced on a circle.",
    "sparse_random": f"{_CLUSTERED}, whose centres lie in one plane, at random angles on a circle.",
    "noisy_lbr": f"{_CLUSTERED}, and creators' moves are blurred by noise.",
    "exposure": "Creators compete for exposure, by gradient steps on a sphere (after Hron et al.).",
    "engagement": "Creators take turns to jump to the mix of topics that earns the most engagement "
    "(after Acharya et al.).",
    "supply_side": "Two creators choose a genre and a costly level of quality, and each user takes "
    "the best (after Jagadeesan et al.).",
    "top_k_choice": "Creators learn which of ten topics pays, and users choose from a short slate "
    "(after Yao et al.).",
    "viability": "Each user gets the best match, and creators whose audience is too small leave "
    "(after Mladenov et al.).",
}
"""Each named game in a sentence, for a reader of a report."""
