"""How each file writes its dates, where one value alone cannot tell."""

from collections import defaultdict
from collections.abc import Sequence

from persuasion_core.errors import InputError
from persuasion_core.ingest.dates import ShortDates
from persuasion_core.ingest.settings import InputSettings
from persuasion_core.ingest.source import Source
from persuasion_core.ingest.tally import Tally


def date_orders(
    sources: Sequence[Source], tallies: Sequence[Tally], settings: InputSettings
) -> tuple[bool, ...]:
    """Whether each file writes the day first: by its own dates, else the setting, else files like it."""
    votes = [tally.signs["day first"] - tally.signs["month first"] for tally in tallies]
    layouts = [
        (s.dialect.delimiter, *sorted((r, c.name) for r, c in s.layout.columns.items())) for s in sources
    ]
    if settings.day_first is None:
        _check_years(sources, tallies, layouts)
    shown = defaultdict(set)
    for layout, vote in zip(layouts, votes, strict=True):
        if vote:
            shown[layout].add(vote > 0)
    orders = []
    for source, tally, layout, vote in zip(sources, tallies, layouts, votes, strict=True):
        if vote:
            orders.append(vote > 0)
        elif settings.day_first is not None or not tally.signs["swappable"]:
            orders.append(bool(settings.day_first))
        elif len(shown[layout]) == 1:
            orders.append(True in shown[layout])
        else:
            raise InputError(
                f"{source.name}: its dates do not show whether 01/02/2024 is 1 February or January 2. "
                "Pass --set input.day_first=true for the first, or --set input.day_first=false."
            )
    return tuple(orders)


def has_hour_stamps(source: Source, tally: Tally) -> bool:
    """Whether the file's times are numbers such as 2024013123. Under 1% of Unix times read as one."""
    count = tally.signs["hour stamps"]
    if tally.rows / 2 < count < tally.rows:
        raise InputError(
            f"{source.name}: most of its times are a date and an hour, as in 2024013123, but "
            f"{tally.rows - count:,} are not. Write them all in one form, such as 2024-01-31 23:00."
        )
    return count == tally.rows > 0


def _check_years(sources: Sequence[Source], tallies: Sequence[Tally], layouts: Sequence[object]) -> None:
    """Reviews fall on more days of the month than in years, which shows where a two-digit year stands."""
    seen: dict[object, ShortDates] = defaultdict(set)
    for layout, tally in zip(layouts, tallies, strict=True):
        seen[layout].update(tally.short_dates)
    for source, tally, layout in zip(sources, tallies, layouts, strict=True):
        first, middle, last = ([number for at, number in seen[layout] if at == place] for place in range(3))
        if (
            tally.short_dates
            and len(last) > len(first)
            and max(middle) <= 12
            and 0 < min(last) <= max(last) <= 31
        ):
            raise InputError(
                f"{source.name}: its dates seem to begin with a two-digit year, so that 24-01-31 would be "
                "31 January 2024. Write the years in full. If the year does come last, pass "
                "--set input.day_first=true or --set input.day_first=false."
            )
