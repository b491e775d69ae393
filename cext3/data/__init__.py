"""Users' own files, read into populations, click logs and lift tables."""
