"""Many items' ratings in one flat array: the form that the models take."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from persuasion_core.errors import InputError

MIN_LEVELS, MAX_LEVELS = 2, 11
DAY = 86_400_000_000  # in microseconds
Z_95 = 1.959964  # standard errors on each side of a 95% interval
HORIZON = 50  # the ratings whose mean `forecast_score` forecasts

# What a model learns of a rating's reviewer. It is all zeros where the reviewer is unknown.
RECORD = np.dtype(
    [
        ("items", np.int32),  # that they rated, this one included
        ("lead", np.float32),  # the sum of their ratings of other items, each less that item's mean
        ("mass", np.float32),  # how many ratings that sum is worth
        ("tag", np.int32),  # the same for all of their ratings, and seldom for another's, in any lake
    ]
)


@dataclass(frozen=True)
class Histories:
    """Item j's ratings, oldest first, are `levels[offsets[j]:offsets[j + 1]]`, counted from 0."""

    levels: NDArray[np.uint8]
    offsets: NDArray[np.int64]
    n_levels: int

    def __post_init__(self) -> None:
        if not MIN_LEVELS <= self.n_levels <= MAX_LEVELS:
            raise InputError(f"A scale has {MIN_LEVELS} to {MAX_LEVELS} levels, not {self.n_levels}.")
        # numba checks no bounds, and would compile every kernel again for a read-only array.
        object.__setattr__(self, "levels", np.require(self.levels, np.uint8, ["C", "W", "A"]))
        object.__setattr__(self, "offsets", np.require(self.offsets, np.int64, ["C", "W", "A"]))
        if self.offsets[0] != 0 or self.offsets[-1] != len(self.levels) or (self.lengths < 1).any():
            raise InputError("Every item needs at least one rating, and offsets must span the ratings.")
        if self.levels.max(initial=0) >= self.n_levels:
            raise InputError(f"Found level {self.levels.max() + 1} on a scale of {self.n_levels} levels.")

    @classmethod
    def of(cls, items: Iterable[ArrayLike], n_levels: int = 5) -> Self:
        """Build from each item's ratings, given as 1..n_levels."""
        arrays = [np.asarray(item) for item in items]
        ratings = np.concatenate(arrays) if arrays else np.zeros(0, np.uint8)
        if ratings.ndim != 1 or ratings.dtype.kind not in "iuf":
            raise InputError(f"Ratings must be a flat list of whole numbers from 1 to {n_levels}.")
        wrong = ~((ratings >= 1) & (ratings <= n_levels) & (ratings == np.floor(ratings)))
        if wrong.any():
            raise InputError(
                f"Ratings must be whole numbers from 1 to {n_levels}; found {ratings[wrong][0]}."
            )
        return cls((ratings - 1).astype(np.uint8), offsets_of([len(item) for item in arrays]), n_levels)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        """Each item's number of ratings."""
        return np.diff(self.offsets)

    def ratings(self, item: int) -> NDArray[np.uint8]:
        """One item's ratings as 1..n_levels."""
        return self.levels[self.offsets[item] : self.offsets[item + 1]] + np.uint8(1)

    def counts(self, weights: NDArray[np.float64] | None = None) -> NDArray[Any]:
        """Ratings at each level, or the sum of their `weights`: one row an item."""
        cells = np.repeat(np.arange(len(self)) * self.n_levels, self.lengths) + self.levels
        return np.bincount(cells, weights, len(self) * self.n_levels).reshape(len(self), self.n_levels)

    def positions(self) -> NDArray[np.int64]:
        """How many of its item's ratings came before each."""
        return np.arange(len(self.levels)) - np.repeat(self.offsets[:-1], self.lengths)

    def totals(self) -> NDArray[np.int64]:
        """The sum of each item's ratings, as 1..n_levels."""
        return np.add.reduceat(self.levels, self.offsets[:-1], dtype=np.int64) + self.lengths

    def select(self, items: ArrayLike, start: ArrayLike = 0, stop: ArrayLike | None = None) -> Self:
        """The given items (indices or a mask), each cut to positions `start` up to `stop`."""
        lengths = self.lengths[np.asarray(items)]
        lengths = (lengths if stop is None else np.minimum(lengths, stop)) - np.asarray(start)
        offsets = offsets_of(lengths)
        shift = self.offsets[:-1][np.asarray(items)] + np.asarray(start) - offsets[:-1]
        positions = np.arange(offsets[-1]) + np.repeat(shift, lengths)
        return type(self)(self.levels[positions], offsets, self.n_levels)


@dataclass(frozen=True)
class Ratings:
    """What a model receives: each rating's level, and beside it its time and its reviewer."""

    histories: Histories
    times: NDArray[np.int64]  # UTC microseconds
    reviewers: NDArray[np.void]  # of RECORD
    dated: bool  # the times are real dates, to the day or finer

    def __post_init__(self) -> None:
        object.__setattr__(self, "times", np.require(self.times, np.int64, ["C", "W", "A"]))
        if not len(self.times) == len(self.reviewers) == len(self.histories.levels):
            raise InputError("Every rating needs one time and one reviewer.")

    @staticmethod
    def anonymous(histories: Histories, times: NDArray[np.int64], dated: bool) -> Ratings:
        """Ratings whose reviewers are unknown."""
        return Ratings(histories, times, np.zeros(len(times), RECORD), dated)

    def only(self, chosen: NDArray[np.bool_]) -> Ratings:
        """The chosen ratings. An item with none is left out."""
        if chosen.all():
            return self
        offsets = np.unique(offsets_of(chosen)[self.histories.offsets])
        histories = Histories(self.histories.levels[chosen], offsets, self.histories.n_levels)
        return Ratings(histories, self.times[chosen], self.reviewers.compress(chosen), self.dated)


@dataclass(frozen=True)
class Sample(Ratings):
    """The ratings on which a category is fitted."""

    presence: NDArray[np.float64]  # each item's weight, which falls to 0 before it leaves the sample


def offsets_of(lengths: ArrayLike) -> NDArray[np.int64]:
    """Where each run of the given lengths starts, and where the last one ends."""
    return np.concatenate(([0], np.cumsum(np.asarray(lengths), dtype=np.int64)))
