"""Fit each item's μ given its category's model, and sum up what the fit implies."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from persuasion_core.herding import item_kernel as layout
from persuasion_core.herding.model import (
    Floats,
    HerdingModel,
    history_divisor,
    relative_covariance,
)
from persuasion_core.histories import Histories


class Posterior(NamedTuple):
    """One row an item. Scores run from 1, and logits are relative to the top level's."""

    mean: Floats
    intrinsic: Floats
    variance: Floats  # of `intrinsic`, with the category's model taken as known
    spread: Floats  # the variance of one rating with that mean
    fitted: Floats  # the model's mean over the item's ratings
    unherded: Floats  # the same, had the history always been the category's mean mix
    future: Floats  # the mean of the next `horizon` ratings
    age: Floats  # the mean of each trend term
    mu: Floats
    covariance: Floats  # only with `details`: of μ without the top level, flattened
    trend_gradient: Floats  # only with `details`: of the log-likelihood within the item, flattened


def posterior(
    histories: Histories,
    models: Sequence[HerdingModel],
    categories: ArrayLike = 0,
    horizon: ArrayLike = 100,
    details: bool = False,
) -> Posterior:
    """The mode of each μ under Wang (2014), Equation 2, and the prior of its category."""
    n_items, n_levels, lengths = len(histories), histories.n_levels, histories.lengths
    divisors = np.array([history_divisor(model.c) for model in models])
    n_blocks = 64 if divisors[:, 0].all() else lengths.max(initial=1)
    ends = layout.MU + np.cumsum(
        [0, n_levels, details * (n_levels - 1) ** 2, details * n_levels * layout.N_TERMS]
    )
    results = np.zeros((n_items, ends[-1]))
    layout.fit_items(
        histories.levels,
        histories.offsets,
        np.full(n_items, categories, np.int64),
        np.full(n_items, horizon, np.float64),
        _tables(models),
        divisors,
        np.zeros((len(models), layout.SHORT_CODES), np.int32),
        np.zeros((5, n_blocks, max(n_levels, layout.N_TERMS + 1))),
        np.zeros((n_levels + 4, n_levels)),
        results,
    )
    scores = results.T[: layout.AGE].copy()
    scores[: layout.VARIANCE] += 1
    scores[layout.FITTED :] += 1
    return Posterior(*scores, *np.split(results, [layout.AGE, *ends[:-1]], axis=1)[1:])


def shifted(score: Floats, shift: Floats, n_levels: int) -> Floats:
    """`score + shift` for small shifts, bending so as never to leave the scale."""
    share = np.clip((score - 1) / (n_levels - 1), 1e-12, 1 - 1e-12)
    odds = share / (1 - share) * np.exp(np.clip(shift / ((n_levels - 1) * share * (1 - share)), -50, 50))
    return 1 + (n_levels - 1) * odds / (1 + odds)


def _tables(models: Sequence[HerdingModel]) -> Floats:
    n_levels = models[0].n_levels
    theta = np.array([model.theta_supported for model in models])
    mix = np.array([model.mean_mix for model in models])
    raw_counts = [float(model.c is None) for model in models]
    tables = np.zeros((len(models), n_levels, layout.THETA + 2 * n_levels - 1))
    tables[:, :, : layout.N_TERMS] = [model.trend for model in models]
    # The kernel centres every history. Raw counts are not centred, so their mean comes back as a slope.
    tables[:, :, layout.SLOPE] = np.einsum("ckj,cj,c->ck", theta, mix, raw_counts)
    tables[:, :, layout.PRIOR] = [model.prior_mean for model in models]
    tables[:, :, layout.LEVEL] = [model.trend @ model.scored_age for model in models]
    tables[:, :, layout.THETA : layout.THETA + n_levels] = theta
    tables -= tables[:, -1:]
    tables[:, :, layout.MIX] = mix
    covariance = relative_covariance(np.array([model.prior_covariance for model in models]))
    tables[:, :-1, layout.THETA + n_levels :] = np.linalg.inv(covariance)
    return tables
