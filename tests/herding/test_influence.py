from itertools import permutations

import numpy as np
import pytest

from persuasion_core.herding.cuts import Cuts
from persuasion_core.herding.influence import OrderEquations
from persuasion_core.herding.model import item_weights, strength, trend_terms
from persuasion_core.herding.simulate import simulate, typical_lengths, typical_mu, world
from persuasion_core.histories import Histories

MIX = np.array([0.1, 0.1, 0.15, 0.25, 0.4])


@pytest.mark.parametrize("backward", [False, True])
def test_the_sums_match_a_naive_design_matrix(backward):
    histories = world("drift", 100, 4).histories
    equations = OrderEquations(histories, MIX, 20.0, backward)
    for item in range(len(histories)):
        order = slice(None, None, -1 if backward else 1)
        chosen = np.eye(5)[histories.ratings(item)[order] - 1]
        n = np.arange(len(chosen), dtype=float)[:, None]
        history = (chosen.cumsum(axis=0) - chosen - n * MIX) / (n + 20) * 70 / 52
        design = np.hstack([history, trend_terms(n[order, 0])])
        design -= design.mean(axis=0)
        np.testing.assert_allclose(equations.gram[item, :9, :9], design.T @ design, atol=1e-10)
        np.testing.assert_allclose(equations.score[item, :, 5:9], chosen.T @ design[:, 5:], atol=1e-10)


@pytest.mark.parametrize("backward", [False, True])
@pytest.mark.parametrize("c", [2.0, 1000.0])
def test_the_equations_average_to_zero_over_all_orders(c, backward):
    equations = OrderEquations(Histories.of(permutations([1, 2, 4, 5, 5, 5])), MIX, c, backward)
    assert np.abs(equations.score).max() > 0.1
    np.testing.assert_allclose(equations.total, 0, atol=1e-9)


@pytest.mark.parametrize("backward", [False, True])
def test_several_cuts_give_the_mean_of_each_ones_equations(backward):
    histories, items = world("herding", 100, 6).histories, np.arange(6)
    cuts = histories.lengths - np.array([[0], [3], [20]])
    shares = np.tile([0.5, 0.3, 0.2], 6)
    mixture = Cuts(np.repeat(items, 3), cuts.T.ravel(), shares, shares)
    together = OrderEquations(histories, MIX, 2.0, backward, mixture)
    apart = [OrderEquations(histories.select(items, stop=cut), MIX, 2.0, backward) for cut in cuts]
    for name in ("score", "gram", "variance"):
        expected = np.average([getattr(each, name) for each in apart], axis=0, weights=shares[:3])
        np.testing.assert_allclose(getattr(together, name), expected, atol=1e-10)


def test_theta_is_recovered_the_right_way_round():
    rng = np.random.default_rng(100)
    theta = np.array([[0.5, 0.2, -0.7], [-0.7, 0.5, 0.2], [0.2, -0.7, 0.5]])
    sample = simulate(typical_lengths(8000, rng), rng.normal(0, 0.5, (8000, 3)), theta, seed=rng).histories
    fit = OrderEquations(sample, np.full(3, 1 / 3), 2.0).influence()
    np.testing.assert_allclose(fit.theta, theta, atol=0.15)


def test_ten_levels_recover_the_strength():
    rng = np.random.default_rng(100)
    sample = simulate(typical_lengths(3000, rng), typical_mu(3000, rng, 10), np.eye(10), seed=rng).histories
    fit = OrderEquations(sample, sample.counts().sum(axis=0) / len(sample.levels), 2.0).influence()
    assert strength(fit.theta) == pytest.approx(0.9, abs=0.25)


@pytest.mark.parametrize("name", ["herding", "drift", "independent"])
def test_standard_errors_match_the_scatter_between_seeds(name):
    samples = [world(name, seed, 400).histories for seed in range(100, 160)]
    parts = [OrderEquations(each, MIX, 2.0, weights=item_weights(each.lengths)).parts() for each in samples]
    for estimates in zip(*parts, strict=True):
        ratio = np.std([each.value for each in estimates]) / np.mean([each.se for each in estimates])
        assert 0.75 < ratio < 1.3
