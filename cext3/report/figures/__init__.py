"""The figures of the creator game. Each function takes `Results` and returns a figure."""
