"""Fit the game to a log: where users and creators lie, and how sharply users choose."""
