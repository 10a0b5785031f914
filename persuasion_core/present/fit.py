"""Fitting a category's trend and variances by their likelihood, and its blend by ratings held back."""

from dataclasses import replace

import numpy as np

from persuasion_core.histories import HORIZON, Sample, offsets_of
from persuasion_core.present import days as day
from persuasion_core.present import model as at
from persuasion_core.present.days import Days, days_of
from persuasion_core.present.kalman import MOST_SURPRISE, Filtered, filtered
from persuasion_core.present.model import Floats, PresentModel

# What is assumed before any rating is seen. The level's walk moves it by about 2% of the scale in a year.
_BLANK = PresentModel(
    np.concatenate([[0.7], np.zeros(at.N_TERMS), np.log([0.07, 0.02, 5e-4, 5e-4, 3e-7, 1e-4, 1e-6])]),
    usual=0.7,
    recent_share=0.3,
    dated=True,
)
_PRIOR_SD = np.array([0.2] + [0.05] * at.N_TERMS + [1.0] * (at.N_PARAMETERS - at.NOISE))
_LEAST = np.concatenate([np.full(at.NOISE, -np.inf), np.log([1e-3, 1e-4, 1e-4, 1e-7, 1e-10, 1e-8, 1e-9])])
_SHARE_SD, _PARENT_ITEMS = 0.3, 5.0
# Fixed numbers, because a stopping rule would make scores jump when it changed.
_OVERALL_PASSES, _CATEGORY_PASSES = 6, 3
_ENOUGH_DAYS = 100_000  # for a dozen parameters. Items fade out over as many days again
_LONG_ITEM = 300  # days with ratings, past which an item says little more about its category
_NUDGE = 1e-4


def fit_present(sample: Sample, overall: PresentModel | None) -> PresentModel:
    """One category's fit, shrunk toward `overall`. Without one, the fit on all categories."""
    parent, days = overall or _BLANK, days_of(sample)
    presence = sample.presence * np.clip(2 - days.offsets[:-1] / _ENOUGH_DAYS, 0, 1)
    offsets = days.offsets[: np.searchsorted(days.offsets[:-1], 2 * _ENOUGH_DAYS) + 1]
    days, presence, lengths = (
        Days(days.rows[: offsets[-1]], offsets, days.step),
        presence[: len(offsets) - 1],
        np.diff(offsets),
    )

    parameters, weights = parent.parameters, np.repeat(presence / (1 + lengths / _LONG_ITEM), lengths)
    for _ in range(_CATEGORY_PASSES if overall else _OVERALL_PASSES):
        parameters = _step(days, weights, parameters, parent.parameters)
    count, value = days.rows[:, day.COUNT].astype(np.float64), days.rows[:, day.VALUE]
    means = np.add.reduceat(count * value, offsets[:-1]) / np.add.reduceat(count, offsets[:-1])
    usual = (presence @ means + _PARENT_ITEMS * parent.usual) / (presence.sum() + _PARENT_ITEMS)
    model = PresentModel(parameters, float(usual), parent.recent_share, sample.dated)
    return replace(model, recent_share=_recent_share(days, weights, model))


def _alone(days: Days, model: PresentModel, most: float = MOST_SURPRISE) -> Filtered:
    return filtered(days, model.natural()[None], np.zeros(len(days.offsets) - 1, np.int64), most)


def _step(days: Days, weights: Floats, parameters: Floats, centre: Floats) -> Floats:
    """One step of Fisher scoring, with a normal prior around `centre`."""

    def surprises(values: Floats) -> Floats:
        return np.array(_alone(days, replace(_BLANK, parameters=values), most=np.inf)[:2])

    surprise, variance = here = surprises(parameters)
    slopes = (
        np.array([surprises(parameters + nudge) - here for nudge in _NUDGE * np.eye(len(centre))]) / _NUDGE
    )
    of_surprise, of_variance = slopes[:, 0], slopes[:, 1] / variance
    gradient = of_variance @ (weights * (surprise**2 / variance - 1) / 2)
    gradient -= of_surprise @ (weights * surprise / variance) + (parameters - centre) / _PRIOR_SD**2
    information = (of_variance * weights / 2) @ of_variance.T + (
        of_surprise * weights / variance
    ) @ of_surprise.T
    step = np.linalg.solve(information + np.diag(_PRIOR_SD**-2), gradient)
    return np.maximum(parameters + np.clip(step, -1, 1), _LEAST)


def _recent_share(days: Days, weights: Floats, model: PresentModel) -> float:
    """The share of the recent mean that best predicts each day's next ratings, shrunk toward the model's."""
    known, lengths = _alone(days, model), np.diff(days.offsets)
    count = days.rows[:, day.COUNT].astype(np.int64)
    counts, totals = offsets_of(count), np.append(0, np.cumsum(count * days.rows[:, day.VALUE]))
    stop = np.minimum(np.searchsorted(counts, counts[1:] + HORIZON), np.repeat(days.offsets[1:], lengths))
    ahead = counts[stop] - counts[1:]
    missed = (totals[stop] - totals[1:]) / np.maximum(ahead, 1) - known.quality
    # Neighbouring days hold back nearly the same ratings, so each counts only for its own.
    noise = np.exp(model.parameters[at.NOISE]) / np.maximum(ahead, 1) + known.quality_variance
    weights = weights * (ahead > 0) / (HORIZON * noise)
    offer = known.recent - known.quality
    gain = weights @ (offer * missed) + model.recent_share / _SHARE_SD**2
    return float(np.clip(gain / (weights @ offer**2 + _SHARE_SD**-2), 0, 1))
