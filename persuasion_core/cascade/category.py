"""A category's cascade, fitted on a sample and drawn toward the fit on all categories."""

from dataclasses import replace

import numpy as np

from persuasion_core.cascade.curves import error_curves, placebo_curves
from persuasion_core.cascade.drift import drift_share
from persuasion_core.cascade.exact import copy_chances, inflation, worth
from persuasion_core.cascade.fit import fit_histories, fittable
from persuasion_core.cascade.model import CascadeModel
from persuasion_core.cascade.pooled import fit_pooled
from persuasion_core.cascade.reading import identified, mean_reads, stated_beta, stated_gamma
from persuasion_core.cascade.sampling import Sampling
from persuasion_core.cascade.settings import CascadeSettings
from persuasion_core.cascade.shrinkage import BROAD_PRIOR, fit_alpha_prior, fit_gamma_prior
from persuasion_core.histories import Histories

BORROW_ABOVE = 0.1  # a category whose γ has a larger standard error takes the overall one


def fit_overall(sample: Histories, settings: CascadeSettings, seed: int = 0) -> CascadeModel:
    """Fit a sample of all categories. Without evidence of persuasion, `gamma_pooled` is 0."""
    flat = np.full(settings.max_reads, 1 / settings.max_reads)
    unswayed = CascadeModel(
        gamma_pooled=0.0,
        gamma_pooled_se=0.0,
        beta_pooled=tuple(stated_beta(0.0, flat, settings.beta0).tolist()),
        gamma_drift_share=None,
        alpha_prior=(5 / sample.n_levels,) * sample.n_levels,
        gamma_prior=tuple(BROAD_PRIOR.tolist()),
        borrowed=False,
        sample_items=0,
        sample_ratings=0,
    )
    return _fit(sample, unswayed, settings, seed, borrow_above=np.inf)


def fit_category(
    sample: Histories, overall: CascadeModel, settings: CascadeSettings, seed: int = 0
) -> CascadeModel:
    """Fit one category's sample. One with too little data takes the overall γ and β, and is `borrowed`."""
    return _fit(sample, overall, settings, seed, BORROW_ABOVE)


def _fit(
    sample: Histories, parent: CascadeModel, settings: CascadeSettings, seed: int, borrow_above: float
) -> CascadeModel:
    counts = sample.counts()
    own = fit_pooled(sample, counts, settings.max_reads)
    borrowed = own.error > borrow_above
    parent_gamma, parent_shape = identified(parent.gamma_pooled, np.array(parent.beta_pooled))
    weights = parent_gamma * parent_shape if borrowed else own.toward(parent_gamma * parent_shape)
    gamma = weights.sum()
    shape = weights / gamma if gamma > 0 else parent_shape

    items = fittable(counts, settings.min_ratings)
    fits = fit_histories(sample, items, settings.max_reads)
    sampling = Sampling.of(counts[items], 1 + mean_reads(shape), settings.max_reads)
    effective = worth(sample.lengths, inflation(copy_chances(weights)))
    model = CascadeModel(
        gamma_pooled=parent.gamma_pooled if borrowed else float(stated_gamma(gamma, settings.beta0)),
        gamma_pooled_se=float(stated_gamma(own.error, settings.beta0)),
        beta_pooled=parent.beta_pooled
        if borrowed
        else tuple(stated_beta(gamma, shape, settings.beta0).tolist()),
        gamma_drift_share=drift_share(sample, own.weights) if gamma > 0 and not borrowed else None,
        alpha_prior=tuple(fit_alpha_prior(counts, effective, np.array(parent.alpha_prior)).tolist()),
        gamma_prior=tuple(fit_gamma_prior(fits.gamma, sampling, np.array(parent.gamma_prior)).tolist()),
        borrowed=borrowed,
        sample_items=len(sample),
        sample_ratings=len(sample.levels),
    )
    if not len(items):
        return model
    fitted = sample.select(items)
    curves = placebo_curves(fitted, fits.gamma, settings, seed) + error_curves(fitted, fits.alpha)
    return replace(model, curves=tuple(curves))
