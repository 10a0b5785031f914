"""Shortening a history to what a small picture can show."""

import numpy as np
from numpy.typing import NDArray


def stretch_means(ratings: NDArray[np.floating], most: int) -> NDArray[np.float64]:
    """The means of up to `most` stretches. Of k stretches over n ratings, the ith ends at floor(n·i/k)."""
    parts = min(most, len(ratings))
    edges = len(ratings) * np.arange(parts + 1) // parts
    return np.add.reduceat(ratings, edges[:-1], dtype=np.float64) / np.diff(edges)
