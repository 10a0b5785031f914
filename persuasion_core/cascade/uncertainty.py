"""The test of γ = 0 and the 95% interval for each fitted item. The paper gives neither."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from persuasion_core.cascade.exact import Z_95, copy_chances
from persuasion_core.cascade.fit import Fits
from persuasion_core.cascade.sampling import Sampling

Floats = NDArray[np.float64]
LOGISTIC_TAIL = math.log(0.975 / 0.025)


def p_values(ratio: Floats, max_reads: int) -> Floats:
    """The chance of so large a likelihood ratio when γ = 0.

    γ = 0 is a corner, so the law is a mix of χ² laws whose weights for 0..N degrees of freedom are the
    coefficients of Π (x + 2k − 1) / 2k.
    """
    half = ratio / 2
    root = np.sqrt(half)
    # A χ² tail is the tail at two degrees fewer plus one term, so even and odd degrees each keep a sum.
    tails = [np.zeros_like(half), np.fromiter(map(math.erfc, root.tolist()), np.float64, len(root))]
    terms = [np.exp(-half), np.exp(-half) * root / math.gamma(1.5)]
    total = np.zeros_like(half)
    for degrees, weight in enumerate(_mix(max_reads)[1:], start=1):
        total += weight * tails[degrees % 2]
        other = (degrees + 1) % 2
        tails[other] = tails[other] + terms[other]
        terms[other] = terms[other] * half / ((degrees + 1) / 2)
    return np.where(ratio > 0, total, 1.0)


@cache
def critical_ratio(max_reads: int, level: float) -> float:
    """The likelihood ratio whose p-value is `level`."""
    ratios = np.linspace(20, 2, 1801)
    return float(np.interp(level, p_values(ratios, max_reads), ratios))


def lower_bounds(fits: Fits) -> Floats:
    """The least γ that the likelihood ratio allows, taking the log-likelihood as quadratic in each lag.

    The cheapest way to lower γ takes the same amount off every lag that has it to give. The bound is above 0
    where the p-value is under 0.05, except that a small N still needs the usual ratio of 3.84.
    """
    max_reads = fits.shape.shape[1]
    critical = max(critical_ratio(max_reads, 0.05), Z_95**2)
    chances = copy_chances(fits.gamma[:, None] * fits.shape)  # they fall as the lag grows
    squares = chances[:, ::-1] ** 2
    spent = squares.cumsum(axis=1)
    budget = spent[:, -1:] * critical / np.maximum(fits.ratio, critical)[:, None]
    cut = np.sqrt(((budget - spent + squares) / np.arange(max_reads, 0, -1)).max(axis=1, keepdims=True))
    return np.where(fits.ratio > critical, np.maximum(chances - cut, 0).sum(axis=1), 0.0)


def upper_bounds(gamma: Floats, sampling: Sampling) -> Floats:
    """The γ at which only one fit in 40 would come out as low as this one."""
    fitted = gamma[:, None]
    low, high = fitted, np.ones_like(fitted)
    for _ in range(12):
        middle = (low + high) / 2
        centre, scale = sampling.law(middle)
        allowed = centre - LOGISTIC_TAIL * scale < fitted
        low, high = np.where(allowed, middle, low), np.where(allowed, high, middle)
    return high[:, 0]


@cache
def _mix(max_reads: int) -> Floats:
    weights = np.ones(1)
    for k in range(1, max_reads + 1):
        weights = np.convolve(weights, [1 - 1 / (2 * k), 1 / (2 * k)])
    return weights
