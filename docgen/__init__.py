"""Writes the manual's generated parts: result tables, and the reference to names and settings."""
