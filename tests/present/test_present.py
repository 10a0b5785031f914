from dataclasses import replace

import numpy as np
import pytest

from persuasion_core.histories import DAY, Histories, Ratings, Sample, offsets_of
from persuasion_core.present import days as day
from persuasion_core.present import model as at
from persuasion_core.present.columns import CHANGES
from persuasion_core.present.days import days_of
from persuasion_core.present.fit import fit_present
from persuasion_core.present.items import score_items
from persuasion_core.present.kalman import filtered


def ratings_of(levels, days, lengths):
    histories = Histories(np.asarray(levels, np.uint8), offsets_of(lengths), 10)
    return Ratings.anonymous(histories, (19_000 + np.asarray(days)) * DAY, True)


@pytest.fixture(scope="module")
def walks():
    """Quality walks by 0.05 of the scale in a year. The ratings, their fit, and each item's last quality."""
    random = np.random.default_rng(0)
    gaps = random.integers(0, 12, (800, 150))
    quality = random.normal(0.5, 0.08, (800, 1)) + np.cumsum(
        random.normal(0, 0.05 * np.sqrt(gaps / 365)), axis=1
    )
    ratings = ratings_of(
        random.binomial(9, quality.clip(0, 1)).ravel(), gaps.cumsum(axis=1).ravel(), [150] * 800
    )
    return ratings, fit_present(Sample(**vars(ratings), presence=np.ones(800)), None), 1 + 9 * quality[:, -1]


def scores(ratings, model):
    count = len(ratings.histories)
    return score_items(ratings, np.zeros(count, np.int64), [model], np.zeros(count))


def test_the_filter_matches_the_joint_normal_distribution(walks):
    ratings, model, _ = walks
    model = replace(
        model,
        parameters=np.append(model.parameters[: at.NOISE], np.log([0.05, 0.01, *[1e-3] * 2, *[1e-5] * 3])),
    )
    days, p = days_of(ratings), model.natural()
    rows = days.rows[: days.offsets[1]].astype(float)
    walked = np.cumsum(
        rows[:, [day.ELAPSED, day.AGEING, day.WEIGHT]] @ p[[at.BY_DAY, at.BY_AGE, at.BY_RATING]]
    )
    level = p[at.SPREAD] + np.minimum.outer(walked, walked)
    fading = p[at.FADING] * np.exp(
        -np.abs(np.subtract.outer(rows[:, day.AGE], rows[:, day.AGE])) / at.FADE_DAYS
    )
    weights = np.linalg.solve(
        level + fading + np.diag(p[at.DAILY] + p[at.NOISE] / rows[:, day.WEIGHT]), level[-1]
    )
    mean = p[at.MEAN] + rows[:, day.TERMS :] @ p[at.TREND : at.NOISE]

    known = filtered(days, p[None], np.zeros(800, np.int64), most=np.inf)
    assert known.quality[len(rows) - 1] == pytest.approx(
        mean[-1] + weights @ (rows[:, day.VALUE] - mean), abs=1e-6
    )
    assert known.quality_variance[len(rows) - 1] == pytest.approx(
        level[-1, -1] - weights @ level[-1], rel=1e-4
    )


def test_known_variances_are_recovered_and_intervals_are_honest(walks):
    ratings, model, truth = walks
    p, found = model.natural(), scores(ratings, model)
    assert p[at.NOISE] == pytest.approx(0.24 / 9, rel=0.05)
    assert np.sqrt(365 * (p[at.BY_DAY] + p[at.BY_RATING] / 5.5)) == pytest.approx(0.05, rel=0.2)
    assert 0.9 <= np.mean((found["ranking_low"] <= truth) & (truth <= found["ranking_high"])) <= 0.98
    plain = ratings.histories.totals() / 150
    assert np.std(found["ranking_score"] - truth) < 0.7 * np.std(plain - truth)


def test_one_day_has_a_bounded_say_however_many_ratings_it_brings(walks):
    def score(count):
        ratings = ratings_of([7, 8] * 100 + [0] * count, [*range(0, 1000, 5), *[1000] * count], [200 + count])
        return scores(ratings, walks[1])["ranking_score"][0]

    assert 0 < score(0) - score(30) < 0.75
    assert score(0) - score(100_000) < 0.75


def test_a_clear_change_is_dated_and_steady_items_have_none(walks):
    random = np.random.default_rng(1)
    quality = np.full((300, 200), 0.6)
    quality[0, 120:], quality[1, 120:] = 0.35, 0.85
    found = scores(
        ratings_of(random.binomial(9, quality).ravel(), [*range(0, 1000, 5)] * 300, [200] * 300), walks[1]
    )
    assert [CHANGES[change] for change in found["quality_change"][:2]] == ["worse", "better"]
    np.testing.assert_allclose(found["changed_since"][:2].astype(np.int64) / DAY - 19_000, 600, atol=30)
    assert np.count_nonzero(found["quality_change"][2:]) <= 2
    assert np.isnat(found["changed_since"]).tolist() == (found["quality_change"] == 0).tolist()


def test_a_model_survives_json(walks):
    np.testing.assert_array_equal(at.PresentModel.from_json(walks[1].to_json()).natural(), walks[1].natural())
