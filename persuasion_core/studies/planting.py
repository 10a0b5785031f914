"""Review bombs, boosts and real changes, planted in simulated histories."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from persuasion_core.errors import InputError
from persuasion_core.histories import Histories

LEAST_RATINGS = 50  # of an item that is planted in
_DAY = 86_400
_BOMB_DAYS, _BOOST_DAYS = 7, 21
_RUSH, _RUSH_DAYS, _FOLLOWING, _CHANGED_MEAN = 40, 3, 60, 0.3


class Planted(NamedTuple):
    """Ratings added to one item, with their times in seconds."""

    kind: str
    item: int
    levels: NDArray[np.int64]
    times: NDArray[np.int64]


def plant(
    histories: Histories, times: NDArray[np.int64], wanted: dict[str, int], random: np.random.Generator
) -> list[Planted]:
    """So many of each kind: a `bomb` or `change` in the better half of items, a `boost` in the worst."""
    long_items = np.flatnonzero(histories.lengths >= LEAST_RATINGS)
    by_mean = long_items[np.argsort((histories.totals() / histories.lengths)[long_items])]
    poor, good = (
        list(random.permutation(part))
        for part in (by_mean[: len(by_mean) // 4], by_mean[len(by_mean) // 2 :])
    )
    if wanted["boost"] > len(poor) or wanted["bomb"] + wanted["change"] > len(good):
        raise InputError(
            f"A category has room for {len(poor):,} boosts, and {len(good):,} bombs and changes, since "
            f"they go in items with {LEAST_RATINGS} ratings or more. Plant fewer, or simulate more."
        )
    planted = []
    for kind, count in wanted.items():
        for item in (int((poor if kind == "boost" else good).pop()) for _ in range(count)):
            own = times[histories.offsets[item] : histories.offsets[item + 1]]
            planted.append(Planted(kind, item, *_ratings(kind, own, histories.n_levels - 1, random)))
    return planted


def _ratings(
    kind: str, own: NDArray[np.int64], top: int, random: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    if kind == "change":  # a rush of poor ratings, and then as poor ones at the item's usual pace
        pause = (own[-1] - own[0]) // len(own)
        rush = own[-1] + _DAY + np.sort(random.integers(0, _RUSH_DAYS * _DAY, _RUSH))
        times = np.append(rush, rush[-1] + pause * np.arange(1, _FOLLOWING + 1))
        return random.binomial(top, _CHANGED_MEAN, len(times)), times
    count, days = max(20, len(own) // 5), _BOMB_DAYS if kind == "bomb" else _BOOST_DAYS
    start = own[int(random.uniform(0.4, 1) * len(own))]
    return np.full(count, 0 if kind == "bomb" else top), start + np.sort(
        random.integers(0, days * _DAY, count)
    )
