"""Simulated reviewers, who differ in how much they rate and in how generous they are."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from persuasion_core.reviewers.model import Floats

_ONCE = 1 / 3  # of the ratings come from people who rate once
_RATINGS_A_REGULAR = 10


class Crowd(NamedTuple):
    """The regulars of a site. Generosity is in standard deviations."""

    generosity: Floats

    @classmethod
    def of(cls, ratings: int, random: np.random.Generator) -> Crowd:
        """Enough of them for a site with so many ratings."""
        return cls(random.standard_normal(1 + ratings // _RATINGS_A_REGULAR))

    def draw(self, ratings: int, random: np.random.Generator) -> tuple[NDArray[np.int64], Floats]:
        """The number and the generosity of each rating's reviewer. A few regulars give very many."""
        regular = (len(self.generosity) * random.random(ratings) ** 2.5).astype(np.int64)
        is_new = random.random(ratings) < _ONCE
        return (
            np.where(is_new, random.integers(len(self.generosity), 10**13, ratings), regular),
            np.where(is_new, random.standard_normal(ratings), self.generosity[regular]),
        )
