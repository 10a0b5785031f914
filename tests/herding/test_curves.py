import numpy as np
import pytest
from statsmodels.tsa.stattools import adfuller

from persuasion_core.herding.curves import dickey_fuller, dickey_fuller_lags, sample_curves
from persuasion_core.herding.simulate import world
from persuasion_core.histories import Histories


@pytest.fixture(scope="module")
def sample():
    return world("herding_and_drift", 100, 300).histories


@pytest.fixture(scope="module")
def curves(sample):
    return {(curve.name, curve.series): curve for curve in sample_curves(sample)}


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_p_values_match_statsmodels(sample):
    rng = np.random.default_rng(100)
    walks = [np.clip(5 + np.cumsum(rng.integers(-1, 2, n)), 1, 10) for n in range(20, 80)]
    items = [x for x in walks + [sample.ratings(item) for item in range(60)] if np.ptp(x[5:])]
    histories = Histories.of(items, 10)
    lags = dickey_fuller_lags(histories.lengths)
    expected = [adfuller(x * 1.0, int(lag), autolag=None)[1] for x, lag in zip(items, lags, strict=True)]
    assert min(expected) < 0.001 < 0.6 < max(expected)
    np.testing.assert_allclose(dickey_fuller(histories), expected, atol=1e-7)


def test_short_and_constant_items_have_no_p_value():
    assert np.isnan(dickey_fuller(Histories.of([[1, 5, 2], [4] * 50, [1, 5] * 25]))).all()


def test_the_histogram_counts_every_tested_item(sample, curves):
    histogram = curves["dickey_fuller", "share of items"]
    p_values = dickey_fuller(sample)
    assert histogram.n.sum() == np.isfinite(p_values).sum()
    assert histogram.y[0] == pytest.approx(np.sum(p_values < 0.05) / histogram.n.sum())


def test_correlations_match_their_definition(sample, curves):
    items = [sample.ratings(item) for item in np.flatnonzero(sample.lengths >= 50)]
    expected = np.corrcoef([np.mean(r[:40] == 2) for r in items], [r[40:50].mean() for r in items])[0, 1]
    curve = curves["history_correlation", "level 2"]
    assert (curve.x[3], curve.n[3]) == (40, len(items))
    assert curve.y[3] == pytest.approx(expected)


def test_the_mean_by_position_matches_its_definition(sample, curves):
    fortieth = [sample.ratings(item)[39] for item in np.flatnonzero(sample.lengths >= 40)]
    curve = curves["mean_by_position", "mean rating"]
    assert (curve.x[39], curve.n[39]) == (40, len(fortieth))
    assert curve.y[39] == pytest.approx(np.mean(fortieth))
