from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

from persuasion_core.errors import InputError
from persuasion_core.herding.items import score_items
from persuasion_core.herding.model import softmax, trend_terms
from persuasion_core.herding.settings import HerdingSettings
from persuasion_core.herding.simulate import world
from persuasion_core.histories import Histories
from tests.herding.fitting import SETTINGS, scores_of

VALUES = np.arange(1, 6)


def naive_scores(ratings, model):
    """Every rating with its own offsets, and an outside optimiser."""
    chosen, n = np.eye(5)[ratings - 1], np.arange(len(ratings), dtype=float)
    history = chosen.cumsum(axis=0) - chosen - n[:, None] * model.mean_mix
    herding = history / (n[:, None] + model.c) * (50 + model.c) / 52 @ model.theta_supported.T
    trend = trend_terms(n) @ model.trend.T
    precision = np.linalg.inv(model.prior_covariance + 1)

    def loss(mu):
        prior = (mu - model.prior_mean) @ precision @ (mu - model.prior_mean) / 2
        return prior - np.sum(chosen * log_softmax(mu + trend + herding, axis=1))

    mu = minimize(loss, model.prior_mean).x
    intrinsic, unherded, fitted = (np.mean(softmax(mu + o) @ VALUES) for o in (0, trend, trend + herding))
    return {
        "intrinsic_score": intrinsic,
        "gap_trend": unherded - intrinsic,
        "gap_herding": fitted - unherded,
        "gap_sampling": ratings.mean() - fitted,
    }


def test_scores_match_a_naive_fit(herding_model):
    histories = world("sparse_herding", 101, 600).histories
    scores = scores_of(histories, herding_model)
    assert np.abs(scores["gap_herding"]).max() > 0.1
    for item in np.flatnonzero(histories.lengths >= 10):
        for name, expected in naive_scores(histories.ratings(item), herding_model).items():
            assert scores[name][item] == pytest.approx(expected, abs=0.015), (name, histories.ratings(item))


def test_the_columns_agree_with_each_other(herding_model):
    odd = [[1], [5], [3] * 500, np.full(1_000_000, 5), np.repeat(VALUES, 200_000), [1] * 50 + [5] * 50]
    scores = scores_of(Histories.of(odd), herding_model)
    assert all(np.isfinite(column).all() for column in scores.values())
    gaps = scores["gap_sampling"] + scores["gap_trend"] + scores["gap_herding"]
    np.testing.assert_allclose(gaps, scores["score_gap"], atol=1e-12)
    np.testing.assert_allclose(scores["extrinsic_score"], [1, 5, 3, 5, 3, 3])
    np.testing.assert_allclose(softmax(scores["mu"]) @ VALUES, scores["intrinsic_score"])
    np.testing.assert_allclose(scores["gap_sampling"][3:5], 0, atol=0.001)
    bounds = np.array(
        [np.ones(6), *(scores[f"intrinsic_{x}"] for x in ("low", "score", "high")), np.full(6, 5)]
    )
    assert (np.diff(bounds, axis=0) >= 0).all()


def test_an_item_scores_the_same_in_any_batch(herding_model, drift_model):
    histories, models = world("sparse", 101, 2000).histories, [herding_model, drift_model]
    categories = np.arange(2000) % 2
    together = score_items(histories, categories, models, SETTINGS)
    for item in range(1950, 2000):
        for name, column in scores_of(histories.select([item]), models[categories[item]]).items():
            np.testing.assert_array_equal(column[0], together[name][item], name)


@pytest.mark.parametrize("length", [1, 2, 5])
def test_raising_a_rating_of_a_short_history_never_lowers_its_score(herding_model, length):
    ends_together = np.outer(*[[1, -1, 0, -1, 1]] * 2) + 2 * np.outer(*[[-1, 0, 0, 0, 1]] * 2)
    model = replace(herding_model, prior_covariance=herding_model.prior_covariance + ends_together)
    every = np.indices((5,) * length).reshape(length, -1).T + 1
    scores = scores_of(Histories.of(every), model)["intrinsic_score"].reshape((5,) * length)
    assert all((np.diff(scores, axis=axis) > 0).all() for axis in range(length))


def test_the_bayesian_average_adds_prior_ratings(drift_model):
    model = replace(drift_model, bayes_mean=3.0, bayes_weight=2.0)
    assert scores_of(Histories.of([[5, 5]]), model)["bayes_score"] == pytest.approx([4.0])


def test_an_empty_batch_gives_empty_columns(drift_model):
    assert {len(column) for column in scores_of(Histories.of([]), drift_model).values()} == {0}


def test_mismatched_inputs_are_refused(drift_model):
    with pytest.raises(InputError, match="index of one of the 1 models"):
        score_items(Histories.of([[5]]), np.array([1]), [drift_model], SETTINGS)
    with pytest.raises(InputError, match="10 levels, but a model has 5"):
        scores_of(Histories.of([[5]], 10), drift_model)
    with pytest.raises(InputError, match="estimator=paper"):
        score_items(Histories.of([[5]]), np.array([0]), [drift_model], HerdingSettings(estimator="paper"))
