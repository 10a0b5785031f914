"""Dates as people write them, such as `30 January 2019` or `1/2/24 9:05 PM`.

A column has few distinct days and minutes, so a value is cut in two and dateutil reads each part once.
"""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import lru_cache

from dateutil import parser

from persuasion_core.ingest import rows
from persuasion_core.ingest.rows import NO_TIME, SECOND

Reading = tuple[int, int, int]  # the time, the time if the day comes first, and the flags of `rows`

_EPOCH, _NO_YEAR = datetime(1970, 1, 1, tzinfo=UTC), datetime(1, 1, 1)
_WITH_CLOCK = re.compile(r"(.+?)(?:T|,? +(?:AT +)?)(\d\d?:\d\d)(?::([0-6]\d(?:[.,]\d+)?))?(.*?)( \d{4})?")
_NUMBERS = re.compile(r"(?:[A-Z]+\.?,? +)?(\d{1,4})(?:[-/.]|\.? )(\d\d?)(?:[-/.]|[,.]? )(\d{1,4})")
# dateutil would take GMT+1 for an hour behind.
_BESIDE_OFFSET = re.compile(r"(GMT|UTC) ?(?=[-+])|(?<=\d\d) UTC$|[(\[].*")


@lru_cache(maxsize=2**15)
def read_date(written: bytes) -> Reading:
    """One value. Its time is `NO_TIME` if it is not understood."""
    text = " ".join(written[:100].decode(errors="replace").upper().split())
    with suppress(ValueError, ArithmeticError):
        if not (parts := _WITH_CLOCK.fullmatch(text)):
            return _day(text)
        day, minute, seconds, zone, year = parts.groups("")
        time, other, flags = _day(day + year)
        clock = _minute(minute + zone) + round(float(seconds.replace(",", ".") or 0) * SECOND)
        return time + clock, other + clock, flags
    return NO_TIME, NO_TIME, 0


@lru_cache(maxsize=2**15)
def _day(text: str) -> Reading:
    text = text.rpartition(" ON ")[2]  # Reviewed in Canada on ...
    numbers = _NUMBERS.fullmatch(text)
    if not numbers:
        if (day := parser.parse(text, default=_NO_YEAR)).year < 1000 or day.time() != _NO_YEAR.time():
            raise ValueError(text)
        return _microseconds(day), _microseconds(day), 0
    first, second, last = map(int, numbers.groups())
    if len(numbers[1]) == 4:
        return (time := _microseconds(datetime(first, second, last))), time, 0
    short = len(numbers[3]) == 2
    year = datetime.strptime(numbers[3], "%y" if short else "%Y").year
    flags = rows.YEAR_FIRST * (short and second <= 12 and 0 < last <= 31 and first <= date.today().year % 100)
    if first > 12 or second > 12:
        time = _microseconds(datetime(year, min(first, second), max(first, second)))
        return time, time, flags | (rows.DAY_FIRST_ONLY if first > 12 else rows.MONTH_FIRST_ONLY)
    time, other = _microseconds(datetime(year, first, second)), _microseconds(datetime(year, second, first))
    return time, other, flags | rows.SWAPPABLE * (time != other)


@lru_cache(maxsize=2**15)
def _minute(text: str) -> int:
    """Microseconds from midnight in UTC."""
    return _microseconds(parser.parse(_BESIDE_OFFSET.sub("", text), default=_EPOCH, tzinfos=_offset))


def _offset(zone: str | None, seconds: int | None) -> int:
    """The only names of zones that mean one thing are those of mail headers, such as GMT and PST."""
    if zone and seconds is None:
        if (offset := parsedate_to_datetime(f"1 Jan 2000 00:00 {zone}").utcoffset()) is None:
            raise ValueError(zone)
        return int(offset.total_seconds())
    return seconds or 0


def _microseconds(moment: datetime) -> int:
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)
