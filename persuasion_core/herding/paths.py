"""Monte Carlo futures of items: Wang (2014), Equation 3, with what is unknown about each item drawn too.

Arrays have the level first, then the item, then the path, so that numpy works along long rows.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from persuasion_core.herding.model import Floats, HerdingModel, history_divisor, softmax, trend_terms
from persuasion_core.herding.posterior import posterior, shifted
from persuasion_core.histories import HORIZON, Histories

BAND = (0.05, 0.95)
_COVERAGE_ITEMS, _COVERAGE_PATHS = 400, 200


class Futures:
    """`n_paths` guesses at each item's present μ, from which its next ratings can be drawn.

    The paths centre on the items' `forecasts`, if they are given, and otherwise on this model's own.
    """

    def __init__(
        self,
        histories: Histories,
        model: HerdingModel,
        n_paths: int,
        seed: int,
        forecasts: Floats | None = None,
    ) -> None:
        self.model, self.values = model, np.arange(1.0, model.n_levels + 1)
        self.counts = histories.counts().T[:, :, None].astype(np.float64)
        self.lengths = histories.lengths[:, None].astype(np.float64)
        rng = np.random.default_rng(seed)
        self._draws_seed = rng.integers(2**63)
        fit, size = posterior(histories, [model], horizon=HORIZON, details=True), model.n_levels - 1
        mode, self.age = fit.mu.T[:, :, None], fit.age
        self.mu = np.repeat(mode, n_paths, axis=2)
        tilt, drift = self.values[:, None, None], np.sqrt(model.drift_variance)
        # Drift is measured just past the end of a history. As the history doubles, as much again builds up.
        self.later_drift = rng.normal(0, 2 * drift, self.mu.shape[1:])
        variances, axes = np.linalg.eigh(model.trend_covariance)
        self.trend_error = axes * np.sqrt(variances.clip(0)) @ rng.standard_normal((len(axes), n_paths))
        if model.c is None:
            return  # The paper takes μ as known.
        root = np.linalg.cholesky(fit.covariance.reshape(-1, size, size))
        self.mu[:-1] += (root @ rng.standard_normal((len(histories), size, n_paths))).transpose(1, 0, 2)
        self.mu += tilt * rng.normal(0, drift, self.mu.shape[1:])

        # Scatter in the logits drags the mean toward the middle of the scale. Tilt it back, and on to where
        # the forecast points.
        offsets = self._offsets(self.counts, 0.0)
        expected = self.mean(softmax(mode + offsets, axis=0))[:, 0]
        target = shifted(
            expected, (fit.future if forecasts is None else forecasts) - fit.future, model.n_levels
        )
        for _ in range(4):
            chances = softmax(self.mu + offsets, axis=0)
            mean = self.mean(chances)
            spread = (self.mean(chances * tilt) - mean**2).mean(axis=1)
            self.mu += tilt * np.clip((target - mean.mean(axis=1)) / (spread + 1e-9), -0.5, 0.5)[:, None]

    def mean(self, chances: Floats) -> Floats:
        """The mean rating under the given chances."""
        return np.tensordot(self.values, chances, 1)

    def chances(self, counts: Floats, step: float) -> Floats:
        """The next rating's distribution after `step` more real ratings, when `counts` are on show."""
        # The trend's error counts only for its change since the ratings that μ was fitted to.
        aging = trend_terms(self.lengths[:, 0] + step) - self.age
        slope = self.later_drift * (step / (step + self.lengths)) + aging @ self.trend_error
        return softmax(self.mu + self.values[:, None, None] * slope + self._offsets(counts, step), axis=0)

    def run(self, horizon: int, counts: Floats) -> Iterator[tuple[NDArray[np.int64], Floats]]:
        """Each step's ratings and their expected values. Every run uses the same random numbers."""
        rng = np.random.default_rng(self._draws_seed)
        counts = counts + np.zeros_like(self.mu)
        for step in range(horizon):
            chances = self.chances(counts, step)
            draw, ratings = rng.random(counts.shape[1:]), np.ones(counts.shape[1:], np.int64)
            for level in range(len(chances) - 1):
                draw -= chances[level]
                ratings += draw >= 0
            counts += ratings == self.values[:, None, None]
            yield ratings, self.mean(chances)

    def _offsets(self, counts: Floats, step: float) -> Floats:
        """Injected ratings enter the history but do not age the item: the trend may not be influence."""
        model, shown = self.model, counts.sum(axis=0)
        slope, intercept = history_divisor(model.c)
        history = counts if model.c is None else counts - shown * model.mean_mix[:, None, None]
        trend = np.moveaxis(trend_terms(self.lengths + step) @ model.trend.T, -1, 0)
        return np.tensordot(model.theta_supported, history, 1) / (slope * shown + intercept) + trend


def band_coverage(
    known: Histories, later: Histories, model: HerdingModel, forecasts: Floats, seed: int
) -> float:
    """The share of items whose `later` ratings have a mean within its 90% band."""
    items = np.random.default_rng(seed).permutation(len(later))[:_COVERAGE_ITEMS]
    later, futures = (
        later.select(items),
        Futures(known.select(items), model, _COVERAGE_PATHS, seed, forecasts[items]),
    )
    totals = np.zeros((len(items), _COVERAGE_PATHS))
    for step, (ratings, _) in enumerate(futures.run(int(later.lengths.max()), futures.counts)):
        totals += ratings * (step < later.lengths)[:, None]
    low, high = np.quantile(totals, BAND, axis=1)
    return float(np.mean((low <= later.totals()) & (later.totals() <= high)))
