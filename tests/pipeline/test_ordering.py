from collections import Counter

import numpy as np
import pytest

from persuasion_core.hashing import scatter
from persuasion_core.stages.ordering import order_ratings
from persuasion_core.stages.repeats import find_repeats

HASHES = scatter(np.arange(1, 10_001, dtype=np.uint64))


def ordered(item, hashes, time, level, seed):
    order = order_ratings(item, hashes, time, level, np.zeros(len(item), np.uint64), seed)
    return level[order], time[order]


def random_rows(seed, count=500):
    random = np.random.default_rng(seed)
    return (
        random.integers(0, 12, count),
        random.integers(-9, 9, count) * 10**14,
        random.integers(0, 10, count),
    )


@pytest.mark.parametrize("seed", range(10))
def test_ratings_come_out_in_time_order_whatever_order_they_went_in(seed):
    item, time, level = random_rows(seed)
    levels, times = ordered(item, HASHES, time, level, 0)
    assert list(zip(np.sort(item), times, strict=True)) == sorted(zip(item, time, strict=True))
    assert Counter(zip(np.sort(item), times, levels, strict=True)) == Counter(
        zip(item, time, level, strict=True)
    )
    order = np.random.default_rng(seed).permutation(len(item))
    assert ordered(item[order], HASHES, time[order], level[order], 0)[0].tolist() == levels.tolist()


def test_reviewers_come_out_in_one_order_whatever_order_they_went_in():
    item, time, level = random_rows(0, 3000)
    reviewer, turned = HASHES[:3000], np.random.default_rng(0).permutation(3000)
    first = order_ratings(item, HASHES, time, level, reviewer, 0)
    second = order_ratings(item[turned], HASHES, time[turned], level[turned], reviewer[turned], 0)
    assert first.tolist() == turned[second].tolist()


def test_a_tie_keeps_its_order_when_other_items_and_times_come_and_go():
    item, time, level = random_rows(0)
    levels, times = ordered(item, HASHES, time, level, 0)
    part = (item == 7) & (time > 0)
    alone, _ = ordered(item[part] * 0, HASHES[7:], time[part], level[part], 0)
    assert alone.tolist() == levels[(np.sort(item) == 7) & (times > 0)].tolist()
    assert ordered(item, HASHES, time, level, 1)[0].tolist() != levels.tolist()


def test_every_order_of_a_tie_is_equally_likely():
    item, level = np.repeat(np.arange(6000), 3), np.tile([0, 1, 2], 6000)
    levels, _ = ordered(item, HASHES, np.zeros(len(item), np.int64), level, 0)
    orders = Counter(map(tuple, levels.reshape(-1, 3)))
    assert len(orders) == 6
    assert all(900 < count < 1100 for count in orders.values())


@pytest.mark.parametrize("seed", range(10))
def test_repeats_match_a_dictionary(seed):
    item, time, level = random_rows(seed, 3000)
    random = np.random.default_rng(seed + 100)
    key = scatter(random.integers(0, 4, len(item)).astype(np.uint64))
    has_id, version = random.random(len(item)) < 0.3, random.permutation(len(item))
    latest = {}
    for row in np.argsort(version):
        detail = "review" if has_id[row] else (time[row], level[row])
        latest[(item[row], key[row], detail) if key[row] else row] = row
    repeats = find_repeats(
        HASHES[item], key, has_id, key, time, level, version, np.zeros(len(item), np.int32), []
    ).repeats
    assert sorted(set(range(len(item))) - set(repeats)) == sorted(latest.values())
    assert 0 < len(repeats) == len(set(repeats))
