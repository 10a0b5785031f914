"""Comparing ratings only with others of the same item."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from persuasion_core.histories import Ratings
from persuasion_core.reviewers.model import Floats


def per_rating(ratings: Ratings, values: NDArray[Any]) -> NDArray[Any]:
    """Each item's value, for each of its ratings."""
    return values.repeat(ratings.histories.lengths)


def within_items(ratings: Ratings, values: NDArray[Any]) -> Floats:
    """Each rating's value, less the mean over its item."""
    totals = np.add.reduceat(values, ratings.histories.offsets[:-1], dtype=np.float64)
    return np.asarray(values - per_rating(ratings, totals / ratings.histories.lengths))


def from_previous(ratings: Ratings, values: NDArray[Any]) -> Floats:
    """Each rating's value less that of the one before, scaled to the noise of one rating. The first has 0."""
    steps = np.diff(values.astype(np.float64), prepend=0) / np.sqrt(2)
    steps[ratings.histories.offsets[:-1]] = 0
    return steps
