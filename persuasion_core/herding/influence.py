"""Estimate θ from the order of the ratings within each item.

Wang (2014) fits a free μ per item, which biases θ: an early high rating raises the item's fitted μ, so later
ratings look low. Here Equation 2 is linearised around each item's own mix, which removes μ, and that bias is
subtracted in closed form. The equations then have mean zero whenever the order is random, whatever the items
are like, and they take one pass.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from persuasion_core.herding.cuts import Cuts
from persuasion_core.herding.model import Floats, centred_levels
from persuasion_core.herding.moments import N_EXTRA, mean_moments
from persuasion_core.histories import Histories

_PATTERN_SD, _ENTRY_SD, _NUISANCE_SD = 3.0, 0.25, 1.0
_MAX_FREE_LEVELS = 5


class Estimate(NamedTuple):
    """A number, each item's part in its error, and its variance if the model were exact."""

    value: float
    item_errors: Floats
    model_variance: float

    @property
    def se(self) -> float:
        """Clustered by item. That collapses when there are few items, so the model's own is a floor."""
        return float(np.sqrt(max(float(self.item_errors @ self.item_errors), self.model_variance)))


def weighted_sum(weights: Sequence[float], estimates: Sequence[Estimate]) -> Estimate:
    """Combine estimates from the same items. Their item errors carry the correlation between them."""
    values, errors, variances = (np.array(column) for column in zip(*estimates, strict=True))
    return Estimate(float(weights @ values), weights @ errors, float(np.max(np.square(weights) * variances)))


class Influence(NamedTuple):
    """One fit of the whole θ."""

    theta: Floats
    theta_se: Floats
    strength_se: float


class OrderEquations:
    """Linear equations for [θ | nuisances], kept item by item. Every item needs three ratings or more.

    An item's equations are the mean over its `cuts`, and `weights` says how much each item counts.
    """

    def __init__(
        self,
        sample: Histories,
        mean_mix: Floats,
        c: float,
        backward: bool = False,
        cuts: Cuts | None = None,
        weights: Floats | None = None,
    ) -> None:
        self.n_levels = n_levels = sample.n_levels
        cuts, width = Cuts.whole(sample) if cuts is None else cuts, n_levels + N_EXTRA
        self.score, self.gram, self.variance, echoing = mean_moments(sample, mean_mix, c, backward, cuts)
        self.feedback = echoing[:, None, None] * self.variance
        weights = np.ones(len(sample)) if weights is None else weights
        # At this scale the equations' variance is their Jacobian, as it is without weights.
        self.weights = weights = weights * weights.sum() / (weights @ weights or 1.0)
        self.score *= weights[:, None, None]
        self.variance *= weights[:, None, None]

        jacobian = np.tensordot(self.variance, self.gram, (0, 0)).transpose(0, 2, 1, 3).copy()
        echo = np.tensordot(self.variance, self.feedback, (0, 0)).transpose(0, 2, 3, 1)
        jacobian[:, :n_levels, :, :n_levels] -= echo
        self.jacobian = jacobian.reshape(n_levels * width, -1)
        self.total = self.score.sum(axis=0).ravel()

    def influence(self) -> Influence:
        """The whole θ. It fades to zero as it becomes no larger than its noise."""
        n_levels, (shapes, trend, drifting, _) = self.n_levels, _bases(self.n_levels)
        covariance = self._covariance(shapes, trend, drifting)
        fit, residuals = self._solve(covariance)
        cells = np.arange(len(fit)).reshape(n_levels, -1)[:, :n_levels]
        variances = np.maximum(((residuals @ covariance) ** 2).sum(axis=0), np.diag(covariance))
        added = covariance - self._covariance(trend, drifting)
        signal, noise = self.total @ added @ self.total, np.sum(added * self.jacobian)
        tilt, rest, _ = _readings(n_levels)
        return Influence(
            theta=fit[cells] * (1 - (noise / signal) ** 2 if signal > abs(noise) else 0.0),
            theta_se=np.sqrt(variances[cells]),
            strength_se=self._read(tilt + rest, fit, residuals, covariance).se,
        )

    def parts(self) -> tuple[Estimate, Estimate]:
        """The strength in two parts: high ratings inviting high ones, and each level inviting itself."""
        shapes, trend, drifting, _ = _bases(self.n_levels)
        covariance = self._covariance(shapes[:2], trend, drifting)
        fit, residuals = self._solve(covariance)
        tilt, rest = (self._read(each, fit, residuals, covariance) for each in _readings(self.n_levels)[:2])
        return tilt, rest

    def patterns(self) -> tuple[Floats, float, float]:
        """θ along its three patterns if no item drifts, which is the steadiest fit; and its two `parts`."""
        shapes, trend, _, _ = _bases(self.n_levels)
        fit = self._covariance(shapes[:3], trend) @ self.total
        tilt, rest, _ = _readings(self.n_levels)
        return fit.reshape(self.n_levels, -1)[:, : self.n_levels], float(tilt @ fit), float(rest @ fit)

    def spreading(self) -> Estimate:
        """The first of the `parts` again, judged only by how items spread apart as their histories grow."""
        shapes, trend, _, spreading = _bases(self.n_levels)
        covariance = self._covariance(shapes[:2], trend, spreading)
        return self._read(_readings(self.n_levels)[2], *self._solve(covariance), covariance)

    def gain(self) -> float:
        """The log-likelihood that θ and the trend add, to second order."""
        shapes, trend, _, _ = _bases(self.n_levels)
        return float(self.total @ self._covariance(shapes, trend) @ self.total / 2)

    def _covariance(self, *bases: Floats) -> Floats:
        """The posterior covariance when the parameters are a standard normal mix of the given rows."""
        root = np.concatenate(bases)
        values, vectors = np.linalg.eigh(root @ self.jacobian @ root.T)
        # A handful of items can leave the matrix indefinite, which must read as no information.
        half = root.T @ vectors / np.sqrt(1 + np.maximum(values, 0))
        return half @ half.T

    def _solve(self, covariance: Floats) -> tuple[Floats, Floats]:
        """The fit, and what is left of each item's equations."""
        fit = covariance @ self.total
        return fit, self.score.reshape(-1, len(fit)) - self._expected(fit)

    def _expected(self, parameters: Floats) -> Floats:
        """Each item's Jacobian times the parameters."""
        matrix = parameters.reshape(self.n_levels, -1)
        product = matrix @ self.gram
        product[:, :, : self.n_levels] -= matrix[:, : self.n_levels].T @ self.feedback
        return (self.variance @ product).reshape(-1, len(parameters))

    def _read(self, reading: Floats, fit: Floats, residuals: Floats, covariance: Floats) -> Estimate:
        response = covariance @ reading
        variance = float(reading @ response)
        # A long item pulls the fit toward itself, so its residual understates its part in the error.
        leverage = np.clip(self._expected(response) @ response / max(variance, 1e-12), 0, 0.5)
        return Estimate(float(reading @ fit), residuals @ response / (1 - leverage), variance)


def _unit_tilt(n_levels: int) -> Floats:
    return centred_levels(n_levels) / np.linalg.norm(centred_levels(n_levels))


@cache
def _bases(n_levels: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Rows that span θ, the trend, items drifting apart and items spreading, each scaled by its prior.

    θ is a nearly free mix of three patterns: the same side of the scale, the same level and neighbouring
    levels. Up to five levels each entry may also stray; above that the noise would outweigh the gain.
    """
    identity, tilt, columns = np.eye(n_levels), _unit_tilt(n_levels), np.eye(n_levels + N_EXTRA)
    centring = identity - 1 / n_levels
    neighbours = (np.eye(n_levels, k=1) + np.eye(n_levels, k=-1)) / 2
    shapes = [_PATTERN_SD * shape for shape in (np.outer(tilt, tilt) * n_levels / 2, identity, neighbours)]
    if n_levels <= _MAX_FREE_LEVELS:
        shapes += [_ENTRY_SD * np.outer(row, column) for row in identity for column in identity]
    theta = np.array([(centring @ shape @ centring @ columns[:n_levels]).ravel() for shape in shapes])
    trend = np.kron(centring, columns[n_levels:-3]) * _NUISANCE_SD
    apart = np.kron(tilt, columns[-3:]) * _PATTERN_SD * n_levels
    return theta, trend, apart[:2], apart[2:]


@cache
def _readings(n_levels: int) -> tuple[Floats, Floats, Floats]:
    """What to multiply a fit by for the two parts of its strength, and for its spreading."""
    tilt, columns = _unit_tilt(n_levels), np.eye(n_levels + N_EXTRA)
    along = np.kron(tilt, tilt @ columns[:n_levels]) / n_levels
    return along, columns[:n_levels].ravel() / n_levels - along, along + np.kron(tilt, columns[-1]) / n_levels
