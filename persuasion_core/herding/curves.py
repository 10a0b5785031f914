"""Wang's (2014) Figure 1: the signs, before any model, that ratings depend on their order."""

from math import erfc, sqrt

import numpy as np
from numpy.typing import NDArray

from persuasion_core.curve import Curve
from persuasion_core.herding.model import Floats
from persuasion_core.histories import Histories

_MIN_RATINGS, _MAX_TESTS, _BINS = 20, 2000, 20
_NEXT, _LAST_POSITION, _MIN_ITEMS = 10, 250, 10
# MacKinnon's (1994) polynomials for the normal quantile of the p-value, with a constant and one series.
_SMALL_P, _LARGE_P = (2.1659, 1.4412, 0.038269), (1.7339, 0.93202, -0.12745, -0.010368)
_TAU_MIN, _TAU_SWITCH, _TAU_MAX = -18.83, -1.61, 2.74


def sample_curves(sample: Histories, seed: int = 0) -> list[Curve]:
    """Figures 1A, 1B and 1C. `seed` picks the items to test when there are more than 2,000."""
    curves = [_unit_roots(sample, seed), *_history_correlations(sample), _mean_by_position(sample)]
    return [curve for curve in curves if len(curve.x)]


def dickey_fuller(histories: Histories) -> Floats:
    """Each item's p-value for a unit root, with a constant and `dickey_fuller_lags` lagged differences.

    NaN where the regression is singular, as for an item whose ratings are all equal.
    """
    p_values = np.full(len(histories), np.nan)
    lags = dickey_fuller_lags(histories.lengths)
    for lag in np.unique(lags[histories.lengths >= _MIN_RATINGS]):
        chosen = (lags == lag) & (histories.lengths >= _MIN_RATINGS)
        p_values[chosen] = [_p_value(tau) for tau in _tau(histories.select(chosen), lag)]
    return p_values


def dickey_fuller_lags(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """Schwert's (1989) shorter rule. The paper does not give its own."""
    return (4 * (lengths / 100) ** 0.25).astype(np.int64)


def _tau(histories: Histories, lag: int) -> Floats:
    """The t statistic of the last rating in a regression of the next difference, from sums of products."""
    ratings, start, stop = histories.levels.astype(np.int32), histories.offsets[:-1], histories.offsets[1:]
    width, rows = lag + 2, histories.lengths - lag - 1
    # Column j is the rating j places before the one explained. Running sums give every window's products.
    gram, back = np.empty((len(histories), width, width)), np.arange(width)
    first, last = (start + lag + 1)[:, None] - back, stop[:, None] - back
    running = np.zeros(len(ratings) + 1, np.int64)
    for gap in range(width):
        np.cumsum(ratings[gap:] * ratings[: len(ratings) - gap], out=running[gap + 1 :])
        running[gap] = 0
        j = back[: width - gap]
        gram[:, j, j + gap] = gram[:, j + gap, j] = running[last[:, j]] - running[first[:, j]]
    np.cumsum(ratings, out=running[1:])
    sums = running[last] - running[first]
    gram -= sums[:, :, None] * sums[:, None, :] / rows[:, None, None]
    # Ordered as lagged differences, last rating, next difference: eliminating in turn leaves the statistic.
    differences = np.eye(width - 1, width) - np.eye(width - 1, width, 1)
    columns = np.vstack([differences[1:], np.eye(width)[1], differences[0]])
    gram = columns @ gram @ columns.T
    with np.errstate(divide="ignore", invalid="ignore"):
        for _ in range(lag):
            pivot = np.where(gram[:, :1, :1] > 1e-7, gram[:, :1, :1], np.nan)
            gram = gram[:, 1:, 1:] - gram[:, 1:, :1] * gram[:, :1, 1:] / pivot
        determinant = gram[:, 0, 0] * gram[:, 1, 1] - gram[:, 0, 1] ** 2
        return gram[:, 0, 1] * np.sqrt((rows - width) / np.where(determinant > 1e-7, determinant, np.nan))


def _p_value(tau: float) -> float:
    if tau < _TAU_MIN or tau > _TAU_MAX:
        return float(tau > 0)
    quantile = sum(c * tau**power for power, c in enumerate(_SMALL_P if tau <= _TAU_SWITCH else _LARGE_P))
    return erfc(-quantile / sqrt(2)) / 2


def _unit_roots(sample: Histories, seed: int) -> Curve:
    """The share of items in each bin of p-values, at the bin's middle."""
    items = np.random.default_rng(seed).permutation(np.flatnonzero(sample.lengths >= _MIN_RATINGS))
    p_values = dickey_fuller(sample.select(items[:_MAX_TESTS]))
    counts, edges = np.histogram(p_values[~np.isnan(p_values)], _BINS, (0, 1))
    bins = slice(_BINS if counts.any() else 0)
    middles, shares = (edges[1:] + edges[:-1]) / 2, counts / max(int(counts.sum()), 1)
    return Curve("dickey_fuller", "share of items", middles[bins], shares[bins], counts[bins])


def _history_correlations(sample: Histories) -> list[Curve]:
    """For each level, the correlation across items of its share of the history with the next ten's mean."""
    lengths = np.arange(_NEXT, _LAST_POSITION + 1, _NEXT)
    sample = sample.select(sample.lengths >= 2 * _NEXT, stop=_LAST_POSITION + _NEXT)
    n_levels, n_windows = sample.n_levels, len(lengths) + 1
    window = np.repeat(np.arange(len(sample)) * n_windows, sample.lengths) + _positions(sample) // _NEXT
    cells = np.bincount(window * n_levels + sample.levels, minlength=len(sample) * n_windows * n_levels)
    counts = cells.reshape(len(sample), n_windows, n_levels)
    history, following = counts.cumsum(axis=1), counts @ np.arange(n_levels)
    reach = sample.lengths[:, None] >= lengths + _NEXT
    n_items = reach.sum(axis=0)
    correlation = np.full((len(lengths), n_levels), np.nan)
    for j in np.flatnonzero(n_items >= _MIN_ITEMS):
        shown, after = history[reach[:, j], j], following[reach[:, j], j + 1]
        x, y = shown - shown.mean(axis=0), after - after.mean()
        scale = np.sqrt((x * x).sum(axis=0) * (y @ y))
        np.divide(y @ x, scale, out=correlation[j], where=scale > 0)
    known = ~np.isnan(correlation.T)
    return [
        Curve(
            "history_correlation",
            f"level {k + 1}",
            lengths[ok].astype(float),
            correlation[ok, k],
            n_items[ok],
        )
        for k, ok in enumerate(known)
    ]


def _mean_by_position(sample: Histories) -> Curve:
    """The mean of the nth rating, over the items that have one. A small category keeps all its positions."""
    positions = _positions(sample)
    n_items = np.bincount(positions)[:_LAST_POSITION]
    means = 1 + np.bincount(positions, sample.levels)[:_LAST_POSITION] / n_items
    kept = n_items >= min(_MIN_ITEMS, len(sample))
    return Curve(
        "mean_by_position", "mean rating", np.flatnonzero(kept).astype(float) + 1, means[kept], n_items[kept]
    )


def _positions(sample: Histories) -> NDArray[np.int64]:
    return np.arange(len(sample.levels)) - np.repeat(sample.offsets[:-1], sample.lengths)
