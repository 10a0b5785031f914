"""With θ held fixed, fit the trend that a category's items share and the prior of their μ."""

from dataclasses import replace
from math import isqrt

import numpy as np
from numpy.typing import NDArray

from persuasion_core.herding.model import (
    TREND_SCALES,
    Floats,
    HerdingModel,
    centred_levels,
    item_weights,
    relative_covariance,
    softmax,
    trend_terms,
)
from persuasion_core.herding.posterior import Posterior, posterior
from persuasion_core.herding.weighted import Weighted

# A fixed number, because a stopping rule would make scores jump when it changed.
_PASSES = 5
_PARENT_ITEMS = 8.0  # the parent's covariance counts as this many well-known items
_TREND_TILT_SD, _TREND_LEVEL_SD = 0.2, 0.1
# Some trends are nil and some large, so the data weigh these multiples of the trend's prior variance.
_PRIOR_SIZES = np.array([[0.02], [0.1], [0.5], [2.5]])
_LEAST_VARIATION = 0.15
_PUSH_MARGIN = 2.0  # for error in θ: herding may explain a trend this many times its estimated push
_N_TERMS = len(TREND_SCALES)
# A trend tends to keep its direction. So its two ends, which few ratings pin down, lean on its middle.
_TERM_CORRELATION = 0.8 ** np.abs(np.subtract.outer(range(_N_TERMS), range(_N_TERMS)))


def fit_quality(sample: Weighted, model: HerdingModel, parent: HerdingModel) -> HerdingModel:
    """Fisher scoring on the Laplace approximation, from `model`, with both parts shrunk toward `parent`."""
    lengths = sample.histories.lengths
    # A trend is common only if several items share it.
    weights = sample.presence.sum() / (sample.presence.sum() + 20) * sample.presence * item_weights(lengths)
    gram, model = _trend_gram(lengths), replace(model, usual_age=np.zeros(_N_TERMS))
    for _ in range(_PASSES):
        fit = posterior(sample.histories, [model], details=True)
        stepped = _step_trend(fit, weights, gram, model, parent)
        model = _step_prior(fit, sample.presence, stepped.trend - model.trend, stepped, parent)
    shares = sample.presence / sample.presence.sum()
    shared = float(shares @ (fit.unherded - fit.intrinsic))
    explained = max(_PUSH_MARGIN * _push(model, lengths, shares) / shared, 0.0) if shared else 0.0
    return replace(
        model, usual_age=shares @ fit.age, shared_trend=shared, trend_share=min(model.trend_share, explained)
    )


def _push(model: HerdingModel, lengths: NDArray[np.int64], shares: Floats) -> float:
    """About how far herding on a typical history moves the average item, in levels.

    Where most ratings are high it pushes up, and so cannot be the cause of a decline.
    """
    mix, tilt, c = model.mean_mix, centred_levels(model.n_levels), model.c or 1.0
    shown = (1 - c / lengths * np.log1p(lengths / c)) * (50 + c) / 52  # the size of x, over an item's life
    return float((mix * (tilt - mix @ tilt)) @ model.theta_supported @ mix * (shares @ shown))


def _trend_gram(lengths: NDArray[np.int64]) -> Floats:
    """The centred sums of products of the trend's terms, over histories of these lengths."""
    position = np.arange(lengths.max(), dtype=np.float64)
    terms = trend_terms(position)
    sums = np.cumsum(terms, axis=0)
    gram = np.cumsum(terms[:, :, None] * terms[:, None, :], axis=0)
    gram -= sums[:, :, None] * sums[:, None, :] / (position[:, None, None] + 1)
    return gram[lengths - 1]


def _step_trend(
    fit: Posterior, weights: Floats, gram: Floats, model: HerdingModel, parent: HerdingModel
) -> HerdingModel:
    """Only changes within an item count: long-lived items are no random sample of a category's."""
    n_levels = model.n_levels
    mix = softmax(fit.mu + fit.age @ model.trend.T)
    spread = mix[:, :, None] * (np.eye(n_levels) - mix[:, None, :])
    # An item that has risen sits near the top of the scale, where ratings vary less and so say less. Left
    # like that, items that fell would outvote those that rose, and their own drift would read as a decline.
    variation = centred_levels(n_levels) @ spread @ centred_levels(n_levels) + 1e-9
    weights = weights * (1 + _LEAST_VARIATION) / (variation / variation.mean() + _LEAST_VARIATION)
    information = np.tensordot(spread * weights[:, None, None], gram, (0, 0))
    information = information.transpose(0, 2, 1, 3).reshape(model.trend.size, -1)
    tilt = centred_levels(n_levels) * 2 / (n_levels - 1)
    prior = _TREND_TILT_SD**2 * np.outer(tilt, tilt) + _TREND_LEVEL_SD**2 * np.eye(n_levels)
    centring = np.eye(n_levels) - 1 / n_levels
    root = np.kron(centring @ np.linalg.cholesky(prior), np.linalg.cholesky(_TERM_CORRELATION))
    # Along these axes the prior and the information are both diagonal.
    precision, axes = np.linalg.eigh(root.T @ information @ root)
    axes, precision = root @ axes, np.maximum(precision, 0)
    scores = weights[:, None] * fit.trend_gradient @ axes
    evidence = scores.sum(axis=0) + (model.trend - parent.trend).ravel() @ information @ axes
    variances = _PRIOR_SIZES / (1 + _PRIOR_SIZES * precision)
    chances = softmax((variances * evidence**2 + np.log(variances / _PRIOR_SIZES)).sum(axis=1) / 2)
    variance = chances @ variances
    step = (parent.trend - model.trend).ravel() + axes @ (variance * evidence)
    step /= max(1.0, np.abs(step).max())

    # The clustered noise of the data, and the part of the prior's doubt that they leave.
    noise = variance[:, None] * (scores.T @ scores) * variance
    covariance = axes @ (noise + np.diag(variance * (1 - variance * precision))) @ axes.T
    slope = np.kron(centred_levels(n_levels) / np.sum(centred_levels(n_levels) ** 2), np.eye(_N_TERMS))
    return replace(
        model,
        trend=model.trend + step.reshape(model.trend.shape),
        trend_se=np.sqrt(np.diag(covariance)).reshape(model.trend.shape),
        trend_covariance=slope @ covariance @ slope.T,
    )


def _step_prior(
    fit: Posterior,
    weights: Floats,
    trend_step: Floats,
    model: HerdingModel,
    parent: HerdingModel,
) -> HerdingModel:
    """Each item is a noisy sight of its μ. `sight` is that sight's precision, the prior's spread included."""
    size = model.n_levels - 1
    centring = (np.eye(size + 1) - 1 / (size + 1))[:, :-1]
    mean, parent_mean = (m.prior_mean[:-1] - m.prior_mean[-1] for m in (model, parent))
    covariance, parent_covariance = (relative_covariance(m.prior_covariance) for m in (model, parent))
    precision = np.linalg.inv(covariance)
    both_sides = np.kron(precision, precision)
    sight = precision.ravel() - fit.covariance @ both_sides
    pull = (fit.mu[:, :-1] - mean) @ precision
    weighted_sight = weights[:, None] * sight
    total_sight = weighted_sight.sum(axis=0).reshape(size, size)

    # What the trend has just taken over, μ gives up.
    moved = np.einsum(
        "jkt,kt->j", (weighted_sight.T @ fit.age).reshape(size, size, -1), trend_step[:-1] - trend_step[-1]
    )
    parent_precision = np.linalg.inv(parent_covariance)
    mean_covariance = np.linalg.inv(total_sight + parent_precision)
    mean_step = mean_covariance @ (weights @ pull - moved + parent_precision @ (parent_mean - mean))

    # Aiming at the parent's spread plus the mean's own error keeps a tiny category's intervals wide.
    target = parent_covariance + mean_covariance
    gradient = ((weights * pull.T) @ pull - total_sight).ravel()
    gradient += _PARENT_ITEMS * both_sides @ (target - covariance).ravel()
    information = _products(weighted_sight, sight)
    step = np.linalg.solve(information + _PARENT_ITEMS * both_sides, gradient).reshape(size, size)
    # No variance may move more than fourfold in a pass, which keeps the matrix positive definite.
    root = np.linalg.cholesky(covariance)
    growth, axes = np.linalg.eigh(root.T @ precision @ step @ precision @ root)
    root = centring @ root @ axes * np.sqrt(np.clip(1 + growth, 0.25, 4))
    return replace(
        model,
        prior_mean=centring @ (mean + mean_step / max(1.0, np.abs(mean_step).max() / 2)),
        prior_mean_se=np.sqrt(np.diag(centring @ mean_covariance @ centring.T)),
        prior_covariance=root @ root.T,
    )


def _products(left: Floats, right: Floats) -> Floats:
    """The sum over rows of the Kronecker products of two flattened square matrices."""
    size = isqrt(left.shape[1])
    return (left.T @ right).reshape((size,) * 4).transpose(0, 2, 1, 3).reshape(size * size, -1)
