"""Each item's maximum-likelihood α, β and γ (Xie 2021, Problem 1)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from persuasion_core.cascade.parameters import check_whole
from persuasion_core.cascade.rules import apply_rule
from persuasion_core.cascade.settings import MOST_READS, Rule
from persuasion_core.cascade.solver import BLOCK, fit_items
from persuasion_core.errors import InputError
from persuasion_core.histories import MAX_LEVELS, MIN_LEVELS, Histories

NO_PERSUASION = 1e-9  # a smaller γ is rounding error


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
    if np.ndim(ratings) != 1:
        raise InputError("Give one item's ratings as a flat list, oldest first.")
    history = Histories.of([ratings], levels)
    if len(history.levels) == 1:
        alpha, shape = np.eye(levels)[history.levels[0]], np.full(max_reads, 1 / max_reads)
        return CascadeFit(alpha, np.append(0.0, shape), 0.0, 0.0, 0.0)
    fits = fit_histories(history, np.zeros(1, np.int64), max_reads)
    beta = np.concatenate(([0.0], fits.shape[0]))
    return CascadeFit(
        fits.alpha[0],
        beta,
        float(fits.gamma[0]),
        float(fits.log_likelihood[0]),
        float(fits.optimality_gap[0]),
    )


def fit_histories(histories: Histories, items: NDArray[np.int64], max_reads: int) -> Fits:
    """Fit the given items, each of which has at least two ratings."""
    n_levels = int(histories.n_levels)
    width = n_levels + max_reads
    starts = histories.offsets[items]
    out = np.empty((len(items), width + 3))
    fit_items(
        histories.levels,
        starts,
        histories.offsets[items + 1] - starts,
        n_levels,
        np.empty((width, BLOCK)),
        np.empty((2, BLOCK)),
        np.empty((width, width + 1)),
        np.empty((4, width)),
        np.empty(width),
        np.empty(width),
        np.empty(width),
        np.empty(width, np.int64),
        out,
    )
    own, copied = out[:, :n_levels], out[:, n_levels:width]
    gamma = copied.sum(axis=1)
    unswayed = gamma < NO_PERSUASION
    copied[unswayed], gamma[unswayed] = 1.0, 0.0
    return Fits(
        alpha=own / own.sum(axis=1, keepdims=True),
        shape=copied / copied.sum(axis=1, keepdims=True),
        gamma=gamma,
        log_likelihood=out[:, width],
        ratio=np.where(unswayed, 0.0, np.maximum(2 * (out[:, width] - out[:, width + 1]), 0.0)),
        optimality_gap=out[:, width + 2],
    )


def fittable(counts: NDArray[np.int64], min_ratings: int) -> NDArray[np.int64]:
    """The items that are long enough to fit and hold more than one distinct rating."""
    lengths = counts.sum(axis=1)
    long = np.flatnonzero(lengths >= min_ratings)
    return long[counts[long].max(axis=1) < lengths[long]]
