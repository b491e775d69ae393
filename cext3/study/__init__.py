"""Studies: their settings, cells, fingerprints, stored results and statistics."""
