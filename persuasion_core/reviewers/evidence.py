"""Whether an incident's reviewers are new, and what else they rated in those days."""

import numpy as np
from numpy.typing import NDArray

from persuasion_core.histories import offsets_of

_LEAST_REVIEWERS, _LEAST_SHARE = 3, 0.1  # of an incident's, to link another item to it
_MOST_AT_ONCE = 200  # someone who rates more in an incident's days is importing, and would link everything


def elsewhere(
    reviewer: NDArray[np.int32],
    item: NDArray[np.int64],
    day: NDArray[np.int32],
    inside: NDArray[np.int64],
    since: NDArray[np.int32],
    until: NDArray[np.int32],
) -> tuple[NDArray[np.bool_], NDArray[np.int64], NDArray[np.int64]]:
    """For the ratings `inside` incidents, among all of their reviewers' ratings.

    Each one's incident runs from the day `since` up to, but without, the day `until`. Returns whether its
    reviewer had rated nothing before, how many ratings they gave other items in those days, and those items.
    """
    theirs = np.flatnonzero(np.isin(reviewer, reviewer[inside]))
    keys = _keys(reviewer[theirs], day[theirs])
    order = np.argsort(keys)
    keys, items = keys[order], item[theirs][order]
    first = np.searchsorted(keys, reviewer[inside].astype(np.int64) << 32)
    start, stop = (np.searchsorted(keys, _keys(reviewer[inside], d)) for d in (since, until))
    sizes = np.where(stop - start > _MOST_AT_ONCE, 0, stop - start)
    rating = np.arange(len(inside)).repeat(sizes)
    rated = items[np.arange(len(rating)) + (start - offsets_of(sizes)[:-1])[rating]]
    is_other = rated != item[inside][rating]
    return first == start, np.bincount(rating[is_other], minlength=len(inside)), rated[is_other]


def linked_items(rating: NDArray[np.int64], item: NDArray[np.int64], reviewers: int) -> int:
    """How many items enough of an incident's `reviewers` rated, from pairs of its ratings and other items."""
    _, counts = np.unique(np.unique([rating, item], axis=1)[1], return_counts=True)
    return int((counts >= max(_LEAST_REVIEWERS, _LEAST_SHARE * reviewers)).sum())


def _keys(reviewer: NDArray[np.int32], day: NDArray[np.int32]) -> NDArray[np.int64]:
    return (reviewer.astype(np.int64) << 32) + day + 2**31
