"""Dates as people write them, such as `30 January 2019` or `1/2/24 9:05 PM`, a whole column at a time."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.ingest import rows

NO_TIME = np.iinfo(np.int64).min
SECOND, DAY = 10**6, 86_400 * 10**6

Times = tuple[NDArray[np.int64], NDArray[np.uint8]]  # UTC microseconds, and the flags of `rows`
ShortDates = set[tuple[int, int]]  # (place, number) for the three places of dates with a two-digit year

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number for number, name in enumerate(_MONTHS.split(), start=1) for length in (3, 4, 9)
}
_ZONE_HOURS = {"": 0, "z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "jst": 9}
_ZONE_HOURS |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_NO_ZONE = 99

_PREFIX = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +|reviewed (?:in [a-z ]+ )?on )?"
_CLOCK = (
    r"(?:(?:t|,? +(?:at +)?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r" ?(?P<half>[ap]\.?m\.?)? ?(?P<zone>[a-z]*) ?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
    r"(?: utc| ?[(\[][a-z_/ ]+[)\]])?)?"
)
_YEAR, _LONG_YEAR = r"(?P<year>\d{4}|\d\d)", r"(?P<year>\d{4})"
_NAME, _DAY = r"(?P<name>[a-z]{3,9})\.?", r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"

# Matched against lower case.
FORMS = tuple(
    f"^{_PREFIX}{form}$"
    for form in (
        rf"{_LONG_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?){_CLOCK}",
        rf"(?P<first>\d\d?)(?:[-/.]|\.? )(?P<other>\d\d?)(?:[-/.]|[,.]? ){_YEAR}{_CLOCK}",
        rf"{_NAME}[-/ ]+{_DAY}(?:, *|[-/ ]+){_YEAR}{_CLOCK}",
        rf"{_DAY}[-/ ]*(?:of )?{_NAME},?[-/ ]*{_YEAR}{_CLOCK}",
        rf"{_LONG_YEAR}[-/ ]{_NAME}[-/ ]{_DAY}{_CLOCK}",
        rf"{_NAME} +{_DAY}{_CLOCK} {_LONG_YEAR}",
        rf"{_NAME},?[- ]{_LONG_YEAR}",
        rf"{_LONG_YEAR}-(?P<month>\d\d)",
    )
)


def read_dates(values: pa.Array, form: str, seen: ShortDates) -> tuple[NDArray[np.bool_], Times]:
    """Which values have this one of `FORMS`, and their times."""
    values = pc.ascii_lower(values.view(pa.string())).view(pa.binary())
    for no_break_space in ("\u00a0", "\u202f"):
        values = pc.replace_substring(values, no_break_space, " ")
    parts = pc.extract_regex(values, form)
    matched = parts.is_valid().to_numpy(zero_copy_only=False)
    names = (field.name for field in parts.type)
    found = dict(zip(names, parts.filter(matched).flatten(), strict=True))
    time, flags = _from_parts(found)
    if (
        "first" in found
        and (short := (pc.binary_length(found["year"]).to_numpy() == 2) & (time != NO_TIME)).any()
    ):
        for place, name in enumerate(("first", "other", "year")):
            seen.update((place, int(number)) for number in pc.unique(found[name].filter(short)).to_pylist())
    return matched, (time, flags)


def days_since_1970(
    year: NDArray, month: NDArray, day: NDArray
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Each date's number, and whether the calendar has such a date."""
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1)
    return dates.astype(np.int64), (month >= 1) & (month <= 12) & (dates.astype("datetime64[M]") == months)


def read_day_first(
    time: NDArray[np.int64], flags: NDArray[np.uint8], chosen: NDArray[np.bool_]
) -> NDArray[np.int64]:
    """The times, with day and month exchanged in the chosen rows that are `SWAPPABLE`."""
    swap = np.flatnonzero(chosen & (flags & rows.SWAPPABLE > 0))
    if not len(swap):
        return time
    time, flags = time.copy(), flags[swap]
    day = time[swap] // DAY - (flags & rows.WRITTEN_DAY_BEFORE > 0) + (flags & rows.WRITTEN_DAY_AFTER > 0)
    # Calendar arithmetic is slow, and there are far fewer days than rows.
    dates = np.arange(day.min(), day.max() + 1).astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    year, month = np.divmod(months.astype(np.int64), 12)
    swapped, _ = days_since_1970(1970 + year, (dates - months).astype(np.int64) + 1, month + 1)
    time[swap] += ((swapped - dates.astype(np.int64)) * DAY)[day - day.min()]
    return time


def _from_parts(parts: dict[str, pa.Array]) -> Times:
    year = _number(parts["year"])
    year = year + (pc.binary_length(parts["year"]).to_numpy() == 2) * np.where(year < 69, 2000, 1900)
    flags = np.zeros(len(year), np.int64)
    if "first" in parts:
        first, other = _number(parts["first"]), _number(parts["other"])
        month, day = np.where(first > 12, other, first), np.where(first > 12, first, other)
        cases = [first > 12, other > 12, first != other]
        flags = np.select(cases, [rows.DAY_FIRST_ONLY, rows.MONTH_FIRST_ONLY, rows.SWAPPABLE])
    else:
        month = _number(parts["month"]) if "month" in parts else _looked_up(parts["name"], _MONTH_NUMBERS, 0)
        day = _number(parts["day"]) if "day" in parts else np.ones_like(year)
    days, valid = days_since_1970(year, month, day)
    time = days * DAY
    if "hour" in parts and pc.binary_length(parts["hour"]).to_numpy().any():
        clock, sound = _clock(parts)
        time, valid = time + clock, valid & sound
        moved = np.select([clock >= DAY, clock < 0], [rows.WRITTEN_DAY_BEFORE, rows.WRITTEN_DAY_AFTER])
        flags |= moved * (flags == rows.SWAPPABLE)
    return np.where(valid, time, NO_TIME), flags.astype(np.uint8)


def _clock(parts: dict[str, pa.Array]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Microseconds from the written date's UTC midnight, and whether the clock time exists."""
    names = ("hour", "minute", "second", "hours", "minutes")
    hour, minute, second, hours, minutes = (_number(parts[name]) for name in names)
    half = _looked_up(parts["half"], {"am": 0, "a.m.": 0, "pm": 12, "p.m.": 12}, -1)
    zone = _looked_up(parts["zone"], _ZONE_HOURS, _NO_ZONE)
    sign = _looked_up(parts["sign"], {"+": 1, "-": -1}, 0)
    valid = (hour < np.where(half < 0, 24, 13)) & (minute < 60) & (second <= 60)
    valid &= (zone != _NO_ZONE) & (hours < 24) & (minutes < 60)
    hour = np.where(half < 0, hour, hour % 12 + half)
    offset = np.where(sign == 0, zone * 60, sign * (hours * 60 + minutes))
    digits = pc.ascii_rpad(parts["fraction"].view(pa.string()), 6, "0")
    fraction = _number(pc.utf8_slice_codeunits(digits, 0, 6))
    return ((hour * 60 + minute - offset) * 60 + second) * SECOND + fraction, valid


def _number(digits: pa.Array) -> NDArray[np.int64]:
    return pc.ascii_lpad(digits.view(pa.string()), 1, "0").cast(pa.int64()).to_numpy()


def _looked_up(words: pa.Array, table: dict[str, int], default: int) -> NDArray[np.int64]:
    found = pc.index_in(words, pa.array(table, pa.binary())).fill_null(len(table))
    return np.array([*table.values(), default])[found.to_numpy()]
