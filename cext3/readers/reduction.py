"""Reduce a very wide embedding to its principal components."""

from dataclasses import replace

import numpy as np

from cext3.readers.user_table import UserTable

_VARIANCE_KEPT, _MOST_KEPT = 0.9, 64
_MOST_USERS_FITTED = 20_000


def principal_components(table: UserTable, count: int | None) -> UserTable:
    """Keep `count` components, or else those with 90% of users' variance, but at most 64."""
    from sklearn.decomposition import PCA

    users, width = table.positions, table.positions.shape[1]
    # By position, so that the order of the rows does not matter.
    sample = users[np.lexsort(users.T[:3])[:: 1 + len(users) // _MOST_USERS_FITTED]]
    if not np.ptp(sample, axis=0).any():
        return table
    pca = PCA(min(count or _MOST_KEPT, len(sample)), random_state=0).fit(sample)
    kept = np.cumsum(pca.explained_variance_ratio_)
    count = min(count or max(int(np.searchsorted(kept, _VARIANCE_KEPT)) + 1, 2), len(kept))
    axes, share = pca.components_[:count].T, float(kept[count - 1])
    note = (
        f"The {width:,} coordinates were reduced to {count} principal components, which keep "
        f"{share:.0%} of the users' variance (--dimensions)."
    )
    about = {"original_dimensions": width, "variance_kept": round(share, 4)}
    return replace(
        table,
        positions=users @ axes,
        creators=None if table.creators is None else table.creators @ axes,
        reading=table.reading | about | {"notes": [*table.reading["notes"], note]},
    )
