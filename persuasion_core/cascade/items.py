"""Every cascade column of the items table, for a batch of items from any mix of categories."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from persuasion_core.cascade.columns import STATUSES
from persuasion_core.cascade.exact import copy_chances, inflation, needed, worth
from persuasion_core.cascade.fit import fit_histories, fittable
from persuasion_core.cascade.model import CascadeModel
from persuasion_core.cascade.reading import identified, mean_reads, stated_beta, stated_gamma
from persuasion_core.cascade.rules import apply_rule
from persuasion_core.cascade.sampling import Sampling
from persuasion_core.cascade.settings import CascadeSettings
from persuasion_core.cascade.shrinkage import shrink_alpha, shrink_gamma
from persuasion_core.cascade.uncertainty import lower_bounds, p_values, upper_bounds
from persuasion_core.histories import Histories

FITTED, POOLED, CONSTANT = map(np.int8, map(STATUSES.index, ("fitted", "pooled", "constant")))


def score_items(
    histories: Histories,
    categories: NDArray[np.integer[Any]],
    models: Sequence[CascadeModel],
    settings: CascadeSettings,
) -> dict[str, NDArray[Any]]:
    """Score each item under `models[categories[item]]`, in levels 1..M.

    An item that is not `fitted` takes its category's γ and β and a shrunk α. Its `gamma_low`, `gamma_high`,
    `gamma_p_value`, `log_likelihood` and `optimality_gap` do not apply and are NaN. Nothing else ever is.
    """
    pooled_gamma = np.array([model.gamma_pooled for model in models])
    pooled_beta = np.array([model.beta_pooled for model in models])
    pooled_strength, pooled_shape = identified(pooled_gamma, pooled_beta)
    counts, lengths, beta0 = histories.counts(), histories.lengths, settings.beta0

    items = fittable(counts, settings.min_ratings)
    fits, homes = fit_histories(histories, items, settings.max_reads), categories[items]
    shape = np.where(fits.gamma[:, None] > 0, fits.shape, pooled_shape[homes])
    usual_reads = 1 + mean_reads(pooled_shape)[homes]
    sampling = Sampling.of(counts[items], usual_reads, settings.max_reads)
    shrunk = shrink_gamma(fits.gamma, sampling, np.array([model.gamma_prior for model in models])[homes])
    # Long reading hides a γ best, so the bound allows for the longer of the item's and the category's.
    cautious = Sampling.of(counts[items], np.maximum(usual_reads, 1 + mean_reads(shape)), settings.max_reads)

    def column(own: NDArray[np.float64], pooled: NDArray[np.float64] | None = None) -> NDArray[np.float64]:
        values = np.full(len(histories), np.nan) if pooled is None else pooled.take(categories, axis=0)
        values[items] = own
        return values

    factor = column(
        inflation(copy_chances(shrunk[:, None] * shape)),
        inflation(copy_chances(pooled_strength[:, None] * pooled_shape)),
    )
    effective = worth(lengths, factor)
    priors = np.array([model.alpha_prior for model in models]).take(categories, axis=0)
    alpha = shrink_alpha(counts, effective, priors)
    ratings_needed = needed(alpha, factor, settings.tolerance)  # before a fitted α, which can lack any spread
    alpha[items] = fits.alpha
    beta = stated_beta(fits.gamma, shape, beta0)
    status = np.where(lengths < settings.min_ratings, POOLED, CONSTANT)
    status[items] = FITTED
    return {
        "alpha": alpha,
        "beta": column(beta, pooled_beta),
        "gamma": column(stated_gamma(fits.gamma, beta0), pooled_gamma),
        "gamma_low": column(stated_gamma(lower_bounds(fits), beta0)),
        "gamma_high": column(stated_gamma(upper_bounds(fits.gamma, cautious), beta0)),
        "gamma_p_value": column(p_values(fits.ratio, settings.max_reads)),
        "gamma_shrunk": column(stated_gamma(shrunk, beta0), pooled_gamma),
        "mean_reads": column(mean_reads(beta), mean_reads(pooled_beta)),
        "cascade_score": apply_rule(alpha, settings.rule),
        "cascade_status": status,
        "log_likelihood": column(fits.log_likelihood),
        "optimality_gap": column(fits.optimality_gap),
        "effective_ratings": effective,
        "ratings_needed": ratings_needed,
    }
