"""The search for incidents beside `ruptures`, on real histories of which 5% have a planted bomb.

`ruptures` looks for changes in the mean by PELT: with its usual class `Pelt`, or the compiled `KernelCPD`.
"""

import time
from bisect import bisect_left

import numpy as np
import pandas as pd
import ruptures

from benchmarks.real_data import real_set, shuffled
from persuasion_core.histories import Histories, Ratings, offsets_of
from persuasion_core.incidents.calendar import Calendar, activity_by_day
from persuasion_core.incidents.find import Incidents, find_incidents
from persuasion_core.incidents.settings import IncidentSettings
from persuasion_core.studies.planting import LEAST_RATINGS, plant

SETS = ("tripadvisor", "imdb-users", "yelp", "steam")  # those on which planted bombs are judged
_SEARCHES = {"Pelt": ruptures.Pelt("l2", min_size=5), "KernelCPD": ruptures.KernelCPD("linear", min_size=5)}
_PENALTIES = np.arange(4, 200, 1.0)


def measure(name: str, search: str, seed: int) -> dict[str, float]:
    """CPU seconds and bombs found, on one set's items with 50 ratings or more.

    False alarms are counted on the same ratings, shuffled. The penalty of `ruptures` is the lowest that gives
    it no more of them than ours has. It has found a bomb if one segment holds half of it, and little else.
    """
    frame = real_set(name).sort_values(["item_id", "time"], ignore_index=True)
    frame = frame[frame.groupby("item_id")["rating"].transform("size") >= LEAST_RATINGS]
    frame = frame[["item_id", "time"]].assign(rating=frame["rating"] - frame["rating"].min())
    calm = _ratings(shuffled(frame, seed))
    bombed, is_planted = _bombed(frame, seed)
    alarms = len(set(_ours(calm).item))
    penalty = _lowest_penalty(calm, alarms)

    start = time.process_time()
    aside = _ours(bombed).set_aside(len(is_planted))
    middle = time.process_time()
    ends = _theirs(bombed, search, penalty)
    seconds = {"our_seconds": middle - start, "their_seconds": time.process_time() - middle}

    bombs, marks = (np.split(flags, bombed.histories.offsets[1:-1]) for flags in (is_planted, aside))
    hit = [item for item, bomb in enumerate(bombs) if bomb.any()]
    return seconds | {
        "alarms": alarms,
        "bombs": len(hit),
        "our_found": sum(marks[item][bombs[item]].mean() >= 0.5 for item in hit),
        "their_found": sum(_is_cut_out(bombs[item], ends[item]) for item in hit),
    }


def _ours(ratings: Ratings) -> Incidents:
    calendar = Calendar.of(*activity_by_day(ratings.times, ratings.histories.offsets))
    return find_incidents(ratings, calendar, IncidentSettings())


def _theirs(ratings: Ratings, search: str, penalty: float) -> list[list[int]]:
    signals = (ratings.histories.ratings(item).astype(float) for item in range(len(ratings.histories)))
    return [_SEARCHES[search].fit(signal / max(signal.std(), 0.1)).predict(pen=penalty) for signal in signals]


def _lowest_penalty(calm: Ratings, alarms: int) -> float:
    """An alarm is a segment with another on each side, as a bomb in the past is."""

    def is_calm(penalty: float) -> bool:
        return sum(len(ends) > 2 for ends in _theirs(calm, "KernelCPD", penalty)) <= alarms

    return float(_PENALTIES[bisect_left(_PENALTIES[:-1], True, key=is_calm)])


def _is_cut_out(is_planted: np.ndarray, ends: list[int]) -> bool:
    parts = np.split(is_planted, ends[:-1])
    return any(part.sum() >= is_planted.sum() / 2 and part.mean() >= 0.5 for part in parts)


def _ratings(frame: pd.DataFrame) -> Ratings:
    levels = frame["rating"].to_numpy()
    histories = Histories(levels, offsets_of(frame.groupby("item_id").size()), levels.max() + 1)
    times = frame["time"].to_numpy("datetime64[us]").astype(np.int64)
    return Ratings.anonymous(histories, times, dated=True)


def _bombed(frame: pd.DataFrame, seed: int) -> tuple[Ratings, np.ndarray]:
    real, ids = _ratings(frame), frame["item_id"].unique()
    wanted = {"bomb": len(ids) // 20, "boost": 0, "change": 0}
    planted = plant(real.histories, real.times // 10**6, wanted, np.random.default_rng(seed))
    bombs = pd.concat(
        pd.DataFrame({"item_id": ids[item], "rating": levels, "time": pd.to_datetime(times, unit="s")})
        for _, item, levels, times in planted
    )
    both = pd.concat([frame.assign(planted=False), bombs.assign(planted=True)])
    both = both.sort_values(["item_id", "time"])
    return _ratings(both), both["planted"].to_numpy()
