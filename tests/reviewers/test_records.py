"""The exchange by reviewer, against slow and obvious versions."""

import numpy as np
import pytest

from persuasion_core.histories import Histories
from persuasion_core.reviewers.evidence import elsewhere, linked_items
from persuasion_core.reviewers.records import UNIT, records, residuals


def drawn(seed, size=300):
    """Ratings sorted by item. Some people rate one item twice."""
    random = np.random.default_rng(seed)
    return random, random.integers(0, 40, size).astype(np.int32), np.sort(random.integers(0, 25, size))


@pytest.mark.parametrize("seed", range(5))
def test_a_record_sums_the_reviewers_other_items(seed):
    random, reviewer, item = drawn(seed)
    counts = random.random(len(item)) < 0.9  # the rest are set aside
    residual = random.integers(-4 * UNIT, 4 * UNIT, len(item)) * counts
    mass = random.integers(1, UNIT, len(item)) * counts
    for n, record in enumerate(records(reviewer, item, residual, mass)):
        own = reviewer == reviewer[n]
        others = own & (item != item[n])
        assert record["items"] == len(set(item[own & counts]))
        assert record["lead"] == pytest.approx(residual[others].sum() / UNIT)
        assert record["mass"] == pytest.approx(mass[others].sum() / UNIT)


def test_a_reviewer_of_a_million_ratings_overflows_nothing():
    size = 1_000_000
    found = records(np.zeros(size, np.int32), np.arange(size), np.full(size, 10 * UNIT), np.full(size, UNIT))
    assert set(found[["items", "lead", "mass"]].tolist()) == {(size, 10.0 * (size - 1), size - 1.0)}


def test_an_items_only_rating_shows_nothing_of_its_reviewer():
    residual, mass = residuals(Histories.of([[5], [1, 3, 5, 5]]))
    assert (residual / UNIT).tolist() == [0, -2.5, -0.5, 1.5, 1.5]
    np.testing.assert_allclose(mass / UNIT, [0, 0.75, 0.75, 0.75, 0.75], atol=0.001)


@pytest.mark.parametrize("seed", range(5))
def test_what_an_incidents_reviewers_did_elsewhere(seed):
    random, reviewer, item = drawn(seed)
    day = random.integers(-30, 30, len(item)).astype(np.int32)
    inside = np.flatnonzero(random.random(len(item)) < 0.2)
    since, until = day[inside] - 3, day[inside] + 2
    first_time, sizes, rated = elsewhere(reviewer, item, day, inside, since, until)
    for k, (n, found) in enumerate(zip(inside, np.split(rated, np.cumsum(sizes)), strict=False)):
        own = reviewer == reviewer[n]
        assert first_time[k] == (day[own].min() >= since[k])
        assert sorted(found) == sorted(item[own & (item != item[n]) & (day >= since[k]) & (day < until[k])])


def test_an_item_is_linked_by_distinct_reviewers():
    rating, item = np.array([0, 1, 2, 0, 0, 0, 1]), np.array([7, 7, 7, 8, 8, 8, 8])
    assert linked_items(rating, item, reviewers=20) == 1
    assert linked_items(rating, item, reviewers=40) == 0
