"""Each item's maximum-likelihood α, β and γ (Xie 2021, Problem 1)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from persuasion_core.cascade.parameters import check_whole
from persuasion_core.cascade.rules import apply_rule
from persuasion_core.cascade.settings import MOST_READS, Rule
from persuasion_core.cascade.solver import solve_items
from persuasion_core.errors import InputError
from persuasion_core.histories import MAX_LEVELS, MIN_LEVELS, Histories


@dataclass(frozen=True, eq=False)
class CascadeFit:
    """One item's fit. `gamma` is the paper's γ(1 − β[0]), all that ratings can tell, so `beta[0]` is 0.

    The likelihood is conditional on the first rating, and within `optimality_gap` of its global maximum.
    """

    alpha: NDArray[np.float64]
    beta: NDArray[np.float64]
    gamma: float
    log_likelihood: float
    optimality_gap: float

    @property
    def mean_reads(self) -> float:
        """The mean number of reviews read (Xie 2021, Section 6.3)."""
        return float(self.beta @ np.arange(len(self.beta)))

    def score(self, rule: Rule = "average") -> float:
        """The intrinsic quality A(α) under the average, median or majority rule."""
        return float(apply_rule(self.alpha, rule))


class Fits(NamedTuple):
    """Many items' fits, a row each. `shape` is β[1:], and `ratio` the likelihood ratio against γ = 0."""

    alpha: NDArray[np.float64]
    shape: NDArray[np.float64]
    gamma: NDArray[np.float64]
    log_likelihood: NDArray[np.float64]
    ratio: NDArray[np.float64]
    optimality_gap: NDArray[np.float64]


def fit_cascade(ratings: ArrayLike, levels: int = 5, max_reads: int = 15) -> CascadeFit:
    """Fit one item's ratings, given as 1..levels and oldest first.

    Where γ is 0 the ratings say nothing about β, and it is uniform over 1..max_reads.
    """
    check_whole("levels", levels, MIN_LEVELS, MAX_LEVELS)
    check_whole("max_reads", max_reads, 1, MOST_READS)
    values, beta = _levels(ratings, levels), np.zeros(max_reads + 1)
    if len(values) == 1:
        beta[1:] = 1 / max_reads
        return CascadeFit(np.eye(levels)[values[0]], beta, 0.0, 0.0, 0.0)
    (row,) = solve_items(values, np.array([0]), np.array([len(values)]), int(levels), int(max_reads))
    beta[1:] = row[levels:-4]
    gamma, likelihood, _, gap = row[-4:].tolist()
    return CascadeFit(row[:levels], beta, gamma, likelihood, gap)


def _levels(ratings: ArrayLike, levels: int) -> NDArray[np.uint8]:
    """The ratings counted from 0. Building `Histories` would take a quarter as long as a typical fit."""
    try:
        values = np.asarray(ratings)
    except ValueError:
        values = np.empty(())
    if values.ndim != 1 or not len(values):
        raise InputError("Give one item's ratings as a flat list with at least one rating, oldest first.")
    if values.dtype.kind in "iu" and values.min() >= 1 and values.max() <= levels:
        return (values - 1).astype(np.uint8, copy=False)
    return Histories.of([values], levels).levels


def fit_histories(histories: Histories, items: NDArray[np.int64], max_reads: int) -> Fits:
    """Fit the given items, each of which has at least two ratings."""
    check_whole("max_reads", max_reads, 1, MOST_READS)
    levels, offsets = histories.n_levels, histories.offsets
    out = solve_items(histories.levels, offsets[items], offsets[items + 1], levels, max_reads)
    return Fits(out[:, :levels], out[:, levels:-4], *out[:, -4:].T)


def fittable(counts: NDArray[np.int64], min_ratings: int) -> NDArray[np.int64]:
    """The items that are long enough to fit and hold more than one distinct rating."""
    lengths = counts.sum(axis=1)
    long = np.flatnonzero(lengths >= min_ratings)
    return long[counts[long].max(axis=1) < lengths[long]]
