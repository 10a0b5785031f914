"""Times as UTC microseconds, from timestamps, numbers and text. No offset means UTC."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.ingest.dates import (
    DAY,
    FORMS,
    NO_TIME,
    SECOND,
    ShortDates,
    Times,
    days_since_1970,
    read_dates,
)
from persuasion_core.ingest.source import SmallTimes
from persuasion_core.ingest.strings import as_bytes, plain

# No review was written before this Unix time, in March 1973.
EARLIEST_SECONDS = 10**8

_EARLIEST, _LATEST = -25_567 * DAY, 47_847 * DAY  # the years 1900 to 2100
_HOUR_STAMPS = (1990_01_01_00 * SECOND, 2100_01_01_00 * SECOND)
_SPREADSHEET_1970 = 25_569
_ISO = r"^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?"

# Forms that Arrow converts by itself, and the type to cast each to.
_CASTS = {
    r"^\d{1,18}$": pa.int64(),
    rf"{_ISO})?$": pa.timestamp("us"),
    rf"{_ISO}(?:Z|[-+]\d\d:?\d\d))$": pa.timestamp("us", "UTC"),
}
# With an exponent and few digits, a spreadsheet has rounded the time away.
_DECIMAL = r"^(\d{19}|\d+[.,]\d*|\d[.,]\d{8,}[eE]\+?\d\d?)$"


def read_times(values: pa.Array, small: SmallTimes, seen: ShortDates | None = None) -> Times:
    """Each time, or `NO_TIME`, with the flags that say how else its date could be read.

    The numbers of dates such as 24-01-31 are added to `seen`.
    """
    values = plain(values)
    kind, flags = values.type, np.zeros(len(values), np.uint8)
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        moments = values.cast(pa.timestamp("us", getattr(kind, "tz", None)), safe=False)
        time = moments.view(pa.int64()).fill_null(NO_TIME).to_numpy()
    elif pa.types.is_integer(kind):
        time = _from_numbers(values.cast(pa.int64(), safe=False).fill_null(-1).to_numpy(), small)
    elif pa.types.is_floating(kind):
        time = _from_numbers(values.cast(pa.float64()).to_numpy(zero_copy_only=False), small)
    else:
        time, flags = _from_text(as_bytes(values), small, set() if seen is None else seen)
    if len(time) and (time.min() < _EARLIEST or time.max() >= _LATEST):
        time = np.where((time < _EARLIEST) | (time >= _LATEST), NO_TIME, time)
    return time, flags


def count_hour_stamps(time: NDArray[np.int64]) -> int:
    """How many times were read from a number such as 2024013123, which is also a Unix time in 2034."""
    if time.max() < _HOUR_STAMPS[0]:
        return 0
    time = time[(time >= _HOUR_STAMPS[0]) & (time < _HOUR_STAMPS[1]) & (time % SECOND == 0)]
    return int(np.count_nonzero(read_hour_stamps(time) != NO_TIME))


def read_hour_stamps(time: NDArray[np.int64]) -> NDArray[np.int64]:
    """What those numbers mean as a date and an hour."""
    return _from_stamps(time // SECOND * 10**4)


def period_starts(ordinals: pa.Array, frequency: str) -> pa.Array:
    """When each period begins. pandas stores one as its count of days, months or the like since 1970."""
    import pandas as pd

    numbers = plain(ordinals).fill_null(NO_TIME).to_numpy()
    return pa.array(pd.arrays.PeriodArray(numbers, dtype=pd.PeriodDtype(frequency)).to_timestamp())


def _from_numbers(numbers: NDArray, small: SmallTimes) -> NDArray[np.int64]:
    """The size of a Unix time shows its unit, since no review is older than 1973 or from after 2100."""
    if len(numbers) and numbers.dtype == np.int64:
        for lowest, unit in ((EARLIEST_SECONDS, SECOND), (3000 * EARLIEST_SECONDS, 1000)):
            if lowest <= numbers.min() and numbers.max() < 10**16 // unit:
                return numbers * unit
    usable = (numbers >= 0) & (numbers < 9e18)
    numbers = np.where(usable, numbers, 0)
    whole = numbers.astype(np.int64)
    units = np.select([whole < 10**11, whole < 10**14], [SECOND, 1000], 1)
    fraction = np.rint((numbers - whole) * units).astype(np.int64)
    time = np.where(whole < 10**17, whole * units + fraction, whole // 1000)
    early = usable & (whole < EARLIEST_SECONDS)
    if small == "days":
        time[early] = np.rint((numbers[early] - _SPREADSHEET_1970) * 86_400).astype(np.int64) * SECOND
    time[~usable | (early & (small == "refused"))] = NO_TIME

    # 20240131 is a date, unless the other small numbers show it to be a count.
    dated = (whole >= 19000101) & (whole <= 21001231)
    dated &= small != "seconds" or 2 * dated.sum() > early.sum()
    for unit, chosen in ((10**6, dated), (100, _is_stamp(whole, 10**4)), (1, _is_stamp(whole, 10**6))):
        time[chosen] = _from_stamps(whole[chosen] * unit)
    return time


def _is_stamp(numbers: NDArray[np.int64], unit: int) -> NDArray[np.bool_]:
    """202401312359 and 20240131235959 would be milliseconds of 1976 and of the 27th century."""
    return (numbers >= 19000101 * unit) & (numbers < 21001232 * unit)


def _from_stamps(stamps: NDArray[np.int64]) -> NDArray[np.int64]:
    """The times of numbers such as 20240131235959."""
    date, clock = np.divmod(stamps, 10**6)
    days, valid = days_since_1970(date // 10**4, date // 100 % 100, date % 100)
    hour, minute, second = clock // 10**4, clock // 100 % 100, clock % 100
    valid &= (hour < 24) & (minute < 60) & (second <= 60)
    return np.where(valid, days * DAY + ((hour * 60 + minute) * 60 + second) * SECOND, NO_TIME)


def _from_text(values: pa.Array, small: SmallTimes, seen: ShortDates) -> Times:
    if not len(values):
        return np.zeros(0, np.int64), np.zeros(0, np.uint8)
    if values[0].as_py().endswith(b" UTC"):
        values = pc.replace_substring(values, b" UTC", b"Z")
    # A failing cast is slow, and so is compiling a pattern, so a few values show what to try first.
    sample = [values[at].as_py().decode("latin-1") for at in range(0, len(values), len(values) // 8 + 1)]
    for form, kind in _CASTS.items():
        if all(re.match(form, text) for text in sample) and (typed := _cast(values, kind)) is not None:
            return read_times(typed, small)
    encoded = values.dictionary_encode()
    values, which = encoded.dictionary, encoded.indices.to_numpy()
    time, flags = np.full(len(values), NO_TIME), np.zeros(len(values), np.uint8)
    left = np.arange(len(values))
    forms = [*_CASTS, _DECIMAL, *FORMS]
    for form in sorted(forms, key=lambda form: not re.match(form, sample[len(sample) // 2].lower())):
        if not len(left):
            break
        matched, found = read_dates(values, form, seen) if form in FORMS else _cast_some(values, form, small)
        time[left[matched]], flags[left[matched]] = found
        left, values = left[~matched], values.filter(~matched)
    return time[which], flags[which]


def _cast_some(values: pa.Array, form: str, small: SmallTimes) -> tuple[NDArray[np.bool_], Times]:
    """Which values have this form, and their times. After one impossible date, all are left to `FORMS`."""
    matched = pc.match_substring_regex(values, form).to_numpy(zero_copy_only=False)
    typed = _cast(pc.replace_substring(values.filter(matched), b",", b"."), _CASTS.get(form, pa.float64()))
    if typed is None:
        matched, typed = np.zeros_like(matched), pa.array([], pa.int64())
    return matched, read_times(typed, small)


def _cast(values: pa.Array, kind: pa.DataType) -> pa.Array | None:
    try:
        return values.view(pa.string()).cast(kind)
    except pa.ArrowInvalid:
        return None
