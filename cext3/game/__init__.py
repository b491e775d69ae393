"""The creator game: populations, matching and pay rules, compiled kernels and the simulator."""
