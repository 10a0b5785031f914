"""Wang's (2014) Equation 2 as printed: raw counts, no trend, and a free μ for each item.

The paper does not say how it keeps μ finite for a level that an item never got; here a light ridge does.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from persuasion_core.herding.model import Floats
from persuasion_core.histories import Histories
from persuasion_core.jit import kernel

_MAX_STEPS, _TOLERANCE = 100, 1e-7


class PaperFit(NamedTuple):
    """The minimiser of `objective`: minus the log-likelihood, plus ridge / 2 times the sum of squares."""

    theta: Floats
    mu: Floats
    objective: float


def fit_paper(sample: Histories, ridge: float, backward: bool = False) -> PaperFit:
    """Newton's method on θ and every μ together, with each μ eliminated by a Schur complement."""
    n_items, n_levels, size = len(sample), sample.n_levels, sample.n_levels - 1
    levels, offsets = sample.levels, sample.offsets
    if backward:
        levels, offsets = levels[::-1].copy(), offsets[-1] - offsets[::-1]
    counts = Histories(levels, offsets, n_levels).counts()
    # The work is in logits less the top level's. The ridge is least when the logits are centred.
    centring = (np.eye(n_levels) - 1 / n_levels)[:, :-1]
    penalty = ridge * centring.T @ centring
    mu, theta = np.log((counts[:, :-1] + 0.1) / (counts[:, -1:] + 0.1)), np.zeros((size, n_levels))
    mu_step, theta_step, objective = np.zeros_like(mu), np.zeros_like(theta), np.inf
    for _ in range(_MAX_STEPS):
        gradient = np.zeros((n_items, size, n_levels + 1))
        cross, curvature = (
            np.zeros((n_items, size, size, n_levels + 1)),
            np.zeros((size, n_levels, size, n_levels)),
        )
        trial_mu, trial_theta = mu + mu_step, theta + theta_step
        trial = _derivatives(levels, offsets, trial_mu, trial_theta, gradient, cross, curvature)
        trial += (np.sum(trial_mu @ penalty * trial_mu) + np.sum(penalty @ trial_theta * trial_theta)) / 2
        if not trial <= objective:
            mu_step, theta_step = mu_step / 4, theta_step / 4
            continue
        mu, theta, objective = trial_mu, trial_theta, trial
        mu_gradient = gradient[:, :, -1] - mu @ penalty
        theta_gradient = (gradient[:, :, :-1].sum(axis=0) - penalty @ theta).ravel()
        link = cross[..., :-1].reshape(n_items, size, -1)
        inverse = np.linalg.inv(cross[..., -1] + penalty)
        response, alone = inverse @ link, np.einsum("ikl,il->ik", inverse, mu_gradient)
        schur = curvature.reshape(theta.size, -1) + np.kron(penalty, np.eye(n_levels))
        schur -= np.tensordot(link, response, ((0, 1), (0, 1)))
        step = np.linalg.solve(schur, theta_gradient - np.tensordot(alone, link, 2))
        mu_step, theta_step = alone - response @ step, step.reshape(theta.shape)
        if np.sum(mu_step * mu_gradient) + step @ theta_gradient < _TOLERANCE * (1 + objective) / 100:
            break
    return PaperFit(centring @ theta, (mu @ centring.T)[:: -1 if backward else 1], float(objective))


@kernel
def _derivatives(
    levels: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    mu: Floats,
    theta: Floats,
    gradient: Floats,
    cross: Floats,
    curvature: Floats,
) -> float:
    """Minus the log-likelihood, and its derivatives.

    With z = [counts, 1] and W a rating's covariance, each item's residual ⊗ z is summed into `gradient` and
    its W ⊗ z into `cross`. Every item's W ⊗ counts ⊗ counts goes into `curvature`.
    """
    size, n_levels = theta.shape
    chunk, loss = 512, 0.0
    z, p, w = np.ones((n_levels + 1, chunk)), np.ones((size, chunk)), np.ones(chunk)
    factor, odds, counts = np.exp(theta), np.ones(size), np.ones(n_levels)
    for item in range(len(mu)):
        for j in range(n_levels):
            counts[j] = 0.0
        for first in range(offsets[item], offsets[item + 1], chunk):
            rows = min(chunk, offsets[item + 1] - first)
            # Each rating multiplies the odds by a fixed factor, so a chunk needs exp only at its start.
            for k in range(size):
                logit = mu[item, k]
                for j in range(n_levels):
                    logit += theta[k, j] * counts[j]
                odds[k] = np.exp(logit)
            likelihood = 1.0
            for n in range(rows):
                level, total = levels[first + n], 1.0
                for k in range(size):
                    total += odds[k]
                likelihood *= (odds[level] if level < size else 1.0) / total
                if likelihood < 1e-150:
                    loss, likelihood = loss - np.log(likelihood), 1.0
                for k in range(size):
                    p[k, n] = odds[k] / total
                    odds[k] *= factor[k, level]
                for j in range(n_levels):
                    z[j, n] = counts[j]
                counts[level] += 1
            loss -= np.log(likelihood)
            for k in range(size):
                for j in range(n_levels + 1):
                    total = 0.0
                    for n in range(rows):
                        total += ((levels[first + n] == k) - p[k, n]) * z[j, n]
                    gradient[item, k, j] += total
                for m in range(k + 1):
                    for j in range(n_levels + 1):
                        total = 0.0
                        for n in range(rows):
                            w[n] = p[k, n] * ((k == m) - p[m, n]) * z[j, n]
                            total += w[n]
                        cross[item, k, m, j] = cross[item, m, k, j] = cross[item, k, m, j] + total
                        for i in range(j + 1 if j < n_levels else 0):
                            total = curvature[k, j, m, i]
                            for n in range(rows):
                                total += w[n] * z[i, n]
                            curvature[k, j, m, i] = curvature[k, i, m, j] = total
                            curvature[m, j, k, i] = curvature[m, i, k, j] = total
    return loss
