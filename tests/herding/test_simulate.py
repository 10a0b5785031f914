import numpy as np
import pytest

from persuasion_core.errors import InputError
from persuasion_core.herding.model import softmax
from persuasion_core.herding.simulate import WORLDS, simulate, typical_theta, world

MU = np.log([0.1, 0.1, 0.2, 0.25, 0.35])
ITEMS = 60_000


@pytest.mark.parametrize(("c", "scale"), [(2.0, 1 / 3), (200.0, 250 / 52 / 201), (None, 1.0)])
def test_the_second_rating_follows_equation_3(c, scale):
    theta = typical_theta() + np.eye(5, k=1)
    drawn = simulate(np.full(ITEMS, 2), np.tile(MU, (ITEMS, 1)), theta, c, trend=-0.3, seed=100)
    pairs = np.bincount(drawn.histories.levels.reshape(-1, 2) @ [5, 1]).reshape(5, 5) / ITEMS
    second = softmax(MU + theta.T * scale - 0.3 * np.log(2) * np.arange(5))
    np.testing.assert_allclose(pairs, softmax(MU)[:, None] * second, atol=0.005)


@pytest.mark.parametrize("shape", ["linear", "walk", "step"])
def test_the_truth_follows_the_drift(shape):
    drawn = simulate(np.full(100, 4000), np.tile(MU, (100, 1)), drift=0.3, drift_shape=shape, seed=100)
    ratings = drawn.histories.levels.reshape(100, -1) + 1
    assert np.std(drawn.intrinsic_score) > 0.2
    assert np.std(ratings.mean(axis=1) - drawn.intrinsic_score) < 0.05
    assert np.median(np.abs(ratings[:, -100:].mean(axis=1) - drawn.present_quality)) < 0.13


def test_copying_repeats_earlier_ratings():
    pairs = simulate(np.full(ITEMS, 2), np.zeros((ITEMS, 5)), copying=0.3).histories.levels.reshape(-1, 2)
    assert np.mean(pairs[:, 0] == pairs[:, 1]) == pytest.approx(0.3 + 0.7 / 5, abs=0.01)


@pytest.mark.parametrize("name", WORLDS)
def test_a_seed_fixes_a_world(name):
    first, again, other = (world(name, seed, 50).histories.levels for seed in (100, 100, 101))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"lengths": [3, 3]}, "each of the 2 items"),
        ({"lengths": [0]}, "at least one rating"),
        ({"theta": np.eye(4)}, "5 by 5"),
        ({"mu": [[0, 0, np.nan, 0, 0]]}, "finite"),
        ({"c": 0}, "above 0"),
        ({"copying": 2}, "probability"),
        ({"drift_shape": "wave"}, "Choose from linear"),
    ],
)
def test_bad_parameters_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        simulate(**{"lengths": [3], "mu": [MU]} | change)
