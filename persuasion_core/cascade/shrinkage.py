"""Empirical-Bayes priors for a category's γ and α, and each item's posterior mean under them."""

import numpy as np
from numpy.typing import NDArray

from persuasion_core.cascade.sampling import LOGISTIC_VARIANCE, Sampling

Floats = NDArray[np.float64]

# The prior for γ is a mix of exactly 0 and twenty narrow bumps, so it takes any shape.
KNOTS = np.append(0.0, np.linspace(0.025, 0.975, 20))
WIDTHS = np.where(KNOTS > 0, 0.025, 0.0)
BROAD_PRIOR = np.exp(-3 * KNOTS) / np.exp(-3 * KNOTS).sum()
PARENT_ITEMS = 5  # the wider prior counts for this many items
LARGEST_GAMMA = 0.999


def fit_gamma_prior(gamma: Floats, sampling: Sampling, parent: Floats) -> Floats:
    """The mix of `KNOTS` that explains the items' fits, by EM. Stopping early keeps it smooth."""
    likelihood, _ = _evidence(gamma, sampling)
    # The broad part lets an item unlike all others keep its own γ, given enough ratings.
    extra = PARENT_ITEMS * (0.9 * parent + 0.1 * BROAD_PRIOR)
    prior = BROAD_PRIOR
    for _ in range(100):
        prior = (prior * ((1 / (likelihood @ prior)) @ likelihood) + extra) / (len(gamma) + PARENT_ITEMS)
    return prior


def shrink_gamma(gamma: Floats, sampling: Sampling, priors: Floats) -> Floats:
    """Each item's posterior mean γ, given its fit and a row of `priors`."""
    likelihood, means = _evidence(gamma, sampling)
    posterior = likelihood * priors
    return np.clip((posterior * means).sum(axis=1) / posterior.sum(axis=1), 0, LARGEST_GAMMA)


def _evidence(gamma: Floats, sampling: Sampling) -> tuple[Floats, Floats]:
    """For each item and knot: how likely the fit is, and the mean γ if the item belongs to that bump."""
    centre, scale = sampling.law(KNOTS)
    variance = scale**2 + WIDTHS**2 / LOGISTIC_VARIANCE
    miss, scale = gamma[:, None] - centre, np.sqrt(variance)
    odds = np.exp(np.clip(-miss / scale, -300, 300))
    likelihood = np.where(gamma[:, None] > 0, odds / ((1 + odds) * scale), 1.0) / (1 + odds)
    return likelihood, KNOTS + miss * WIDTHS**2 / (LOGISTIC_VARIANCE * variance)


def fit_alpha_prior(counts: NDArray[np.int64], worth: Floats, parent: Floats) -> Floats:
    """Dirichlet counts by the method of moments. `worth` is each item's effective number of ratings."""
    shares = counts / counts.sum(axis=1, keepdims=True)
    weight = worth / (worth + parent.sum())
    mean = weight @ shares + PARENT_ITEMS * parent / parent.sum()
    mean /= mean.sum()
    # An item's score varies about the mean by `between` + (1 − `between`) / worth of one rating's variance.
    # Matching every level's spread instead would pull scores too far, since items differ mostly in score.
    levels = np.arange(len(mean)) - mean @ np.arange(len(mean))
    excess = (shares @ levels) ** 2 / (mean @ levels**2) - 1 / worth
    trust = weight**2
    between = (trust @ excess + PARENT_ITEMS / (1 + parent.sum())) / (trust @ (1 - 1 / worth) + PARENT_ITEMS)
    return mean * (1 / np.clip(between, 0.005, 0.9) - 1)


def shrink_alpha(counts: NDArray[np.int64], worth: Floats, priors: Floats) -> Floats:
    """Each item's posterior mean α, counting its ratings as `worth` independent ones."""
    posterior = counts * (worth / np.einsum("im->i", counts))[:, None] + priors
    return posterior / np.einsum("im->i", posterior)[:, None]
