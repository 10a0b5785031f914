from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

from persuasion_core.herding.category import fit_overall
from persuasion_core.herding.cuts import Cuts
from persuasion_core.herding.model import trend_terms
from persuasion_core.herding.posterior import posterior
from persuasion_core.herding.simulate import world
from persuasion_core.herding.weighted import Weighted
from persuasion_core.histories import Histories
from persuasion_core.studies.simulate import staggered_times
from tests.herding.fitting import SETTINGS, fitted, scores_of


def staggered(histories):
    times = staggered_times(histories, np.random.default_rng(100))
    return Weighted.by_time(histories, times, np.ones(len(histories)))


def test_a_ratings_weight_follows_the_share_of_newer_ones():
    sample = Weighted.by_time(
        Histories.of([[1] * 8, [2, 2]]), np.array([0, 1, 2, 3, 4, 5, 6, 9, 7, 9]), np.ones(2)
    )
    np.testing.assert_allclose(sample.age, [0.95, 0.85, 0.75, 0.65, 0.55, 0.45, 0.35, 0.1, 0.25, 0.1])
    np.testing.assert_allclose(sample.items, [1, 0.586], atol=0.001)
    np.testing.assert_allclose(sample.ratings, [1, 1, 1, 1, 1, 1, 0.861, 0.1875, 1, 0.32], atol=0.001)


def test_ratings_of_one_moment_all_count_in_full():
    sample = Weighted.by_time(Histories.of([[1, 2], [3]]), np.zeros(3), np.ones(2))
    assert sample.counts().sum() == 3


@pytest.mark.parametrize("mixture", [Cuts.weighted, Cuts.spread, lambda each: Cuts.spread(each).coarse()])
def test_each_items_cuts_are_a_mixture_of_its_prefixes(mixture):
    sample = staggered(world("sparse", 100, 3000).histories)
    sample = sample.select(sample.lengths > 4)
    cuts = mixture(sample)
    assert (
        (cuts.length >= 3) & (cuts.length <= sample.histories.lengths[cuts.item]) & (cuts.share >= 0)
    ).all()
    for shares in (cuts.share, cuts.coarse_share):
        np.testing.assert_allclose(np.bincount(cuts.item, shares), np.ones(len(sample.histories)))


def test_cuts_give_ratings_about_their_weights():
    sample = staggered(world("independent", 100, 300).histories)
    whole, spread = (
        np.bincount(c.item, c.share * c.length) for c in (Cuts.weighted(sample), Cuts.spread(sample))
    )
    np.testing.assert_allclose(whole, sample.lengths, rtol=0.08)
    np.testing.assert_allclose(spread, 0.8 * sample.lengths, rtol=0.05)


def test_weighted_modes_match_an_outside_optimiser(herding_model):
    model, sample = herding_model, staggered(world("sparse_herding", 101, 100).histories)
    histories, precision = sample.histories, np.linalg.inv(model.prior_covariance + 1)
    modes = posterior(histories, [model], weights=sample.ratings).mu
    assert np.abs(modes - posterior(histories, [model]).mu).max() > 0.3

    def loss(mu, votes, offsets):
        prior = (mu - model.prior_mean) @ precision @ (mu - model.prior_mean) / 2
        return prior - np.sum(votes * log_softmax(mu + offsets, axis=1))

    for item, weights in enumerate(np.split(sample.ratings, histories.offsets[1:-1])):
        chosen, n = np.eye(5)[histories.ratings(item) - 1], np.arange(len(weights), dtype=float)
        history = (chosen.cumsum(axis=0) - chosen - n[:, None] * model.mean_mix) / (n[:, None] + 2)
        offsets = history @ model.theta_supported.T + trend_terms(n) @ model.trend.T
        mu = minimize(loss, model.prior_mean, (weights[:, None] * chosen, offsets)).x
        np.testing.assert_allclose(modes[item], mu - mu[-1], atol=0.03)


def test_ratings_of_almost_no_weight_leave_the_scores_as_they_were():
    old = world("herding", 100, 1500).histories
    grown = Histories.of([*(np.append(old.ratings(item), 1) for item in range(len(old))), *[[1] * 30] * 50])
    age = np.concatenate([*(np.append(np.ones(n), 1e-9) for n in old.lengths), np.full(1500, 1e-9)])
    sample = replace(Weighted.even(grown), age=age)
    before, after, jolted = (
        scores_of(old, model)["intrinsic_score"]
        for model in (fitted(old), fit_overall(sample, SETTINGS), fitted(grown))
    )
    assert np.abs(after - before).max() < 0.01 < 0.1 < np.abs(jolted - before).max()


def test_uneven_weights_do_not_make_items_look_alike():
    histories = world("sparse", 100, 40_000).histories
    position = np.arange(len(histories.levels)) - np.repeat(histories.offsets[:-1], histories.lengths)
    halved = replace(Weighted.even(histories), age=np.where(position == 0, 1, 0.2))
    even, uneven = (np.trace(m.prior_covariance) for m in (fitted(histories), fit_overall(halved, SETTINGS)))
    assert uneven == pytest.approx(even, rel=0.1)
