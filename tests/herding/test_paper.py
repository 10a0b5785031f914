import numpy as np
import pytest

from benchmarks.herding_kernels import RIDGE, design, objective, regression
from benchmarks.real_data import real_histories
from persuasion_core.herding.items import score_items
from persuasion_core.herding.model import softmax, strength
from persuasion_core.herding.paper import fit_paper
from persuasion_core.herding.settings import HerdingSettings
from persuasion_core.herding.simulate import simulate, typical_mu, typical_theta, world
from persuasion_core.histories import Histories
from tests.herding.fitting import fitted

PAPER = HerdingSettings(estimator="paper")


@pytest.mark.parametrize("n_levels", [3, 5, 10])
def test_the_optimum_is_scikit_learns(n_levels):
    rng = np.random.default_rng(100)
    histories = simulate([1, 2, 700, *[40] * 12], typical_mu(15, rng, n_levels), seed=rng).histories
    fit = fit_paper(histories, RIDGE)
    theirs = regression("newton-cholesky", 1e-10).fit(design(histories), histories.levels).coef_
    assert fit.objective == pytest.approx(objective(histories, np.hstack([fit.theta, fit.mu.T])))
    assert fit.objective <= objective(histories, theirs) + 1e-5
    np.testing.assert_allclose(fit.theta, theirs[:, :n_levels], atol=1e-4)


def test_backward_is_the_fit_of_reversed_histories():
    histories = world("drift", 100, 30).histories
    reversed_ = Histories.of(histories.ratings(item)[::-1] for item in range(30))
    backward, expected = fit_paper(histories, RIDGE, backward=True), fit_paper(reversed_, RIDGE)
    np.testing.assert_allclose(backward.theta, expected.theta, atol=1e-8)
    np.testing.assert_allclose(backward.mu, expected.mu, atol=1e-6)


def test_strong_herding_is_recovered_from_long_histories():
    theta = -0.2 * typical_theta()
    rng = np.random.default_rng(100)
    histories = simulate(np.full(60, 2000), typical_mu(60, rng), theta, c=None, seed=rng).histories
    assert strength(fit_paper(histories, RIDGE).theta) == pytest.approx(strength(theta), rel=0.05)


def test_scoring_finds_the_joint_fits_mu():
    histories = world("raw_counts", 100, 200).histories
    scores = score_items(histories, np.zeros(200, int), [fitted(histories, PAPER)], PAPER)
    expected = softmax(fit_paper(histories, RIDGE).mu) @ np.arange(1, 6)
    np.testing.assert_allclose(scores["intrinsic_score"], expected, atol=0.002)


@pytest.mark.usefixtures("data_dir")
def test_it_finds_the_same_influence_in_shuffled_ratings():
    real, shuffled = (fitted(real_histories("tripadvisor", 100, mixed), PAPER) for mixed in (False, True))
    assert real.herding_strength == pytest.approx(-2.4, abs=0.3)
    assert shuffled.herding_strength == pytest.approx(-2.4, abs=0.3)
    assert (real.verdict, shuffled.verdict) == ("drift", "none")
