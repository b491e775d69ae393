"""The promotion experiments that a study file can name, each as "module:Class"."""

EXPERIMENTS: dict[str, str] = {}
