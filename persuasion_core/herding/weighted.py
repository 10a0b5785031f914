"""A sample whose newest ratings count for less, so that a night's arrivals barely move the fit.

At full weight, 1% more ratings move an estimate by a tenth of its standard error. Faded in over twenty
such nights or more, they move it by a few hundredths.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from persuasion_core.herding.model import Floats
from persuasion_core.histories import Histories

_FLAT_START = 0.125


@dataclass(frozen=True)
class Weighted:
    """A rating's weight is its item's `presence`, times a share that grows with the rating's `age`."""

    histories: Histories
    presence: Floats
    age: Floats  # the share of the sample that is newer
    fade: float = 0.4  # the age from which a rating counts in full

    @classmethod
    def even(cls, histories: Histories) -> Self:
        """Every rating in full."""
        return cls(histories, np.ones(len(histories)), np.ones(len(histories.levels)))

    @classmethod
    def by_time(cls, histories: Histories, times: NDArray[Any], presence: Floats) -> Self:
        """Ratings of the same moment share the middle of their ages."""
        _, moment = np.unique(times, return_inverse=True)
        mass = np.bincount(moment, np.repeat(presence, histories.lengths))[::-1]
        return cls(histories, presence, ((np.cumsum(mass) - mass / 2) / mass.sum())[::-1][moment])

    @cached_property
    def items(self) -> Floats:
        """The weight of each item's first rating."""
        return self.presence * self._shares(self.age[self.histories.offsets[:-1]])

    @cached_property
    def ratings(self) -> Floats:
        """Each rating's weight as a share of its item's first. It never rises along a history."""
        shares = self._shares(self.age)
        return shares / np.repeat(shares[self.histories.offsets[:-1]], self.histories.lengths)

    @cached_property
    def lengths(self) -> Floats:
        """Each history's length, counting its `ratings` by their shares."""
        return self.totals(self.ratings)

    def totals(self, values: NDArray[Any]) -> Floats:
        """Each item's sum of a value that every rating has."""
        return np.add.reduceat(values, self.histories.offsets[:-1], dtype=np.float64)

    def counts(self) -> Floats:
        """The weight at each level: one row an item."""
        return self.histories.counts(self.ratings) * self.items[:, None]

    def select(self, chosen: NDArray[np.bool_]) -> Self:
        """The chosen items."""
        age = self.age[np.repeat(chosen, self.histories.lengths)]
        return replace(self, histories=self.histories.select(chosen), presence=self.presence[chosen], age=age)

    def _shares(self, age: Floats) -> Floats:
        """Nearly a straight rise. Its flat start leaves a night or two to remove a bad file."""
        part = np.minimum(age / self.fade, 1)
        return part * part * (1 + _FLAT_START) / (part + _FLAT_START)
