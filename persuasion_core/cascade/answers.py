"""Exact answers about one cascade under Equation 2 of Xie 2021, for any N, where the paper has bounds."""

import math

import numpy as np
from numpy.typing import NDArray

from persuasion_core.cascade.exact import copy_chances, inflation, needed, worth
from persuasion_core.cascade.parameters import Attack, Cascade, check_between, check_whole, fixed_ratings
from persuasion_core.errors import InputError
from persuasion_core.jit import kernel

Floats = NDArray[np.float64]
LONGEST_PATH = 1 << 22


def variance_inflation(cascade: Cascade) -> float:
    """The variance of a long mean, as a multiple of that of as many independent ratings."""
    return float(inflation(copy_chances(_fading_weights(cascade))))


def effective_ratings(cascade: Cascade, length: int) -> float:
    """How many independent ratings `length` of these are worth."""
    check_whole("The number of ratings", length, 1)
    return float(worth(length, np.asarray(variance_inflation(cascade))))


def ratings_needed(cascade: Cascade, tolerance: float = 0.1) -> int:
    """How many ratings bring the mean within `tolerance` levels of the true score, 19 times in 20."""
    check_between("tolerance", tolerance, 1e-4)
    return int(needed(cascade.alpha, np.asarray(variance_inflation(cascade)), tolerance))


def expected_opinions(
    cascade: Cascade, length: int, first: int | None = None, attack: Attack | None = None
) -> Floats:
    """The chance of each level (columns) at each position (rows), given a first rating or an attack."""
    fixed = fixed_ratings(length, cascade.levels, first, attack)
    return cascade.alpha + np.column_stack(
        [_excess(cascade, fixed, level) for level in np.eye(cascade.levels)]
    )


def ratings_to_wash_out(cascade: Cascade, attack: Attack, tolerance: float = 0.1) -> int:
    """Honest ratings after an attack until the expected mean stays within `tolerance` of the true score."""
    check_between("tolerance", tolerance, 0)
    echo = cascade.max_reads / (1 - _fading_weights(cascade).sum())  # bounds all that a deviation can yet add
    last = max(attack.positions, default=0)
    length = last + 64 * cascade.max_reads
    while length <= LONGEST_PATH:
        fixed = fixed_ratings(length, cascade.levels, None, attack)
        excess = _excess(cascade, fixed, np.arange(cascade.levels, dtype=np.float64))
        if abs(excess[-cascade.max_reads :]).max() * echo < 1e-6 * tolerance:
            totals = abs(excess.cumsum())
            outside = np.flatnonzero(totals > tolerance * np.arange(1, length + 1))
            settled = outside[-1] + 2 if len(outside) else 0
            return max(int(settled) - last, math.ceil(totals[-1] / tolerance - 1e-9) - last, 0)
        length *= 4
    raise InputError(
        f"The attack still echoes after {LONGEST_PATH:,} ratings. Lower gamma or move it earlier."
    )


def _weights(cascade: Cascade) -> Floats:
    if cascade.opinion is not None:
        raise InputError(
            "Exact answers need Equation 2. For another opinion, use `MarkovChain` or `simulate`."
        )
    return cascade.gamma * cascade.beta[1:]


def _fading_weights(cascade: Cascade) -> Floats:
    weights = _weights(cascade)
    if weights.sum() > 1 - 1e-9:
        raise InputError(
            "At gamma = 1 every rating is a copy, so the mean never settles. Choose a lower gamma."
        )
    return weights


def _excess(cascade: Cascade, fixed: NDArray[np.uint8], values: Floats) -> Floats:
    """At each position, the expected value of the rating's level above its long-run mean."""
    excess = np.append(0.0, values - cascade.alpha @ values)[fixed]
    _follow(excess, fixed, _weights(cascade))
    return excess


@kernel
def _follow(excess: Floats, fixed: NDArray[np.uint8], weights: Floats) -> None:
    for i in range(1, len(excess)):
        if not fixed[i]:
            total = 0.0
            for n in range(1, len(weights) + 1):
                total += excess[i - n] if n <= i else 0.0
                excess[i] += weights[n - 1] * total / (n if n <= i else i)
