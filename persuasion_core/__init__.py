"""Separate the quality of an item from the influence of its earlier reviews."""
