"""Each item's scores, given its category's model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from persuasion_core.errors import InputError
from persuasion_core.herding.model import Floats, HerdingModel, centred_levels, softmax, strength
from persuasion_core.herding.posterior import posterior, shifted
from persuasion_core.herding.settings import HerdingSettings
from persuasion_core.histories import Z_95, Histories

_SHORT = 10  # ratings
# In simulations, a strength of 1 stretches distances by about a third.
_STRETCH, _MAX_DOUBT = 0.35, 0.6
# In simulated cascades, the chance of copying is about this multiple of `_inflation`'s measure.
_COPYING_PER_ECHO, _MAX_COPYING = 0.55, 0.6


def score_items(
    histories: Histories,
    categories: NDArray[np.integer],
    models: Sequence[HerdingModel],
    settings: HerdingSettings,
) -> dict[str, Floats]:
    """The herding columns of `items`, on a scale from 1. Item j is scored by `models[categories[j]]`.

    The intrinsic score is Wang's (2014), the mean of softmax(μ), but μ has a prior and the trend is added
    as it stands at the model's `scored_age`.
    """
    categories, n_levels = np.asarray(categories), histories.n_levels
    _check(histories, categories, models, settings)
    is_short = (histories.lengths < _SHORT) & (settings.estimator != "paper")
    fit = posterior(
        histories, [*models, *map(_by_quality_alone, models)], categories + len(models) * is_short
    )

    def of_category(name: str) -> Floats:
        return np.array([getattr(model, name) for model in models])[categories]

    doubt, inflation = np.array([(_doubt(model), _inflation(model)) for model in models])[categories].T
    # The trend is undone from the item's own age to the age that is scored, and it is only estimated.
    # Herding that the data could not measure would call for an earlier age.
    undone = fit.age - (1 - doubt[:, None] / _MAX_DOUBT) * of_category("scored_age")
    trend_variance = np.einsum("is,ist,it->i", undone, of_category("trend_covariance"), undone)
    # Herding that the data could not measure would have stretched each item's distance from the mean.
    stretch = _STRETCH * doubt * fit.age[:, 0] * (fit.fitted - of_category("bayes_mean"))
    # Copying weakens only what the later ratings say, and not what the prior or the first one does.
    later = (histories.lengths - 1) / (histories.lengths + of_category("bayes_weight"))
    margin = Z_95 * np.sqrt(fit.variance * (1 + later * (inflation - 1)) + fit.spread**2 * trend_variance)
    # The stretch is in levels. Bent like the rest, it would span the whole scale for an item near its end.
    below, above = (
        np.hypot(shifted(fit.intrinsic, side * margin, n_levels) - fit.intrinsic, Z_95 * stretch)
        for side in (-1, 1)
    )
    return {
        "extrinsic_score": fit.mean,
        "bayes_score": bayes_score(
            fit.mean, histories.lengths, of_category("bayes_mean"), of_category("bayes_weight")
        ),
        "intrinsic_score": fit.intrinsic,
        "intrinsic_low": np.minimum(np.maximum(fit.intrinsic - below, 1), fit.intrinsic),
        "intrinsic_high": np.maximum(np.minimum(fit.intrinsic + above, n_levels), fit.intrinsic),
        "score_gap": fit.mean - fit.intrinsic,
        "gap_sampling": fit.mean - fit.fitted,
        "gap_trend": fit.unherded - fit.intrinsic,
        "gap_herding": fit.fitted - fit.unherded,
        "mu": fit.mu - np.einsum("ik->i", fit.mu)[:, None] / n_levels,
    }


def bayes_score(
    mean: Floats, lengths: NDArray[np.int64], prior_mean: Floats | float, prior_weight: Floats | float
) -> Floats:
    """The Bayesian average: the plain mean after adding `prior_weight` ratings of `prior_mean`."""
    return (lengths * mean + prior_weight * prior_mean) / (lengths + prior_weight)


def _by_quality_alone(model: HerdingModel) -> HerdingModel:
    """The model with a prior under which items differ only in how good they are, and by as much as before.

    The full prior also learns which levels go together. On a short history that can outweigh the ratings, so
    that a single 1 scores above a single 2. Under this one, a higher rating always gives a higher score.
    """
    tilt, mix = centred_levels(model.n_levels), softmax(model.prior_mean)
    slope = mix * (tilt - mix @ tilt)  # of the score, in each logit
    variance = slope @ model.prior_covariance @ slope / (slope @ tilt) ** 2
    return replace(model, prior_covariance=variance * np.outer(tilt, tilt) + 1e-4 * model.prior_covariance)


def _doubt(model: HerdingModel) -> float:
    """The error in the strength that scores use. It is largest where herding had to be parted from drift."""
    parted = model.herding_share * (1 - model.herding_share) * model.herding_strength
    return min(float(np.hypot(model.herding_strength_se or _MAX_DOUBT, parted)), _MAX_DOUBT)


def _inflation(model: HerdingModel) -> float:
    """How much copying recent ratings, as in Xie (2021), multiplies the variance of an item's mean.

    Copying makes each level invite itself even with time reversed. Changing quality only tilts the scale.
    """
    theta, tilt = model.theta_reversed, centred_levels(model.n_levels)
    echo = (strength(theta) - tilt @ theta @ tilt / (tilt @ tilt) / len(tilt)) / max(len(tilt) - 2, 1)
    return 1 / (1 - min(max(_COPYING_PER_ECHO * float(echo), 0.0), _MAX_COPYING)) ** 2


def _check(
    histories: Histories,
    categories: NDArray[np.integer],
    models: Sequence[HerdingModel],
    settings: HerdingSettings,
) -> None:
    # The kernel checks no bounds.
    if categories.shape != (len(histories),) or not ((categories >= 0) & (categories < len(models))).all():
        raise InputError(
            f"Each of the {len(histories)} items needs the index of one of the {len(models)} models."
        )
    for model in models:
        if model.n_levels != histories.n_levels:
            raise InputError(
                f"The ratings have {histories.n_levels} levels, but a model has {model.n_levels}."
            )
        if (model.c is None) != (settings.estimator == "paper"):
            raise InputError(
                f"A model was not fitted with herding.estimator={settings.estimator}. Fit it again."
            )
