import numpy as np
import pandas as pd
import pytest

from benchmarks.real_data import real_histories
from persuasion_core.errors import InputError
from persuasion_core.herding.category import fit_category
from persuasion_core.herding.curves import sample_curves
from persuasion_core.herding.items import score_items
from persuasion_core.herding.model import strength, trend_terms
from persuasion_core.herding.settings import HerdingSettings
from persuasion_core.herding.simulate import simulate, typical_lengths, typical_mu, typical_theta, world
from persuasion_core.herding.weighted import Weighted
from persuasion_core.histories import Histories
from tests.herding.fitting import SETTINGS, fitted, scores_of


def items_of(*histories):
    return [each.ratings(item) for each in histories for item in range(len(each))]


def test_each_category_of_a_mixed_run_gets_its_own_verdict():
    sizes = {"herding": 2000, "drift": 1500, "independent": 1500, "decline": 8}
    samples = [world(name, 100 + size, size).histories for name, size in sizes.items()]
    overall = fitted(Histories.of(items_of(*samples)))
    models = [fit_category(Weighted.even(sample), overall, SETTINGS) for sample in samples]
    assert [model.verdict for model in models] == ["herding", "drift", "none", "too_little_data"]
    assert [model.borrowed for model in models] == [False, False, False, True]
    np.testing.assert_array_equal(models[-1].theta, overall.theta)
    assert "all categories" in models[-1].verdict_sentence


@pytest.mark.parametrize(("name", "verdict"), [("independent", "none"), ("drift", "drift")])
def test_herding_elsewhere_does_not_leak_into_a_category(herding_model, name, verdict):
    sample = world(name, 101, 300).histories
    model, alone = fit_category(Weighted.even(sample), herding_model, SETTINGS), fitted(sample)
    assert model.verdict == verdict
    assert strength(model.theta_supported) < 0.02 * strength(herding_model.theta_supported)
    assert model.herding_strength == pytest.approx(alone.herding_strength, abs=1e-4)
    assert model.herding_strength == pytest.approx(strength(model.theta))


def test_the_prior_and_the_trend_are_recovered():
    truth = world("decline", 100)
    model = fitted(truth.histories)
    mu = truth.mu - truth.mu.mean(axis=1, keepdims=True)
    np.testing.assert_allclose(model.prior_mean, mu.mean(axis=0), atol=0.1)
    np.testing.assert_allclose(model.prior_covariance, np.cov(mu.T), atol=0.08)
    n = np.array([1.0, 10, 100, 500])
    expected = -0.07 * np.outer(np.log1p(n), np.arange(5) - 2)
    np.testing.assert_allclose(trend_terms(n) @ model.trend.T, expected, atol=0.1)


def test_the_bayesian_prior_matches_the_variances():
    rng = np.random.default_rng(100)
    chance = rng.beta(4, 2, 4000)
    model = fitted(simulate(rng.integers(1, 40, 4000), np.log([1 - chance, chance]).T).histories, SETTINGS)
    assert model.bayes_mean == pytest.approx(1 + 4 / 6, abs=0.02)
    assert model.bayes_weight == pytest.approx(6, rel=0.1)


def test_c_is_chosen_by_the_data_unless_it_is_set(herding_model):
    sample = world("raw_counts", 100, 1000).histories
    assert (herding_model.c, fitted(sample).c) == (2, 1000)
    assert fitted(sample, HerdingSettings(c=50)).c == 50


def test_a_launch_audience_is_named_and_not_corrected_for():
    model = fitted(world("launch", 100, 3000).histories)
    assert (model.verdict, model.herding_share) == ("none", 0)
    assert "launch audience" in model.verdict_sentence


def test_little_data_gives_no_effects_and_intervals_that_cover():
    covered = []
    for seed in range(100, 115):
        truth = world("herding", seed, 8)
        model = fitted(truth.histories)
        assert (model.verdict, model.herding_strength, model.borrowed) == ("too_little_data", 0, False)
        scores, score = scores_of(truth.histories, model), truth.intrinsic_score
        covered += list((scores["intrinsic_low"] < score) & (score < scores["intrinsic_high"]))
    assert np.mean(covered) > 0.85


def small_fits(name, n_items, draws=40):
    return [fitted(world(name, seed, n_items).histories) for seed in range(100, 100 + draws)]


def test_small_drifting_categories_are_seldom_said_to_herd():
    models = small_fits("drift", 330)
    assert sum(model.verdict in ("herding", "both") for model in models) <= 1
    assert np.mean([model.herding_share for model in models]) < 0.03


def test_the_correction_grows_with_the_evidence():
    shares = [
        np.mean([model.herding_share for model in small_fits("herding", n, 8)]) for n in (120, 700, 3000)
    ]
    assert 0 < shares[0] < 0.3 < shares[1] < 0.8 < shares[2]


def test_herding_too_faint_to_see_is_seldom_denied():
    verdicts = [model.verdict for model in small_fits("herding", 100)]
    assert verdicts.count("too_little_data") > 20
    assert verdicts.count("none") <= 1


def test_drift_says_when_herding_could_hide_behind_it(drift_model):
    missed = [model for model in small_fits("herding_and_drift", 200, 10) if model.verdict == "drift"]
    assert missed
    assert all("rule herding out" in model.verdict_sentence for model in missed)
    assert "rule herding out" not in drift_model.verdict_sentence


def test_ratings_that_turn_from_earlier_ones_are_not_called_free_of_order():
    rng = np.random.default_rng(100)
    sample = simulate(typical_lengths(1500, rng), typical_mu(1500, rng), -np.eye(5), seed=rng).histories
    model = fitted(sample)
    assert (model.verdict, model.herding_share) == ("drift", 0)
    assert "move away" in model.verdict_sentence


@pytest.mark.parametrize("name", ["cascade", "herding_and_drift"])
def test_intervals_cover_where_the_model_is_incomplete(name):
    truth = world(name, 100)
    scores, score = scores_of(truth.histories, fitted(truth.histories)), truth.intrinsic_score
    assert 0.93 < np.mean((scores["intrinsic_low"] < score) & (score < scores["intrinsic_high"])) < 0.98


ODD_SAMPLES = {
    "no items": lambda _: [],
    "one rating": lambda _: [[1]],
    "one long item": lambda top: [np.random.default_rng(0).integers(1, top + 1, 5000)],
    "all equal": lambda top: [[top] * n for n in (1, 10, 50, 400) * 10],
    "each item constant": lambda top: [[1 + n % top] * n for n in range(1, 80)],
    "sorted": lambda top: [np.repeat(np.arange(1, top + 1), n) for n in range(1, 40)],
    "only the ends": lambda top: np.random.default_rng(0).choice([1, top], (60, 30)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("estimator", ["default", "paper"])
@pytest.mark.parametrize("n_levels", [2, 5, 10])
@pytest.mark.parametrize("name", ODD_SAMPLES)
def test_odd_samples_give_scores_on_the_scale(name, n_levels, estimator):
    settings, sample = (
        HerdingSettings(estimator=estimator),
        Histories.of(ODD_SAMPLES[name](n_levels), n_levels),
    )
    overall = fitted(sample, settings)
    model = fit_category(Weighted.even(sample), overall, settings)
    assert model.sample_ratings == len(sample.levels)
    histories = Histories.of([*items_of(sample), [1, n_levels] * 3000], n_levels)
    scores = score_items(histories, np.arange(len(histories)) % 2, [overall, model], settings)
    assert all(np.isfinite(column).all() for column in scores.values())
    for column in ("bayes_score", "intrinsic_low", "intrinsic_high"):
        assert ((scores[column] >= 1) & (scores[column] <= n_levels)).all(), column
    assert all(np.isfinite(curve.y).all() for curve in sample_curves(sample))


def test_another_scale_is_refused(drift_model):
    with pytest.raises(InputError, match="3 levels, but the overall fit has 5"):
        fit_category(Weighted.even(Histories.of([[1]], 3)), drift_model, SETTINGS)


@pytest.mark.usefixtures("data_dir")
def test_tripadvisor_drifts():
    model = fitted(real_histories("tripadvisor", 100))
    assert model.herding_strength == pytest.approx(1.1, abs=0.2)
    assert (model.verdict, model.c) == ("drift", 2)


def test_half_stars_arriving_late_are_not_taken_for_lasting_influence(data_dir):
    frame = pd.read_csv(data_dir / "dumps" / "ml-latest-small" / "ratings.csv").sort_values("timestamp")
    model = fitted(Histories.of((2 * each for _, each in frame.groupby("movieId")["rating"]), 10), SETTINGS)
    assert (model.verdict, model.c) == ("drift", 2)
    assert model.herding_strength > 1


def test_items_drifting_apart_are_not_taken_for_a_common_decline():
    truths = [world("step_change", seed) for seed in range(100, 106)]
    fits = [scores_of(t.histories, fitted(t.histories))["intrinsic_score"] for t in truths]
    assert (
        abs(np.mean([fit - truth.intrinsic_score for fit, truth in zip(fits, truths, strict=True)])) < 0.015
    )


def test_herding_that_pushes_up_is_not_blamed_for_a_decline():
    rng = np.random.default_rng(100)
    lengths, mu = typical_lengths(3000, rng), typical_mu(3000, rng)
    rising, falling = (
        fitted(simulate(lengths, mu, typical_theta(), seed=rng, trend=trend).histories)
        for trend in (0, -0.07)
    )
    assert rising.shared_trend > 0.1
    assert rising.trend_share > 0.9
    assert falling.herding_share > 0.3
    assert falling.shared_trend < -0.1
    assert falling.trend_share == 0
