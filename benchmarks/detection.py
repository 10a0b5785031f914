"""The search for incidents beside `ruptures`, on real histories of which 5% have a planted bomb."""

import time
from bisect import bisect_left
from typing import NamedTuple

import numpy as np
import pandas as pd
import ruptures

from benchmarks.real_data import real_set, shuffled
from persuasion_core.histories import Histories, Ratings, offsets_of
from persuasion_core.incidents.calendar import Calendar, activity_by_day
from persuasion_core.incidents.find import Incidents, find_incidents
from persuasion_core.incidents.settings import IncidentSettings
from persuasion_core.studies.planting import LEAST_RATINGS, plant

_SETS = ("tripadvisor", "yelp")
_SEARCHES = {"Pelt": ruptures.Pelt("l2", min_size=5), "KernelCPD": ruptures.KernelCPD("linear", min_size=5)}
_PENALTIES = np.arange(4, 40, 0.5)


class Found(NamedTuple):
    """A method's CPU seconds on the bombed histories, and the share of the bombs that it found."""

    seconds: float
    share: float


def measure(seed: int) -> tuple[int, dict[str, Found]]:
    """Our false alarms and each method's result, on TripAdvisor's and Yelp's items with 50 ratings or more.

    False alarms are counted on the same ratings, shuffled. `ruptures` looks for changes in the mean, by its
    usual search `Pelt` and by the compiled `KernelCPD`. Their penalty is the lowest that gives no more false
    alarms than ours. They have found a bomb if one segment holds half of it, and is mostly that bomb.
    """
    frame = pd.concat(real_set(name).assign(item_id=lambda f, n=name: n + f["item_id"]) for name in _SETS)
    frame = frame.sort_values(["item_id", "time"], ignore_index=True)[["item_id", "rating", "time"]]
    frame = frame[frame.groupby("item_id")["rating"].transform("size") >= LEAST_RATINGS]
    calm = _ratings(shuffled(frame, seed))
    bombed, is_planted = _bombed(frame, _ratings(frame), seed)
    cuts = bombed.histories.offsets[1:-1]
    bombs = {item: marks for item, marks in enumerate(np.split(is_planted, cuts)) if marks.any()}
    alarms = len(set(_ours(calm).item))
    penalty = _lowest_penalty(calm, alarms)

    start = time.process_time()
    aside = _ours(bombed).set_aside(len(is_planted))
    seconds, by_item = time.process_time() - start, np.split(aside, cuts)
    found = {"ours": Found(seconds, float(np.mean([by_item[j][bombs[j]].mean() >= 0.5 for j in bombs])))}
    for name in _SEARCHES:
        start = time.process_time()
        ends = _theirs(bombed, name, penalty)
        seconds = time.process_time() - start
        found[name] = Found(seconds, float(np.mean([_is_cut_out(bombs[j], ends[j]) for j in bombs])))
    return alarms, found


def _is_cut_out(is_planted: np.ndarray, ends: list[int]) -> bool:
    parts = np.split(is_planted, ends[:-1])
    return any(part.sum() >= is_planted.sum() / 2 and part.mean() >= 0.5 for part in parts)


def _ratings(frame: pd.DataFrame) -> Ratings:
    histories = Histories(frame["rating"].to_numpy() - 1, offsets_of(frame.groupby("item_id").size()), 5)
    times = frame["time"].to_numpy("datetime64[us]").astype(np.int64)
    return Ratings(histories, times, np.zeros(len(times), np.uint64), dated=True)


def _bombed(frame: pd.DataFrame, real: Ratings, seed: int) -> tuple[Ratings, np.ndarray]:
    wanted, ids = {"bomb": len(real.histories) // 20, "boost": 0, "change": 0}, frame["item_id"].unique()
    bombs = [
        pd.DataFrame({"item_id": ids[item], "rating": levels + 1, "time": pd.to_datetime(times, unit="s")})
        for _, item, levels, times in plant(
            real.histories, real.times // 10**6, wanted, np.random.default_rng(seed)
        )
    ]
    both = pd.concat([frame.assign(planted=False), pd.concat(bombs).assign(planted=True)])
    both = both.sort_values(["item_id", "time"])
    return _ratings(both), both["planted"].to_numpy()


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

    return float(_PENALTIES[min(bisect_left(_PENALTIES, True, key=is_calm), len(_PENALTIES) - 1)])
