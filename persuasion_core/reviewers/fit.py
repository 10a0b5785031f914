"""Fitting the reviewers model. Reviewers cross categories, so all but its centre and its test are shared."""

from dataclasses import replace

import numpy as np

from persuasion_core.histories import Sample
from persuasion_core.reviewers.copying import measure_copying
from persuasion_core.reviewers.model import N_GROUPS, Floats, ReviewerModel, Weighed, cells_of, groups_of
from persuasion_core.reviewers.within import from_previous, per_rating, within_items

# Priors, which matter only while few reviewers have rated several items. Each is worth so many ratings.
_OFFSET_RATINGS, _NOISE_RATINGS, _PAIR_RATINGS = 200.0, 200.0, 200.0
_SHARED_SD = 0.05  # of a group's shared variance, as a share of the noise
_LEAST_K, _MOST_K = 1.0, 1000.0
_PASSES = 4


def fit_overall(sample: Sample) -> ReviewerModel:
    """The fit on a sample of all categories."""
    rated = sample.reviewers["items"]
    if rated.max(initial=0) < 2:
        return ReviewerModel("no_regulars" if rated.any() else "no_ids")
    weights, residual = per_rating(sample, sample.presence), within_items(sample, sample.histories.levels)
    freedom = sample.presence @ (sample.histories.lengths - 1)
    noise = float((weights @ residual**2 + 1) / (freedom + 1))
    model = ReviewerModel("fitted", plain_noise=noise, prior_ratings=_prior_ratings(sample, noise))
    model = _fit_generosity(sample, weights, residual, model)
    return fit_category(sample, _fit_groups(sample, model))


def fit_category(sample: Sample, overall: ReviewerModel) -> ReviewerModel:
    """The centre that keeps the category's scores on its reviewers' level, and its test of copying."""
    if not overall.is_fitted:
        return overall
    weighed = Weighed.of(sample, overall, np.zeros(len(sample.histories)))
    reach = sample.presence @ weighed.reach
    centre = float(sample.presence @ weighed.gap / reach) if reach else overall.centre
    return replace(overall, centre=centre, copying=measure_copying(sample, weighed.generosity))


def _prior_ratings(sample: Sample, noise: float) -> float:
    """The variance of ratings within items, over that of the items' quality."""
    lengths = sample.histories.lengths
    means = sample.histories.totals() / lengths
    weights = sample.presence * (lengths / (lengths + 3)) ** 2  # a mean of few ratings says less
    surplus = (means - np.average(means, weights=weights)) ** 2 - noise / lengths
    return float(noise / max(np.average(surplus, weights=weights), noise / 100))


def _fit_generosity(sample: Sample, weights: Floats, residual: Floats, model: ReviewerModel) -> ReviewerModel:
    """k from the variance components, and then the offsets and the slope by regression.

    One person's residuals on different items have nothing in common but that person's generosity, so the mean
    of their products is its variance. The regression compares each rating with the one before. Otherwise
    newcomers who arrive when an item gets worse would seem harsh.
    """
    lead, mass, lengths = sample.reviewers["lead"], sample.reviewers["mass"], sample.histories.lengths
    say = weights / (mass + 5)  # past a few other items, a reviewer's own noise is what limits the estimate
    pairs = say @ (mass * per_rating(sample, 1 - 1 / lengths))
    between = max(say @ (residual * lead) / (pairs + _PAIR_RATINGS), 1e-9)
    k = float(np.clip(model.plain_noise / between - 1, _LEAST_K, _MOST_K))

    group = groups_of(sample.reviewers)
    columns = [*(group == each for each in range(1, N_GROUPS)), lead / (mass + k)]
    design = np.array([from_previous(sample, column) for column in columns])
    # The slope would be 1 if k were exact, and all reviewers alike but for their generosity.
    prior, usual = (
        np.append(np.full(N_GROUPS - 1, _OFFSET_RATINGS), 4 * model.plain_noise),
        np.eye(N_GROUPS)[-1],
    )
    information = (design * weights) @ design.T + np.diag(prior)
    steps = from_previous(sample, sample.histories.levels)
    *offsets, slope = np.linalg.solve(information, design @ (weights * steps) + prior * usual)
    return replace(model, k=k, slope=float(slope), offsets=np.array([0, *offsets]))


def _fit_groups(sample: Sample, model: ReviewerModel) -> ReviewerModel:
    """Each group's noise within items, and its deviation from the groups that have more experience."""
    fair, cell = sample.histories.levels - model.generosity(sample.reviewers), cells_of(sample)
    counts, totals, squares = (
        np.bincount(cell, values, len(sample.histories) * N_GROUPS).reshape(-1, N_GROUPS)
        for values in (None, fair, fair**2)
    )
    means = totals / np.maximum(counts, 1)
    spread, freedom = (
        sample.presence @ (squares - totals * means),
        sample.presence @ np.maximum(counts - 1, 0),
    )
    noise = (spread + _NOISE_RATINGS * model.plain_noise) / (freedom + _NOISE_RATINGS)
    noise[0] = model.plain_noise

    # The ratings cannot say which group is right. Those who have the most items to compare are the reference.
    shared, prior = np.zeros(N_GROUPS), 1 / (_SHARED_SD * model.plain_noise) ** 2
    for group in range(N_GROUPS - 2, 0, -1):
        both = (counts[:, group] > 0) & counts[:, group + 1 :].any(axis=1)
        say = (counts / (noise + counts * shared))[both, group + 1 :]
        distance = means[both, group] - (say * means[both, group + 1 :]).sum(axis=1) / say.sum(axis=1)
        chance = noise[group] / counts[both, group] + 1 / say.sum(axis=1)
        for _ in range(_PASSES):
            precision = sample.presence[both] / (2 * (chance + shared[group]) ** 2)
            shared[group] = max(precision @ (distance**2 - chance) / (precision.sum() + prior), 0)
    return replace(model, noise=noise, shared=shared)
