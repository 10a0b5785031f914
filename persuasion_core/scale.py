"""A rating scale: evenly spaced levels, which the models number from 1."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Scale:
    """`levels` evenly spaced ratings from `low` to `high`."""

    low: float
    high: float
    levels: int

    @property
    def step(self) -> float:
        """The distance between neighbouring ratings."""
        return (self.high - self.low) / (self.levels - 1)

    @property
    def values(self) -> NDArray[np.float64]:
        """Each level's rating."""
        return np.linspace(self.low, self.high, self.levels)

    def from_levels[Score: (float, NDArray[np.float64])](self, score: Score) -> Score:
        """Move a score from the models' 1..levels to this scale."""
        return self.low + (score - 1) * self.step

    def to_levels(self, ratings: ArrayLike) -> NDArray[np.uint8]:
        """The level, from 1, of each rating on this scale."""
        return (np.rint((np.asarray(ratings) - self.low) / self.step) + 1).astype(np.uint8)

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}" + ("" if self.step == 1 else f" in steps of {self.step:g}")
