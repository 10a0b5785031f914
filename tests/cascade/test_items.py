from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks.real_data import real_histories
from persuasion_core.cascade.category import fit_overall
from persuasion_core.cascade.columns import STATUSES
from persuasion_core.cascade.fit import fit_cascade
from persuasion_core.cascade.forecast import predict_later_mean
from persuasion_core.cascade.items import score_items
from persuasion_core.cascade.rules import apply_rule
from persuasion_core.cascade.settings import CascadeSettings
from persuasion_core.cascade.simulate import simulate_items
from persuasion_core.cascade.uncertainty import p_values
from persuasion_core.errors import InputError
from persuasion_core.histories import Histories

SETTINGS = CascadeSettings()
ONLY_FITTED = {"gamma_low", "gamma_high", "gamma_p_value", "log_likelihood", "optimality_gap"}


def score(histories, settings=SETTINGS, model=None):
    model = model or fit_overall(histories, settings)
    return score_items(histories, np.zeros(len(histories), int), [model], settings)


@pytest.fixture(scope="module")
def world():
    return simulate_items(np.random.default_rng(0).geometric(0.01, 600), 0.3).histories


@pytest.fixture(scope="module")
def model(world):
    return fit_overall(world, SETTINGS)


def test_each_status_gets_its_columns(world, model):
    long = world.ratings(world.lengths.argmax())
    scores = score(Histories.of([long, [1], [1, 5, 5], [5] * 40]), model=model)
    assert [STATUSES[i] for i in scores["cascade_status"]] == ["fitted", "pooled", "pooled", "constant"]
    for name, values in scores.items():
        assert np.isfinite(values[0]).all()
        assert (np.isnan if name in ONLY_FITTED else np.isfinite)(values[1:]).all()
    fit = fit_cascade(long)
    assert (scores["gamma"][0], scores["cascade_score"][0]) == pytest.approx((fit.gamma, fit.score()))
    assert (scores["gamma"][1:] == model.gamma_pooled).all()
    assert (scores["beta"][1:] == model.beta_pooled).all()
    assert 3 < scores["cascade_score"][1] < scores["cascade_score"][2] < scores["cascade_score"][3] < 5
    assert scores["effective_ratings"][1] == 1


def test_an_item_without_persuasion_takes_the_categorys_beta(model):
    scores = score(Histories.of([np.arange(300) % 10 + 1], 10), model=replace(model, alpha_prior=(1.0,) * 10))
    assert (scores["gamma"][0], scores["gamma_low"][0], scores["gamma_p_value"][0]) == (0, 0, 1)
    np.testing.assert_allclose(scores["beta"][0], model.beta_pooled)


def test_an_empty_batch_has_every_column(world, model):
    empty, full = score(Histories.of([]), model=model), score(world, model=model)
    assert {k: v.shape for k, v in empty.items()} == {k: (0, *v.shape[1:]) for k, v in full.items()}


def test_results_do_not_depend_on_the_batch(world, model):
    random = np.random.default_rng(1)
    models = [model, fit_overall(simulate_items([100] * 50, 0.7).histories, SETTINGS)]
    categories = random.integers(2, size=len(world))
    whole = score_items(world, categories, models, SETTINGS)
    for items in (random.permutation(len(world))[:77], *np.arange(25)[:, None]):
        part = score_items(world.select(items), 1 - categories[items], models[::-1], SETTINGS)
        for name, values in part.items():
            np.testing.assert_array_equal(values, whole[name][items], name)


def test_the_interval_holds_the_fit_and_agrees_with_the_test(world, model):
    scores = score(world, model=model)
    fitted = {name: values[scores["cascade_status"] == 0] for name, values in scores.items()}
    assert (fitted["gamma_low"] <= fitted["gamma"]).all()
    assert (fitted["gamma"] <= fitted["gamma_high"]).all()
    np.testing.assert_array_equal(fitted["gamma_low"] > 0, fitted["gamma_p_value"] < 0.05)


def test_a_long_item_unlike_its_category_keeps_its_gamma(model):
    scores = score(simulate_items([20_000, 20_000], [0.8, 0.0]).histories, model=model)
    np.testing.assert_allclose(scores["gamma_shrunk"], [0.8, 0], atol=0.025)
    assert (scores["gamma_high"] - scores["gamma_low"] < 0.07).all()


def test_a_long_item_with_one_dissenter_gets_a_wide_interval(model):
    assert score(Histories.of([[5] * 5000 + [1] + [5] * 5000]), model=model)["gamma_high"][0] > 0.7


def test_effective_ratings_predict_the_error_of_the_mean():
    alpha = np.array([0.1, 0.1, 0.2, 0.2, 0.4])
    histories = simulate_items([600] * 1500, 0.5, alpha).histories
    scores, means = score(histories), histories.counts() @ np.arange(1, 6) / 600
    variance = alpha @ (np.arange(1, 6) - 3.7) ** 2
    assert scores["effective_ratings"].mean() == pytest.approx(variance / means.var(), rel=0.12)
    assert scores["ratings_needed"].mean() == pytest.approx(600 * means.var() * 19.6**2, rel=0.12)


@pytest.mark.parametrize("beta0", [0.2, 0.9])
def test_beta0_changes_the_wording_and_not_the_model(world, beta0):
    plain, stated = score(world), score(world, CascadeSettings(beta0=beta0))
    np.testing.assert_allclose(stated["gamma"], np.minimum(plain["gamma"] / (1 - beta0), 1))
    np.testing.assert_allclose(stated["gamma"] * (1 - stated["beta"][:, 0]), plain["gamma"], atol=1e-12)
    np.testing.assert_allclose(stated["beta"].sum(axis=1), 1)
    np.testing.assert_allclose(stated["mean_reads"], plain["mean_reads"] * (1 - stated["beta"][:, 0]))
    np.testing.assert_allclose(stated["effective_ratings"], plain["effective_ratings"])


@pytest.mark.parametrize("reads", [1, 2, 15, 50])
def test_p_values_match_scipys_chi_square(reads):
    ratios = np.array([1e-6, 0.5, 4, 30, 400])
    weights = np.poly(1 - 2.0 * np.arange(1, reads + 1))[::-1] / np.prod(2.0 * np.arange(1, reads + 1))
    expected = stats.chi2.sf(ratios[:, None], np.arange(1, reads + 1)) @ weights[1:]
    np.testing.assert_allclose(p_values(ratios, reads), expected, rtol=1e-9)


def test_the_three_rules(world, model):
    alpha = [[0.4, 0, 0.15, 0.15, 0.3], [0.5, 0, 0, 0, 0.5]]
    assert apply_rule(alpha) == pytest.approx([2.95, 3])
    assert apply_rule(alpha, "median").tolist() == [3, 3]
    assert apply_rule(alpha, "majority").tolist() == [1, 3]
    scores = score(world, CascadeSettings(rule="median"), model)
    np.testing.assert_array_equal(scores["cascade_score"], apply_rule(scores["alpha"], "median"))
    with pytest.raises(InputError, match="average, median, majority"):
        apply_rule(alpha, "mode")
    with pytest.raises(InputError, match="sum to 1"):
        apply_rule([0.5, 0.6])


@pytest.mark.parametrize("horizon", [1, 100])
def test_forecasts_are_calibrated_and_beat_the_running_mean(horizon):
    histories = simulate_items([60 + horizon] * 2000, 0.6, beta=[0, 0.5, 0.5]).histories
    ratings = histories.levels.reshape(2000, -1) + 1.0
    predicted = predict_later_mean(histories.select(np.arange(2000), stop=60), horizon, SETTINGS)
    later = ratings[:, 60:].mean(axis=1)
    assert np.std(predicted - later) < 0.95 * np.std(ratings[:, :60].mean(axis=1) - later)
    assert np.polyfit(predicted, later, 1)[0] == pytest.approx(1, abs=0.08)


@pytest.mark.parametrize("horizons", [0, 1.5, [1, 2, 3]])
def test_a_bad_horizon_is_refused(horizons):
    with pytest.raises(InputError, match="horizon"):
        predict_later_mean(Histories.of([[1], [2]]), horizons, SETTINGS)


@pytest.mark.usefixtures("data_dir")
def test_long_hotels_show_persuasion():
    hotels = real_histories("tripadvisor")
    scores, long = score(hotels), hotels.lengths >= 300
    assert np.median(scores["gamma"][long]) == pytest.approx(0.14, abs=0.015)
    assert (scores["gamma_p_value"][long] < 0.05).mean() > 0.3
