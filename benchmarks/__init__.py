"""Speed beside peers. `python -m benchmarks` runs every table."""
