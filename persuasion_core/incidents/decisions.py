"""People's decisions on which ratings count. They overrule the search."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from persuasion_core.histories import DAY, Ratings
from persuasion_core.incidents.columns import DECISIONS
lazy from persuasion_core.incidents import scan
lazy from persuasion_core.incidents.find import UNDECIDED, Incidents

SET_ASIDE = DECISIONS.index("set_aside")


class Decision(NamedTuple):
    """One line of the file. Days count from 1970, and both ends belong to it."""

    line: int
    first_day: int
    last_day: int
    ruling: int  # an index into `columns.DECISIONS`

    @property
    def sets_aside(self) -> bool:
        """Whether it sets its ratings aside, and does not count them."""
        return self.ruling == SET_ASIDE

    def covers(self, times: NDArray[np.int64]) -> slice:
        """The places of its ratings among an item's times."""
        return slice(*np.searchsorted(times, [self.first_day * DAY, (self.last_day + 1) * DAY]))


def overrule(
    ratings: Ratings, found: Incidents, decided: Mapping[int, Sequence[Decision]]
) -> tuple[Incidents, NDArray[np.bool_]]:
    """The incidents, and whether each rating is set aside, once the decisions on these items are applied.

    A stretch that a decision sets aside is an incident too, and takes the place of any that lie within it.
    """
    aside, offsets = found.set_aside(len(ratings.times)), ratings.histories.offsets
    if not decided:
        return found, aside
    rulings = np.full(len(aside), UNDECIDED, np.int8)
    listed, added = np.ones(len(found.item), bool), []
    for item, decisions in decided.items():
        own = slice(offsets[item], offsets[item + 1])
        for decision in decisions:
            rulings[own][decision.covers(ratings.times[own])] = decision.ruling
        aside[own] = np.where(rulings[own] == UNDECIDED, aside[own], rulings[own] == SET_ASIDE)
        if aside[own].all():  # the models score no item without a rating
            aside[own.start], rulings[own.start] = False, UNDECIDED
        for first, stop in _stretches(rulings[own] == SET_ASIDE, own.start):
            within = (found.first >= first) & (found.first + found.n_ratings <= stop)
            if not (within & (found.n_ratings == stop - first)).any():
                listed &= ~within
                added.append(_as_incident(ratings, item, first, stop))
    every = Incidents(*map(np.concatenate, zip([column[listed] for column in found], *added, strict=True)))
    spans = zip(every.first, every.first + every.n_ratings, strict=True)
    every = every._replace(decision=np.array([_ruling_on(rulings[a:b]) for a, b in spans], np.int64))
    order = np.lexsort([every.n_ratings, every.first])
    return Incidents._make(column[order] for column in every), aside


def _stretches(chosen: NDArray[np.bool_], offset: int) -> Iterator[tuple[int, int]]:
    edges = offset + np.flatnonzero(np.diff(chosen, prepend=False, append=False))
    return zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True)


def _as_incident(ratings: Ratings, item: int, first: int, stop: int) -> Incidents:
    """A stretch that the search did not weigh, and so has no evidence."""
    levels, (begin, end) = ratings.histories.levels, ratings.histories.offsets[item : item + 2]
    before, after = levels[begin:first][-scan.AROUND :], levels[stop:end][: scan.AROUND]
    inside, outside = levels[first:stop].mean() + 1, np.append(before, after).mean() + 1
    values = (item, first, stop - first, scan.OVER, np.nan, inside, outside, np.nan, SET_ASIDE)
    return Incidents._make(np.array([value]) for value in values)


def _ruling_on(rulings: NDArray[np.int8]) -> int:
    """An incident is decided once all of its ratings are, and then as most of them."""
    return UNDECIDED if (rulings == UNDECIDED).any() else int(np.bincount(rulings).argmax())
