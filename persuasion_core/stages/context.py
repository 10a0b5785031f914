"""What every stage after the ordering knows: the settings, the scale, the calendar and the categories."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.errors import InputError
from persuasion_core.incidents.calendar import Calendar
from persuasion_core.ingest.decisions import Decisions
from persuasion_core.scale import Scale
from persuasion_core.settings import Settings

MAX_CATEGORIES = 20_000
_GROUP_RATINGS = 1_000_000
# Beside its ratings, a category costs as much as this many more: with a fit of its own, and without.
_LEAST_WORK, _SMALL_WORK = 5_000, 50


@dataclass(frozen=True)
class Context:
    """A category's `index` is its place in `categories`. A group is a range of them, which one task fits."""

    settings: Settings
    scale: Scale
    calendar: Calendar
    categories: pa.Array  # in order
    offered: NDArray[np.int64]  # the ratings that each could give to a sample
    is_small: NDArray[np.bool_]  # it gets no fit of its own
    group: NDArray[np.int32]
    decisions: Decisions

    @classmethod
    def of(
        cls,
        counts: pa.Table,
        activity: pa.Table,
        settings: Settings,
        scale: Scale,
        cores: int,
        decisions: Decisions,
    ) -> Self:
        """From the run's COUNTS and ACTIVITY. The groups get about equal work."""
        counts = counts.filter(pc.field("items") > 0).sort_by("category")
        if len(counts) > MAX_CATEGORIES:
            raise InputError(
                f"The items fall into {len(counts):,} categories, and a run takes up to {MAX_CATEGORIES:,}. "
                "Name a coarser column with --set input.category=NAME, or none with input.category=none."
            )
        offered = counts["offered"].to_numpy()
        is_small = (counts["kept"].to_numpy() < settings.sample.min_ratings) & (len(counts) > 1)
        work = np.minimum(offered, settings.sample.ratings) + np.where(is_small, _SMALL_WORK, _LEAST_WORK)
        groups = max(2 * cores, work.sum() // _GROUP_RATINGS)
        _, group = np.unique((np.cumsum(work) - work // 2) * groups // work.sum(), return_inverse=True)
        calendar = Calendar.of(*(activity.sort_by("day")[name].to_numpy() for name in ("day", "activity")))
        categories = counts["category"].combine_chunks()
        return cls(
            settings, scale, calendar, categories, offered, is_small, group.astype(np.int32), decisions
        )

    @property
    def groups(self) -> int:
        """The number of groups."""
        return int(self.group[-1]) + 1

    def index_of(self, rows: pa.Table) -> NDArray[np.int64]:
        """The index of each row's `category`."""
        return np.asarray(pc.index_in(rows["category"], self.categories), np.int64)
