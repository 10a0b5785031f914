"""What is learned about one category: all that scoring and forecasting its items needs."""

import json
from dataclasses import dataclass, field, fields
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Verdict = Literal["herding", "drift", "both", "none", "too_little_data"]

# The trend is a sum of n / (n + scale) terms: zero for the first reviewer, bounded for the millionth.
TREND_SCALES = (2.0, 10.0, 50.0, 300.0)
_DRIFT_LENGTH = 300.0


@dataclass(frozen=True, eq=False)
class HerdingModel:
    """Wang (2014), Equation 2, with a bounded history, a shared trend and a Gaussian prior on μ.

        P(rating n+1 = k) ∝ exp(μ[k] + θ[k] · x + trend[k] · n / (n + TREND_SCALES))
        x = (counts - n · mean_mix) / (n + c) · (50 + c) / 52

    Under the paper's estimator `c` is None, x holds raw counts and strengths are per 100 ratings.
    Logits are centred over the levels. A missing standard error is None, or NaN within an array.
    """

    theta: Floats  # [new rating, earlier rating]
    theta_se: Floats
    theta_reversed: Floats
    theta_supported: Floats  # the part that scores and forecasts use
    trend: Floats  # [level, trend scale]
    trend_se: Floats
    trend_covariance: Floats  # of the trend's slope across levels, [trend scale, trend scale]
    prior_mean: Floats
    prior_mean_se: Floats
    prior_covariance: Floats
    c: float | None
    herding_strength: float
    herding_strength_se: float | None
    herding_strength_reversed: float
    herding_strength_reversed_se: float | None
    herding_share: float
    verdict: Verdict
    verdict_sentence: str
    borrowed: bool
    sample_items: int
    sample_ratings: int
    mean_mix: Floats  # the share of the category's ratings at each level
    bayes_mean: float
    bayes_weight: float  # in ratings
    drift_variance: float  # of an item's unforeseen change, as a slope of its logits across levels
    herding_lead: float | None = None  # how much stronger the order effect is forward than backward
    herding_lead_needed: float | None = None
    # The mean of each trend term over the category's items, and how far the trend has moved them on average.
    usual_age: Floats = field(default_factory=lambda: np.zeros(len(TREND_SCALES)))
    shared_trend: float = 0.0
    trend_share: float = 0.0  # of that, which the evidence puts down to herding

    @property
    def scored_age(self) -> Floats:
        """The trend's terms at which items are scored.

        A trend that all items share cannot be told from a changing audience. So scores go back toward the
        first reviewer, where Wang (2014) puts them, only by the share that the evidence gives to herding.
        """
        return (1 - self.trend_share) * self.usual_age

    @property
    def n_levels(self) -> int:
        """The number of levels on the scale."""
        return len(self.prior_mean)

    def to_json(self) -> str:
        """Strict JSON, with null for NaN."""
        values = dict(vars(self))
        for name, value in values.items():
            if isinstance(value, np.ndarray):
                values[name] = np.where(np.isnan(value), np.array(None), value).tolist()
        return json.dumps(values, allow_nan=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        """The exact inverse of `to_json`."""
        stored = json.loads(text)  # an older lake's has other fields
        values = {each.name: stored[each.name] for each in fields(cls) if each.name in stored}
        for name, value in values.items():
            if isinstance(value, list):
                values[name] = np.array(value, dtype=np.float64)
        return cls(**values)


def strength(theta: Floats) -> float:
    """The mean diagonal of θ after centring each column: how much a rating invites its like."""
    return float(np.trace(theta) / len(theta) - theta.mean())


def centred_levels(n_levels: int) -> Floats:
    """Each level's distance from the middle of the scale: the direction of better quality in the logits."""
    return np.arange(n_levels, dtype=np.float64) - (n_levels - 1) / 2


def history_divisor(c: float | None) -> tuple[float, float]:
    """The (a, b) for which a history of n ratings is divided by a·n + b."""
    return (0.0, 1.0) if c is None else (52 / (50 + c), 52 * c / (50 + c))


def trend_terms(position: Floats) -> Floats:
    """The trend's terms for ratings that have `position` earlier ones, along a new last axis."""
    return position[..., None] / (position[..., None] + np.array(TREND_SCALES))


def item_weights(lengths: NDArray[np.int64]) -> Floats:
    """Past some length an item's own drift, not sampling, limits what it says about its category."""
    return 1 / (1 + lengths / _DRIFT_LENGTH)


def relative_covariance(covariance: Floats) -> Floats:
    """The covariance of the logits less the top level's, from that of the centred logits."""
    rows = covariance[..., :-1, :] - covariance[..., -1:, :]
    return rows[..., :-1] - rows[..., -1:]


def softmax(logits: Floats, axis: int = -1) -> Floats:
    """Probabilities from logits."""
    weights = np.exp(logits - logits.max(axis=axis, keepdims=True))
    return weights / weights.sum(axis=axis, keepdims=True)
