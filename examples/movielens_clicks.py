"""Derive a click log from MovieLens: a rating of 4 or more counts as a click.

Usage: python examples/movielens_clicks.py MOVIELENS_FOLDER NEW_LOG.csv
"""

import sys
from pathlib import Path

import pandas as pd


def click_log(folder: Path) -> pd.DataFrame:
    movies = pd.read_csv(folder / "movies.csv", index_col="movieId")
    features = movies["genres"].str.get_dummies("|")
    features["year"] = movies["title"].str.extract(r"\((\d{4})\)\s*$", expand=False)
    log = pd.read_csv(folder / "ratings.csv").join(features, on="movieId")
    log["click"] = (log.pop("rating") >= 4).astype(int)
    return log


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    click_log(Path(sys.argv[1])).to_csv(sys.argv[2], index=False, mode="x")
