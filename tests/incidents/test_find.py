import numpy as np
import pytest
from scipy.stats import chi2_contingency, hypergeom, norm

from persuasion_core.histories import DAY, Histories, Ratings
from persuasion_core.incidents import evidence
from persuasion_core.incidents.calendar import Calendar, activity_by_day
from persuasion_core.incidents.columns import STATUSES
from persuasion_core.incidents.find import find_incidents
from persuasion_core.incidents.settings import IncidentSettings
from persuasion_core.jit import kernel

START = 19_000


def usual(days, seed=0, mix=(0.02, 0.03, 0.1, 0.25, 0.6)):
    """One rating on each of these days."""
    return list(zip(days, np.random.default_rng(seed).choice(5, len(days), p=mix) + 1, strict=True))


def ratings_of(*items):
    items = [sorted(item, key=lambda pair: pair[0]) for item in items]
    times = np.array([(START + day) * DAY for item in items for day, _ in item])
    histories = Histories.of([[rating for _, rating in item] for item in items])
    return Ratings(histories, times, np.zeros(len(times), np.uint64), True)


def search(*items):
    ratings = ratings_of(*items)
    calendar = Calendar.of(*activity_by_day(ratings.times, ratings.histories.offsets))
    return find_incidents(ratings, calendar, IncidentSettings()), ratings


def statuses(*items):
    return [STATUSES[status] for status in search(*items)[0].status]


def test_a_bomb_is_set_aside_whole_and_alone():
    calm = usual([day for day in range(400) if not 200 <= day < 203])
    found, ratings = search(usual(range(400), 1), calm + [(200 + n % 3, 1) for n in range(30)])
    assert (found.item.tolist(), found.n_ratings.tolist(), found.mean_inside.tolist()) == ([1], [30], [1])
    assert found.n_expected[0] == pytest.approx(3, abs=0.5)
    assert found.mean_outside[0] == pytest.approx(np.mean([rating for _, rating in calm[100:300]]))
    aside = found.set_aside(len(ratings.times))
    assert set(ratings.times[aside] // DAY - START) == {200, 201, 202}
    assert aside.sum() == 30


def test_an_incident_is_open_then_over_or_lasting():
    bombed = usual(range(200)) + [(200, 1)] * 30
    assert statuses(bombed + usual(range(201, 210))) == ["open"]
    assert statuses(bombed + usual(range(201, 230))) == ["over"]
    assert statuses(bombed + [(day, 1 + day % 2) for day in range(201, 231)]) == ["lasting"]
    assert not search(bombed + [(day, 1) for day in range(201, 231)])[0].set_aside(260).any()


def test_an_incident_ages_by_the_latest_rating_of_any_item():
    bombed = usual(range(200)) + [(200, 1)] * 30
    assert statuses(bombed, usual(range(300))) == ["open"]
    assert statuses(bombed, usual(range(400))) == ["over"]


def test_a_sale_a_slow_change_and_a_launch_are_no_incidents():
    poor = (0.3, 0.2, 0.2, 0.2, 0.1)
    sale = usual(range(400)) + usual([200, 201, 202] * 60, 1)
    change = usual(range(200)) + usual(range(200, 400), 1, poor)
    launch = usual(range(0, 300, 15)) + usual([300 + int(n**2 / 4000) for n in range(800)], 1, poor)
    assert statuses(sale, change, launch) == []


def test_a_bomb_that_dwarfs_its_item_is_no_launch():
    assert statuses(usual(range(0, 300, 3)) + [(300, 1)] * 5000) == ["open"]


def test_a_day_that_is_busy_for_the_whole_site_is_no_rush():
    item = usual(range(200)) + [(200, 1)] * 6
    quiet = [usual(range(seed, 200, 20), seed) for seed in range(20)]
    assert statuses(item, *quiet) == ["open"]
    assert statuses(item, *(other + usual([200] * 3) for other in quiet)) == []


def test_each_of_several_bombs_is_found():
    found, _ = search(usual(range(0, 1500, 2)) + [(day, 1) for day in (301, 701, 1101) for _ in range(20)])
    assert found.n_ratings.tolist() == [20, 20, 20]


@pytest.mark.parametrize("seed", range(20))
def test_incidents_of_any_history_lie_apart_and_within_it(seed):
    random = np.random.default_rng(seed)
    bursts = [
        (day + random.integers(4), level)
        for day, level in random.integers(1, (900, 6), (30, 2))
        for _ in range(12)
    ]
    found, ratings = search(usual(range(0, 900, 1 + seed % 4), seed) + bursts)
    assert len(found.first)
    assert (found.first[1:] >= (found.first + found.n_ratings)[:-1]).all()
    for first, size, mean in zip(found.first, found.n_ratings, found.mean_inside, strict=True):
        assert ratings.histories.levels[first : first + size].mean() + 1 == pytest.approx(mean)


@pytest.mark.parametrize(
    ("days", "dated"),
    [
        (range(START, START + 100), True),
        (range(START, START + 900, 30), False),
        (range(START, START + 900, 7), False),
        ([START], False),
        (range(300), False),
    ],
)
def test_which_times_are_dates(days, dated):
    assert Calendar.of(np.array(days), np.ones(len(days), np.int64)).dated == dated


def test_the_evidence_matches_outside_tests_on_thumbs():
    contrast = kernel(lambda pooled: evidence.contrast(pooled, 5, 0.0, 197 / 200))
    inside, outside = np.array([5.0, 0]), np.array([3.0, 197])
    found = contrast(inside + outside) * np.sqrt(1 + 5 * 200 / 205 / 150)
    g_test = chi2_contingency([inside, outside], correction=False, lambda_="log-likelihood").statistic
    assert found == pytest.approx(np.sqrt(g_test), rel=1e-3)
    assert found == pytest.approx(norm.isf(hypergeom.sf(4, 205, 8, 5)), rel=0.12)
