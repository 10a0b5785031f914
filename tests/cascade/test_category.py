import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.real_data import real_histories
from persuasion_core.cascade.category import fit_category, fit_overall
from persuasion_core.cascade.model import CascadeModel
from persuasion_core.cascade.pooled import _add_moments
from persuasion_core.cascade.settings import CascadeSettings
from persuasion_core.cascade.simulate import simulate_items
from persuasion_core.histories import Histories

SETTINGS = CascadeSettings()


@pytest.fixture(scope="module")
def overall():
    return fit_overall(simulate_items([400] * 300, 0.3, seed=1).histories, SETTINGS)


def test_the_moments_match_their_definition():
    reads, items = 4, [[1], [2, 3], [1, 1, 3, 2], [3, 1, 1, 2, 2, 2, 3, 1, 1, 1, 2]]
    histories, sums = Histories.of(items, 3), np.zeros((len(items), reads, reads + 1))
    _add_moments(histories.levels, histories.offsets, np.empty(3), np.empty((2, reads + 1)), sums)
    for ratings, found in zip(items, sums, strict=True):
        y, size = np.eye(3)[np.array(ratings) - 1], len(ratings)
        expected = np.zeros_like(found)
        for j, k in np.ndindex(expected.shape):
            back = {i: y[i - k] if k <= i else y[:i].mean(axis=0) for i in range(1, size)}
            near = [back[i] @ y[i - j - 1] for i in range(j + 1, size)]
            anywhere = [back[i] @ y[earlier] for i in back for earlier in range(i)]
            expected[j, k] = sum(near) - len(near) * np.mean(anywhere) if near else 0
        np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("gamma", [0.0, 0.15, 0.6])
def test_short_items_do_not_bias_the_pooled_fit(gamma):
    beta = [0, 0.5, 0, 0, 0, 0.5]
    model = fit_overall(simulate_items([40] * 5000, gamma, beta=beta, seed=2).histories, SETTINGS)
    assert model.gamma_pooled == pytest.approx(gamma, abs=0.02)
    assert model.beta_pooled[1] == pytest.approx(0.5 if gamma else 1 / 15, abs=0.06)


def test_the_standard_error_matches_the_spread_over_seeds():
    models = [fit_overall(simulate_items([150] * 100, 0.3, seed=s).histories, SETTINGS) for s in range(30)]
    spread = np.std([model.gamma_pooled for model in models])
    assert 0.7 < np.mean([model.gamma_pooled_se for model in models]) / spread < 1.6


def test_the_alpha_prior_is_recovered():
    random, truth = np.random.default_rng(3), np.array([1.0, 0.5, 1.0, 2.0, 5.5])
    world = simulate_items(random.integers(1, 60, 4000), 0.0, random.dirichlet(truth, 4000), seed=random)
    np.testing.assert_allclose(fit_overall(world.histories, SETTINGS).alpha_prior, truth, rtol=0.12)


def test_drift_share_tells_drift_from_a_cascade(overall):
    random = np.random.default_rng(4)
    chance = 0.5 + random.uniform(-0.3, 0.3, (300, 1)) * np.linspace(-1, 1, 400)
    drifting = fit_overall(Histories.of(1 + (random.random(chance.shape) < chance), 2), SETTINGS)
    assert drifting.gamma_pooled > 0.1
    assert drifting.gamma_drift_share > 0.85
    assert overall.gamma_drift_share < 0.1


@pytest.mark.parametrize(("length", "gamma"), [(60, 0.3), (400, 0.0)])
def test_drift_share_needs_long_items_and_some_gamma(length, gamma):
    assert fit_overall(simulate_items([length] * 200, gamma).histories, SETTINGS).gamma_drift_share is None


def test_a_small_category_borrows_and_a_large_one_does_not(overall):
    small = fit_category(simulate_items([25] * 4, 0.0).histories, overall, SETTINGS)
    assert small.borrowed
    assert (small.gamma_pooled, small.beta_pooled) == (overall.gamma_pooled, overall.beta_pooled)
    assert (small.sample_items, small.sample_ratings) == (4, 100)
    large = fit_category(simulate_items([200] * 300, 0.0).histories, overall, SETTINGS)
    assert not large.borrowed
    assert large.gamma_pooled < 0.02


@pytest.mark.parametrize("items", [[], [[3]], [[5] * 400], [[1, 2]], [[1], [5]], [[1] * 200 + [5] * 200]])
@pytest.mark.parametrize("reads", [1, 50])
def test_odd_samples_give_a_usable_model(items, reads):
    sample, chosen = Histories.of(items), CascadeSettings(max_reads=reads)
    first = fit_overall(sample, chosen)
    for model in (first, fit_category(sample, first, chosen)):
        assert CascadeModel.from_json(model.to_json()) == model
        assert 0 <= model.gamma_pooled < 1
        assert min(model.alpha_prior) > 0
        assert (sum(model.beta_pooled), sum(model.gamma_prior)) == pytest.approx((1, 1))


def test_shuffling_removes_gamma_in_two_stages(overall):
    means = {curve.series: curve.x @ curve.y for curve in overall.curves if curve.name == "gamma_placebo"}
    assert means["true_order"] == pytest.approx(0.3, abs=0.03)
    assert means["shuffled"] + 0.03 < means["block_shuffled"] < means["true_order"] - 0.1


def test_a_model_survives_storage_and_repeats_for_a_seed(overall):
    restored = CascadeModel.from_json(overall.to_json())
    assert restored == overall == pickle.loads(pickle.dumps(overall))
    assert restored.beta_pooled == overall.beta_pooled
    assert restored.curves[0].n.dtype == np.int64
    assert json.loads(overall.to_json())["borrowed"] is False
    sample = simulate_items([400] * 300, 0.3, seed=1).histories
    assert fit_overall(sample, SETTINGS, 0) == overall != fit_overall(sample, SETTINGS, 1)


@pytest.mark.parametrize(
    ("modules", "absent"),
    [
        ("model, settings", ["numba", "scipy"]),
        ("category, items", ["scipy.stats", "scipy.optimize", "pandas"]),
    ],
)
def test_imports_stay_light(modules, absent):
    code = f"import sys; from persuasion_core.cascade import {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not set(absent) & set(loaded.split())


@pytest.mark.usefixtures("data_dir")
def test_films_drift_more_than_hotels():
    hotels, films = (fit_overall(real_histories(name), SETTINGS) for name in ("tripadvisor", "imdb"))
    assert min(hotels.gamma_pooled, films.gamma_pooled) > 0.1
    assert hotels.gamma_drift_share < 0.4
    assert films.gamma_drift_share > 0.75
