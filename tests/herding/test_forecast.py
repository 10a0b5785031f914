from dataclasses import replace

import numpy as np
import pytest

from persuasion_core.errors import InputError
from persuasion_core.herding.forecast import NEGLIGIBLE_LIFT, forecast
from persuasion_core.herding.paths import band_coverage
from persuasion_core.herding.posterior import posterior
from persuasion_core.herding.settings import HerdingSettings
from persuasion_core.herding.simulate import world
from persuasion_core.histories import Histories
from tests.herding.fitting import fitted

RATINGS = [3, 4, 2, 5, 3, 1, 4, 4, 3, 2] * 6


@pytest.mark.parametrize("ratings", [RATINGS, [5], [1, 2, 1], [5] * 40 + [2] * 20])
def test_the_paths_centre_on_the_forecast_score(ratings, herding_model, drift_model):
    for model in (herding_model, drift_model):
        own = posterior(Histories.of([ratings]), [model], horizon=50).future[0]
        assert forecast(ratings, model, 50).new_ratings.mean[-1] == pytest.approx(own, abs=0.1)
        given = forecast(ratings, model, 50, expected=own - 0.2).new_ratings.mean[-1]
        assert given == pytest.approx(own - 0.2, abs=0.15)


def test_the_average_on_show_starts_at_the_plain_mean(drift_model):
    result = forecast(RATINGS, drift_model, 40)
    assert [part[0] for part in result.average] == pytest.approx([3.1] * 3)
    assert result.average.mean[-1] == pytest.approx((3.1 * 60 + 40 * result.new_ratings.mean[-1]) / 100)
    assert result.average.low[-1] < result.average.mean[-1] < result.average.high[-1]
    assert result.what_if is None


def test_a_seed_fixes_the_forecast(drift_model):
    first, again, other = (forecast(RATINGS, drift_model, 20, seed=seed).average for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_without_supported_herding_an_injection_is_plain_arithmetic(drift_model):
    assert drift_model.herding_strength > 0.3
    what_if = forecast(RATINGS, drift_model, 200, (50, 5)).what_if
    assert not what_if.influence.any()
    assert what_if.lift[0] == pytest.approx(50 * (5 - 3.1) / 110)
    assert what_if.half_life == pytest.approx(110, rel=0.15)


def test_herding_makes_an_injection_last_longer(herding_model):
    unherded = replace(herding_model, theta_supported=np.zeros((5, 5)))
    result, plain = (forecast(RATINGS, model, 400, (50, 5)) for model in (herding_model, unherded))
    what_if = result.what_if
    assert what_if.influence[200] > 0.05
    np.testing.assert_allclose(what_if.lift, what_if.average.mean - result.average.mean)
    assert what_if.lift[what_if.half_life] == pytest.approx(what_if.lift[0] / 2, rel=0.05)
    assert what_if.half_life > 1.3 * plain.what_if.half_life
    assert what_if.lasts > plain.what_if.lasts


def test_low_injected_ratings_lower_the_average(drift_model):
    what_if = forecast(RATINGS, drift_model, 400, (5, 1)).what_if
    assert (what_if.lift < 0).all()
    assert what_if.lift[what_if.lasts] == pytest.approx(-NEGLIGIBLE_LIFT, rel=0.1)


def test_an_injection_that_changes_nothing_lasts_no_time(drift_model):
    what_if = forecast([5] * 30, drift_model, 5, (10, 5)).what_if
    assert (what_if.lift[0], what_if.half_life, what_if.lasts) == (0, 0, 0)


def test_the_papers_estimator_forecasts_too():
    settings = HerdingSettings(estimator="paper")
    result = forecast(RATINGS, fitted(world("raw_counts", 100, 100).histories, settings), 50, (50, 5))
    assert result.what_if.influence[-1] != 0
    assert 1 < result.new_ratings.low[-1] < result.new_ratings.high[-1] < 5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"inject": (50, 6)}, "level from 1 to 5; found 6"),
        ({"inject": (50, 0)}, "found 0"),
        ({"inject": (50, 4.5)}, "found 4.5"),
        ({"inject": (0, 5)}, "whole number of ratings"),
        ({"horizon": 0}, "horizon"),
        ({"horizon": 10**9}, "from 1 to 2,000"),
        ({"ratings": [7]}, "found 7"),
        ({"ratings": []}, "at least one rating"),
    ],
)
def test_bad_requests_are_refused(change, message, drift_model):
    with pytest.raises(InputError, match=message):
        forecast(**{"ratings": RATINGS, "model": drift_model} | change)


@pytest.mark.parametrize("name", ["herding", "decline", "independent"])
def test_bands_are_honest(name):
    histories = world(name, 100).histories
    every, cut = np.arange(len(histories)), histories.lengths // 2
    known, later = histories.select(every, stop=cut), histories.select(every, cut, cut + 50)
    model = fitted(known)
    assert 0.85 <= band_coverage(known, later, model, posterior(known, [model], horizon=50).future, 0) <= 0.95
