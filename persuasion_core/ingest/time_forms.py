"""How each file writes its times, where one value alone cannot tell."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from persuasion_core.errors import InputError
from persuasion_core.ingest import rows
from persuasion_core.ingest.source import Source
from persuasion_core.ingest.tally import Tally
from persuasion_core.ingest.times import LIKELY

_NEAR_DAYS = 180


class TimeForm(NamedTuple):
    """The flags of a file's rows that take their other reading, and of those that are refused."""

    other: int
    refused: int


def time_forms(sources: Sequence[Source], tallies: Sequence[Tally], day_first: bool | None) -> list[TimeForm]:
    """Each source's form. A time such as 1970 or 2099 that stands apart from real ones is a placeholder."""
    days = [day for tally in tallies for span in tally.spans.values() for day in span]
    runs_on = any(abs(day - end // rows.DAY) < _NEAR_DAYS for day in days for end in LIKELY)
    uncertain = rows.UNLIKELY | rows.CODED
    dated = any(t.rows > t.flagged(uncertain) or t.flagged(rows.CODED) > t.rows / 2 for t in tallies)
    coded = rows.CODED if dated else 0  # or else the numbers only count the reviews
    placeholder = rows.UNLIKELY if dated and not runs_on else 0
    return [
        TimeForm(coded | rows.SWAPPABLE, placeholder | rows.MONTH_FIRST_ONLY)
        if first
        else TimeForm(coded, placeholder | rows.DAY_FIRST_ONLY)
        for first in _day_first(sources, tallies, day_first)
    ]


def _day_first(sources: Sequence[Source], tallies: Sequence[Tally], setting: bool | None) -> list[bool]:
    """Whether each file writes the day first: by its own dates, else the setting, else files like it."""
    votes = [tally.flagged(rows.DAY_FIRST_ONLY) - tally.flagged(rows.MONTH_FIRST_ONLY) for tally in tallies]
    layouts = [
        (s.dialect.delimiter, *sorted((r, c.name) for r, c in s.layout.columns.items())) for s in sources
    ]
    shown: dict[tuple, set[bool]] = defaultdict(set)
    year_last = set()
    for layout, vote, tally in zip(layouts, votes, tallies, strict=True):
        shown[layout] |= {vote > 0} if vote else set()
        if tally.flagged(rows.YEAR_FIRST | rows.UNLIKELY) < tally.rows:
            year_last.add(layout)
    orders = []
    for source, tally, layout, vote in zip(sources, tallies, layouts, votes, strict=True):
        if setting is None and tally.flagged(rows.YEAR_FIRST) and layout not in year_last:
            raise InputError(
                f"{source.name}: its dates do not show whether 11-12-13 begins with the year, the day or the "
                "month. For the year, pass --set input.time_format=%y-%m-%d with the file's separators. "
                "For the day, --set input.day_first=true, and for the month, --set input.day_first=false"
            )
        if vote or setting is not None or not tally.flagged(rows.SWAPPABLE):
            orders.append(vote > 0 if vote else bool(setting))
        elif len(shown[layout]) == 1:
            orders.append(True in shown[layout])
        else:
            raise InputError(
                f"{source.name}: its dates do not show whether 01/02/2024 is 1 February or January 2. "
                "For the first, pass --set input.day_first=true or else --set input.day_first=false"
            )
    return orders
