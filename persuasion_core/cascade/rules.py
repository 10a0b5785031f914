"""Rules that turn a collective opinion α into one score (Xie 2021, Section 2.1)."""

from typing import get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from persuasion_core.cascade.settings import Rule
from persuasion_core.errors import InputError

TIE = 1e-9


def apply_rule(alpha: ArrayLike, rule: Rule = "average") -> NDArray[np.float64]:
    """A(α) in levels 1..M, for one α or a row each. A tied median or majority is the tied levels' mean."""
    shares = np.asarray(alpha, np.float64)
    levels = np.arange(1.0, shares.shape[-1] + 1)
    if not (shares.min(initial=0) >= 0 and (abs(np.einsum("...m->...", shares) - 1) < 1e-6).all()):
        raise InputError("alpha must hold shares that are not negative and sum to 1.")
    if rule == "average":
        return np.einsum("...m,m->...", shares, levels)
    if rule == "median":
        below = shares.cumsum(axis=-1)
        return 1 + ((below < 0.5 - TIE).sum(axis=-1) + (below < 0.5 + TIE).sum(axis=-1)) / 2
    if rule == "majority":
        top = shares >= shares.max(axis=-1, keepdims=True) - TIE
        return (top * levels).sum(axis=-1) / top.sum(axis=-1)
    raise InputError(f"Unknown rule {rule!r}. Choose from {', '.join(get_args(Rule))}.")
