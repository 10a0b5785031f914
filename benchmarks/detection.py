"""The search for incidents beside `ruptures`, on the same real histories with and without a planted bomb."""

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

_PENALTIES = np.arange(4, 40, 0.5)


def measure(seed: int) -> dict[str, float]:
    """TripAdvisor's hotels with 50 ratings or more. False alarms are counted on their ratings shuffled.

    `ruptures` runs its compiled PELT on a change in the mean. Its penalty is the lowest that gives it no more
    false alarms than ours has. It has found a bomb if one segment holds half of it, and is mostly that bomb.
    """
    frame = real_set("tripadvisor").sort_values(["item_id", "time"], ignore_index=True)
    frame = frame[frame.groupby("item_id")["rating"].transform("size") >= LEAST_RATINGS]
    calm, real = _ratings(shuffled(frame, seed)), _ratings(frame)
    bombed, is_planted = _bombed(frame, real, seed)

    alarms = len(set(_ours(calm).item))
    penalty = _lowest_penalty(calm, alarms)
    start = time.process_time()
    aside = _ours(bombed).set_aside(len(is_planted))
    middle = time.process_time()
    segments = _theirs(bombed, penalty)
    seconds = {"our_seconds": middle - start, "their_seconds": time.process_time() - middle}

    ours, theirs, offsets = [], [], bombed.histories.offsets
    for item, ends in enumerate(segments):
        own = slice(offsets[item], offsets[item + 1])
        if size := is_planted[own].sum():
            ours.append(aside[own][is_planted[own]].mean() >= 0.5)
            parts = np.split(is_planted[own], ends[:-1])
            theirs.append(any(part.sum() >= size / 2 and part.mean() >= 0.5 for part in parts))
    return seconds | {
        "our_found": float(np.mean(ours)),
        "their_found": float(np.mean(theirs)),
        "alarms": alarms,
    }


def _ratings(frame: pd.DataFrame) -> Ratings:
    histories = Histories(frame["rating"].to_numpy() - 1, offsets_of(frame.groupby("item_id").size()), 5)
    times = frame["time"].to_numpy("datetime64[us]").astype(np.int64)
    return Ratings(histories, times, np.zeros(len(times), np.uint64), dated=True)


def _bombed(frame: pd.DataFrame, real: Ratings, seed: int) -> tuple[Ratings, np.ndarray]:
    wanted, ids = {"bomb": 300, "boost": 0, "change": 0}, frame["item_id"].unique()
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


def _theirs(ratings: Ratings, penalty: float) -> list[list[int]]:
    signals = (ratings.histories.ratings(item).astype(float) for item in range(len(ratings.histories)))
    return [
        ruptures.KernelCPD("linear", min_size=5).fit(signal / max(signal.std(), 0.1)).predict(pen=penalty)
        for signal in signals
    ]


def _lowest_penalty(calm: Ratings, alarms: int) -> float:
    """An alarm is a segment with another on each side, as a bomb in the past is."""

    def is_calm(penalty: float) -> bool:
        return sum(len(ends) > 2 for ends in _theirs(calm, penalty)) <= alarms

    return float(_PENALTIES[min(bisect_left(_PENALTIES, True, key=is_calm), len(_PENALTIES) - 1)])
