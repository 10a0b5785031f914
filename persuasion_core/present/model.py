"""What a category's items share about how their quality moves."""

import json
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# The trend is a weighted sum of x / (x + scale), where x is an item's number of ratings or its age in days.
COUNT_SCALES, AGE_SCALES = (10.0, 100.0), (7.0, 180.0)
N_TERMS = len(COUNT_SCALES) + len(AGE_SCALES)
FADE_DAYS = 20.0

# Places in the parameters: a new item's mean, the trend's weights, and then the logs of seven variances.
MEAN, TREND = 0, 1
NOISE, SPREAD, DAILY, FADING, BY_DAY, BY_AGE, BY_RATING, N_PARAMETERS = range(
    TREND + N_TERMS, TREND + N_TERMS + 8
)
USUAL = N_PARAMETERS


@dataclass(frozen=True, eq=False)
class PresentModel:
    """A rating, on a scale from 0 to 1, is the item's level + the category's trend + a fading part + noise.

    The variances are: NOISE of one rating; SPREAD of new items' levels; DAILY, which a day's ratings share;
    FADING, of a part that is forgotten over FADE_DAYS; and the level's random walk, BY_DAY, BY_AGE (for each
    unit of log age) and BY_RATING.
    """

    parameters: Floats
    usual: float  # the mean of the items' means
    recent_share: float  # of the recency-weighted mean in a score; the rest is the filter's
    dated: bool  # whether the run's times were real dates

    def natural(self) -> Floats:
        """What the kernels read: the parameters with the variances themselves, and then USUAL."""
        return np.concatenate([self.parameters[:NOISE], np.exp(self.parameters[NOISE:]), [self.usual]])

    def to_json(self) -> str:
        """Strict JSON."""
        return json.dumps(vars(self) | {"parameters": self.parameters.tolist()}, allow_nan=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        """The exact inverse of `to_json`."""
        values = json.loads(text)
        return cls(**values | {"parameters": np.array(values["parameters"])})
