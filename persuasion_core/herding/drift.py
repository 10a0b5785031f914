"""How far items drift from their fit, learned by predicting ratings held back."""

from dataclasses import replace

import numpy as np

from persuasion_core.herding.model import Floats, HerdingModel
from persuasion_core.herding.posterior import posterior
from persuasion_core.histories import Histories

_CUTS = (0.5, 0.8)
_MIN_RATINGS, _HORIZON = 10, 100
_DRIFT_SD = 0.5  # a usual size of drift, in logits from the lowest level to the highest


def fit_drift(sample: Histories, model: HerdingModel, parent: HerdingModel) -> HerdingModel:
    """What a prefix's fit misses in the ratings after it, beyond sampling error, widens forecasts' bands."""
    long_items = np.flatnonzero(sample.lengths >= _MIN_RATINGS)
    items = np.tile(long_items, len(_CUTS))
    cut = np.outer(_CUTS, sample.lengths[long_items]).ravel().astype(np.int64)
    horizon = np.minimum(sample.lengths[items] - cut, _HORIZON)
    fit = posterior(sample.select(items, stop=cut), [model], horizon=horizon)
    running = np.concatenate(([0], np.cumsum(sample.levels, dtype=np.int64)))
    start = sample.offsets[items] + cut
    missed = 1 + (running[start + horizon] - running[start]) / horizon - fit.future

    unit = ((sample.n_levels - 1) / 4) ** 2
    weights = 1 / (unit * (1.5 / horizon + 1.5 / cut + 0.03) * len(_CUTS))

    # A slope s across the logits moves a score by s times the variance of a rating.
    spread = fit.spread * _room(fit.future, sample.n_levels) / _room(fit.intrinsic, sample.n_levels)
    noise = spread / horizon + fit.variance * (spread / np.maximum(fit.spread, 1e-9)) ** 2
    surplus = weights**2 * (missed**2 - noise)
    # Short histories barely show drift, so the estimate is weighed against the parent's by its own error.
    scale, doubt = weights**2 @ spread**2, (_DRIFT_SD / (sample.n_levels - 1)) ** 4
    error = surplus @ surplus + 2 * np.max(weights**2, initial=1.0)
    step = doubt * scale * (surplus.sum() - scale * parent.drift_variance) / (doubt * scale**2 + error)
    drift_variance = max(parent.drift_variance + float(step), 0.0)
    return replace(model, drift_variance=drift_variance)


def _room(score: Floats, n_levels: int) -> Floats:
    """The largest variance that ratings with this mean can have."""
    return np.maximum((score - 1) * (n_levels - score), 1e-9)
