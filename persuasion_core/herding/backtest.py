"""Wang's (2014) Figure 2: predict each item's later mean from the first share of its history."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from persuasion_core.errors import InputError
from persuasion_core.herding.category import fit_overall
from persuasion_core.herding.items import bayes_score, recent_shift
from persuasion_core.herding.model import Floats, HerdingModel
from persuasion_core.herding.paths import BAND, Futures
from persuasion_core.herding.posterior import posterior, shifted
from persuasion_core.herding.settings import HerdingSettings
from persuasion_core.herding.weighted import Weighted
from persuasion_core.histories import Histories

MIN_RATINGS = 20
_PATHS = 200


@dataclass(frozen=True)
class Backtest:
    """The items with at least MIN_RATINGS ratings, each cut in two. Scores run from 1."""

    prefixes: Histories  # all that any fit has seen
    later: Histories
    model: HerdingModel
    actual: Floats  # each item's later mean
    predictions: dict[str, Floats]  # by `herding`, `running_mean` and `bayesian_average`

    def rmse(self, predicted: Floats) -> float:
        """The root mean square error of a prediction for each item, these or another model's."""
        return float(np.sqrt(np.mean((predicted - self.actual) ** 2)))

    def band_coverage(self, horizon: int = 100, max_items: int = 400, seed: int = 0) -> float:
        """The share of items whose mean over the next `horizon` ratings, or all left, is in its 90% band."""
        items = np.random.default_rng(seed).permutation(len(self.later))[:max_items]
        later = self.later.select(items, stop=horizon)
        futures = Futures(self.prefixes.select(items), self.model, _PATHS, seed)
        totals = np.zeros((len(items), _PATHS))
        for step, (ratings, _) in enumerate(futures.run(later.lengths.max(), futures.counts)):
            totals += ratings * (step < later.lengths)[:, None]
        low, high = np.quantile(totals, BAND, axis=1)
        actual = _totals(later)
        return float(np.mean((low <= actual) & (actual <= high)))


def backtest(sample: Histories, share: float, settings: HerdingSettings) -> Backtest:
    """Fit θ, the trend and both priors on the first `share` of each history, and predict the rest."""
    if not 0 < share < 1:
        raise InputError(f"The share of history to fit on must be between 0 and 1; found {share}.")
    items = np.flatnonzero(sample.lengths >= MIN_RATINGS)
    if len(items) == 0:
        raise InputError(
            f"A backtest needs items with {MIN_RATINGS} ratings or more; "
            f"the longest has {sample.lengths.max(initial=0)}."
        )
    cut = np.maximum(1, (share * sample.lengths[items]).astype(np.int64))
    prefixes, later = sample.select(items, stop=cut), sample.select(items, start=cut)
    model = fit_overall(Weighted.even(prefixes), settings)
    fit = posterior(prefixes, [model], horizon=later.lengths)
    predictions = {
        "herding": shifted(fit.future, recent_shift(fit, model.recency), sample.n_levels),
        "running_mean": fit.mean,
        "bayesian_average": bayes_score(fit.mean, cut, model.bayes_mean, model.bayes_weight),
    }
    return Backtest(prefixes, later, model, _totals(later) / later.lengths, predictions)


def _totals(histories: Histories) -> NDArray[np.int64]:
    return histories.counts() @ np.arange(1, histories.n_levels + 1)
