"""How busy the whole site was on each day, and whether the times are real dates at all."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from persuasion_core.histories import DAY
from persuasion_core.jit import kernel

# An item adds at most this many ratings to a day, so that a bomb does not pass for a busy day.
MOST_PER_ITEM = 3
_FIRST_REAL_DAY = 1157  # March 1973: earlier times are small numbers, such as 0, 1, 2
_LEAST_SPAN, _APART, _COARSE_SHARE = 14, 7, 0.9


@dataclass(frozen=True)
class Calendar:
    """`activity[d]` is the site's activity before the day `first + d`. Days count from 1970."""

    first: int
    activity: NDArray[np.float64]
    dated: bool  # the times are fine enough, and span long enough, to show a rush of ratings

    @classmethod
    def of(cls, days: NDArray[np.int64], activity: NDArray[np.int64]) -> Self:
        """From the distinct days on which anything was rated, in order, and the activity on each."""
        daily = np.zeros(days[-1] - days[0] + 2)
        daily[days - days[0] + 1] = activity
        # Times given to the week, month or year leave every day alone.
        gaps = np.diff(days, prepend=days[0] - _APART, append=days[-1] + _APART)
        alone = np.mean(np.minimum(gaps[:-1], gaps[1:]) >= _APART)
        dated = days[-1] >= _FIRST_REAL_DAY and days[-1] - days[0] >= _LEAST_SPAN and alone < _COARSE_SHARE
        return cls(int(days[0]), np.cumsum(daily), bool(dated))

    @property
    def last(self) -> int:
        """The day of the run's latest rating."""
        return self.first + len(self.activity) - 2


def activity_by_day(
    times: NDArray[np.int64], offsets: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The days on which some items were rated, and their activity on each."""
    first = int(times.min()) // DAY
    activity = np.zeros(times.max() // DAY - first + 1, np.int64)
    _add_activity(np.require(times, np.int64, ["C", "W"]), offsets, first, activity)
    days = np.flatnonzero(activity)
    return days + first, activity[days]


@kernel
def _add_activity(
    times: NDArray[np.int64], offsets: NDArray[np.int64], first: int, activity: NDArray[np.int64]
) -> None:
    for item in range(len(offsets) - 1):
        latest, earlier = -1, 0  # the day of the item's last rating, and how many came before it on that day
        for time in times[offsets[item] : offsets[item + 1]]:
            day = time // DAY - first
            latest, earlier = day, (earlier + 1) * (day == latest)
            activity[day] += earlier < MOST_PER_ITEM
