"""Finding incidents, and marking the ratings that they set aside."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from persuasion_core.histories import DAY, Ratings
from persuasion_core.incidents import scan, screen
from persuasion_core.incidents.calendar import Calendar
from persuasion_core.incidents.settings import IncidentSettings

UNDECIDED = -1


class Incidents(NamedTuple):
    """One entry an incident, by item and then by date. Means are in levels from 1."""

    item: NDArray[np.int64]
    first: NDArray[np.int64]  # the place of its first rating among all the ratings given
    n_ratings: NDArray[np.int64]
    status: NDArray[np.int64]  # an index into `columns.STATUSES`
    n_expected: NDArray[np.float64]
    mean_inside: NDArray[np.float64]
    mean_outside: NDArray[np.float64]
    evidence: NDArray[np.float64]
    decision: NDArray[np.int64]  # an index into `columns.DECISIONS`, or UNDECIDED

    def set_aside(self, size: int) -> NDArray[np.bool_]:
        """Whether each of the `size` ratings is set aside by the search."""
        marks, chosen = np.zeros(size, bool), self.status != scan.LASTING
        for first, count in zip(self.first[chosen].tolist(), self.n_ratings[chosen].tolist(), strict=True):
            marks[first : first + count] = True
        return marks


def find_incidents(ratings: Ratings, calendar: Calendar, settings: IncidentSettings) -> Incidents:
    """Every item's incidents. Without real dates there are none."""
    histories, found, first_day = ratings.histories, np.zeros((0, scan.WIDTH)), calendar.first
    if settings.enabled and calendar.dated and len(histories):
        lengths = histories.lengths
        if ratings.times.min() // DAY < first_day or ratings.times.max() // DAY > calendar.last:
            raise ValueError("The calendar does not span these ratings.")  # the kernel checks no bounds
        room = np.minimum(lengths // screen.LEAST_INSIDE, scan.MOST_INCIDENTS).sum() + 1
        found, longest = np.zeros((room, scan.WIDTH)), lengths.max() + 1
        table, days = np.zeros((scan.TABLE_ROWS, longest), np.int64), np.zeros((screen.DAY_ROWS, longest))
        count = scan.scan(
            histories.levels, ratings.times, histories.offsets, first_day,
            calendar.activity, table, days, np.zeros(histories.n_levels), found,
        )  # fmt: skip
        found = found[:count][np.lexsort(found[:count, [scan.START, scan.ITEM]].T)]
    item, start, status, size = found[:, [scan.ITEM, scan.START, scan.STATUS, scan.SIZE]].T.astype(np.int64)
    begins, ends = histories.offsets[item], histories.offsets[item + 1]
    places = zip(begins, ends, (start + first_day) * DAY, strict=True)
    first = begins + np.array([np.searchsorted(ratings.times[a:b], time) for a, b, time in places], np.int64)
    inside, outside = found[:, scan.INSIDE] + 1, found[:, scan.OUTSIDE] + 1
    expected, evidence = found[:, scan.EXPECTED], found[:, scan.EVIDENCE]
    undecided = np.full(len(item), UNDECIDED)
    return Incidents(item, first, size, status, expected, inside, outside, evidence, undecided)
