"""The second moments of a cascade under Equation 2 of Xie 2021, exact for any N.

A rating copies the one k places back with chance φ[k] = Σ_{n ≥ k} γβ[n] / n, so it has the autocorrelations
of an autoregression with those coefficients. Functions take one cascade or a row each.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Z_95 = 1.959963984540054


def copy_chances(weights: Floats) -> Floats:
    """φ[1..N] from w[n] = γβ[n] over 1..N."""
    return (weights / np.arange(1, weights.shape[-1] + 1))[..., ::-1].cumsum(axis=-1)[..., ::-1]


def inflation(chances: Floats) -> Floats:
    """The factor (1 − Σφρ) / (1 − Σφ)² by which copying raises the variance of a long mean."""
    # Levinson's recursion, run backwards, gives 1 − Σφρ without solving for ρ.
    order, fresh = np.ascontiguousarray(chances.T), np.ones(chances.shape[:-1])
    while len(order):
        partial, rest = order[-1], order[:-1]
        fresh = fresh * (1 - partial**2)
        order = (rest + partial * rest[::-1]) / (1 - partial**2)
    return fresh / (1 - chances.sum(axis=-1)) ** 2


def autocorrelations(chances: Floats, lags: int) -> Floats:
    """One cascade's ρ[0..lags], from the Yule-Walker equations."""
    reads = len(chances)
    k = np.arange(1, reads + 1)
    equations = np.eye(reads + 1)
    np.subtract.at(equations, (k[:, None], abs(k[:, None] - k)), chances)
    rho = np.zeros(max(lags, reads) + 1)
    rho[: reads + 1] = np.linalg.solve(equations, np.eye(reads + 1)[0])
    backwards = chances[::-1].copy()
    for lag in range(reads + 1, lags + 1):
        rho[lag] = backwards @ rho[lag - reads : lag]
    return rho[: lags + 1]


def worth(lengths: NDArray[np.int64] | int, factor: Floats) -> Floats:
    """How many independent ratings so many are worth, at an `inflation` factor. The first copies nothing."""
    return 1 + (lengths - 1) / factor


def needed(alpha: Floats, factor: Floats, tolerance: float) -> NDArray[np.int64]:
    """How many ratings bring the mean within `tolerance` levels of α's, 19 times in 20."""
    levels = np.arange(alpha.shape[-1], dtype=np.float64)
    variance = np.einsum("...m,m->...", alpha, levels**2) - np.einsum("...m,m->...", alpha, levels) ** 2
    return np.maximum(np.ceil(variance * factor * (Z_95 / tolerance) ** 2), 1).astype(np.int64)
