"""Between the weights w[n] = γβ[n], which ratings identify, and the paper's γ and β, which need β[0]."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def stated_gamma(gamma: Floats | float, beta0: float) -> Floats:
    """The paper's γ from the identified γ(1 − β[0])."""
    return np.minimum(np.divide(gamma, 1 - beta0), 1.0)


def stated_beta(gamma: Floats | float, shape: Floats, beta0: float) -> Floats:
    """β over 0..N. β[0] gives way where more reviewers copy than `beta0` leaves reading."""
    none = np.minimum(beta0, np.maximum(1 - np.asarray(gamma), 0.0))[..., None]
    return np.concatenate((none, (1 - none) * shape), axis=-1)


def identified(gamma: Floats | float, beta: Floats) -> tuple[Floats, Floats]:
    """γ(1 − β[0]), and β over 1..N among those who read."""
    readers = 1 - beta[..., :1]
    return gamma * readers[..., 0], beta[..., 1:] / readers


def mean_reads(beta: Floats) -> Floats:
    """Σ nβ[n] (Xie 2021, Section 6.3) for β over 0..N. For β over 1..N, add 1."""
    return np.einsum("...n,n->...", beta, np.arange(beta.shape[-1], dtype=np.float64))
