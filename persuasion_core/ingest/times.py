"""Times as UTC microseconds, from timestamps, numbers and written dates. No offset means UTC."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.ingest import rows
from persuasion_core.ingest.source import SmallTimes
from persuasion_core.ingest.strings import as_bytes, plain

NO_TIME = np.iinfo(np.int64).min
SECOND, DAY = 10**6, 86_400 * 10**6
_EARLIEST, _LATEST = -25_567 * DAY, 47_847 * DAY  # the years 1900 to 2100
_SPREADSHEET_EPOCH = 25_569

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number for number, name in enumerate(_MONTHS.split(), start=1) for length in (3, 4, 9)
}
_ZONE_HOURS = {"": 0, "z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "jst": 9}
_ZONE_HOURS |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_CLOCK = (
    r"(?:(?:t|,? +(?:at +)?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r" ?(?P<half>[ap]\.?m\.?)? ?(?P<zone>[a-z]*) ?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
    r"(?: utc| ?[(\[][a-z_/ ]+[)\]])?)?"
)
_YEAR, _NAME, _DAY = r"(?P<year>\d{4}|\d\d)", r"(?P<name>[a-z]{3,9})\.?", r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_WRITTEN = (
    rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?){_CLOCK}",
    rf"(?P<first>\d\d?)(?:[-/.]|\.? )(?P<other>\d\d?)(?:[-/.]|[,.]? ){_YEAR}{_CLOCK}",
    rf"{_NAME}[-/ ]+{_DAY}(?:, *|[-/ ]+){_YEAR}{_CLOCK}",
    rf"{_DAY}[-/ ]*(?:of )?{_NAME},?[-/ ]*{_YEAR}{_CLOCK}",
    rf"(?P<year>\d{{4}})[-/ ]{_NAME}[-/ ]{_DAY}{_CLOCK}",
    rf"{_NAME} +{_DAY}{_CLOCK} (?P<year>\d{{4}})",
)
_ISO = r"^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?"

# Forms that Arrow converts at once: a pattern, and the type to cast to.
_DIRECT = (
    (r"^\d{1,18}$", pa.int64()),
    (rf"{_ISO})?$", pa.timestamp("us")),
    (rf"{_ISO}(?:Z|[-+]\d\d:?\d\d))$", pa.timestamp("us", "UTC")),
)

Times = tuple[NDArray[np.int64], NDArray[np.uint8]]


def read_times(values: pa.Array, small: SmallTimes) -> Times:
    """Each time, or `NO_TIME`, with the flags that say how else its date could be read."""
    values = plain(values)
    kind = values.type
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind) or pa.types.is_integer(kind):
        time, flags = _from_typed(values, small), np.zeros(len(values), np.uint8)
    elif pa.types.is_floating(kind):
        numbers = values.cast(pa.float64()).to_numpy(zero_copy_only=False)
        time, flags = _from_numbers(numbers, small), np.zeros(len(values), np.uint8)
    else:
        time, flags = _from_text(as_bytes(values), small)
    if len(time) and (time.min() < _EARLIEST or time.max() >= _LATEST):
        time = np.where((time < _EARLIEST) | (time >= _LATEST), NO_TIME, time)
    return time, flags


def swap_day_and_month(time: NDArray[np.int64], flags: NDArray[np.uint8]) -> NDArray[np.int64]:
    """Read `SWAPPABLE` times day first."""
    day = time // DAY - (flags & rows.WRITTEN_DAY_BEFORE > 0) + (flags & rows.WRITTEN_DAY_AFTER > 0)
    if not len(day):
        return time
    dates = np.arange(day.min(), day.max() + 1).astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    number = months.astype(np.int64)
    swapped, _ = _days(1970 + number // 12, (dates - months).astype(np.int64) + 1, number % 12 + 1)
    return time + ((swapped - dates.astype(np.int64)) * DAY)[day - day.min()]


def _from_typed(values: pa.Array, small: SmallTimes) -> NDArray[np.int64]:
    if pa.types.is_integer(values.type):
        return _from_numbers(values.cast(pa.int64(), safe=False).fill_null(-1).to_numpy(), small)
    zone = getattr(values.type, "tz", None)
    return values.cast(pa.timestamp("us", zone), safe=False).view(pa.int64()).fill_null(NO_TIME).to_numpy()


def _from_numbers(numbers: NDArray, small: SmallTimes) -> NDArray[np.int64]:
    """The size of a Unix time shows its unit, since no review is older than 1973 or from after 2100."""
    if len(numbers) and numbers.dtype == np.int64:
        for lowest, unit in ((10**8, SECOND), (10**11, 1000)):
            if lowest <= numbers.min() and numbers.max() < 100 * lowest:
                return numbers * unit
    usable = (numbers >= (10**8 if small == "refused" else 0)) & (numbers < 9e18)
    compact_day = (numbers >= 19000101) & (numbers <= 21001231) & (small != "seconds" or numbers % 100 <= 31)
    compact_second = (numbers >= 19000101e6) & (numbers < 21001232e6)
    numbers = np.where(usable | compact_day, numbers, 0)
    whole = numbers.astype(np.int64)
    unit = np.select([whole < 10**11, whole < 10**14], [SECOND, 1000], 1)
    time = np.where(
        whole < 10**17, whole * unit + np.rint((numbers - whole) * unit).astype(np.int64), whole // 1000
    )
    if small == "days":
        seconds = np.rint((np.minimum(numbers, 1e6) - _SPREADSHEET_EPOCH) * 86_400).astype(np.int64)
        time = np.where(whole < 10**8, seconds * SECOND, time)
    time[~usable] = NO_TIME
    compact = np.flatnonzero(compact_day | compact_second)
    date, clock = np.divmod(whole[compact], np.where(compact_day[compact], 1, 10**6))
    days, valid = _days(date // 10**4, date // 100 % 100, date % 100)
    seconds = clock // 10**4 * 3600 + clock // 100 % 100 * 60 + clock % 100
    time[compact[valid]] = (days * DAY + seconds * SECOND)[valid]
    return time


def _from_text(values: pa.Array, small: SmallTimes) -> Times:
    if len(values) and values[0].as_py().endswith(b" UTC"):
        values = pc.replace_substring(values, b" UTC", b"Z")
    for pattern, kind in _DIRECT:
        # A failing cast is slow, so a few values are tried first.
        if pc.match_substring_regex(values[:: len(values) // 16 + 1], pattern).false_count == 0:
            try:
                return _from_typed(values.view(pa.string()).cast(kind), small), np.zeros(
                    len(values), np.uint8
                )
            except pa.ArrowInvalid:
                break
    encoded = values.dictionary_encode()
    time, flags = _from_mixed(encoded.dictionary, small)
    indices = encoded.indices.to_numpy()
    return time[indices], flags[indices]


def _from_mixed(values: pa.Array, small: SmallTimes) -> Times:
    """Try each form on the values that no earlier one matched."""
    time, flags = np.full(len(values), NO_TIME), np.zeros(len(values), np.uint8)
    left = np.arange(len(values))
    for pattern, kind in (*_DIRECT, (r"^(\d{19}|\d+[.,]\d*|\d[.,]\d{8,}[eE]\+?\d\d?)$", pa.float64())):
        matched = pc.match_substring_regex(values, pattern).to_numpy(zero_copy_only=False)
        if matched.any():
            try:
                typed = pc.replace_substring(values.filter(matched), b",", b".").view(pa.string()).cast(kind)
            except pa.ArrowInvalid:
                continue
            time[left[matched]] = read_times(typed, small)[0]
            left, values = left[~matched], values.filter(~matched)
    values = pc.ascii_lower(values.view(pa.string())).view(pa.binary())
    values = pc.replace_substring_regex(values, r"\xc2\xa0|\xe2\x80\xaf", " ")  # no-break spaces
    for pattern in _WRITTEN:
        if not len(left):
            break
        parts = pc.extract_regex(values, f"^{_WEEKDAY}{pattern}$")
        matched = parts.is_valid().to_numpy(zero_copy_only=False)
        if matched.any():
            found = dict(
                zip((field.name for field in parts.type), parts.filter(matched).flatten(), strict=True)
            )
            time[left[matched]], flags[left[matched]] = _from_parts(found)
            left, values = left[~matched], values.filter(~matched)
    return time, flags


def _from_parts(parts: dict[str, pa.Array]) -> Times:
    def number(name: str) -> NDArray[np.int64]:
        return pc.ascii_lpad(parts[name].view(pa.string()), 1, "0").cast(pa.int64()).to_numpy()

    def looked_up(name: str, table: dict[str, int], default: int) -> NDArray[np.int64]:
        found = pc.index_in(parts[name], pa.array(table, pa.binary())).fill_null(len(table))
        return np.array([*table.values(), default])[found.to_numpy()]

    year = number("year")
    year = np.where(
        pc.binary_length(parts["year"]).to_numpy() > 2, year, year + np.where(year < 69, 2000, 1900)
    )
    flags = np.zeros(len(year), np.int64)
    if "first" in parts:
        first, other = number("first"), number("other")
        month, day = np.where(first > 12, other, first), np.where(first > 12, first, other)
        cases = [first > 12, other > 12, first != other]
        flags = np.select(cases, [rows.DAY_FIRST_ONLY, rows.MONTH_FIRST_ONLY, rows.SWAPPABLE])
    else:
        month = number("month") if "month" in parts else looked_up("name", _MONTH_NUMBERS, 0)
        day = number("day")
    days, valid = _days(year, month, day)
    hour, minute, second = number("hour"), number("minute"), number("second")
    half = looked_up("half", {"am": 0, "a.m.": 0, "pm": 12, "p.m.": 12}, -1)
    zone = looked_up("zone", _ZONE_HOURS, 99)
    valid &= (hour < np.where(half < 0, 24, 13)) & (minute < 60) & (second <= 60) & (zone != 99)
    valid &= (number("hours") < 24) & (number("minutes") < 60)
    hour = np.where(half < 0, hour, hour % 12 + half)
    sign = looked_up("sign", {"+": 1, "-": -1}, 0)
    offset = np.where(sign == 0, zone * 60, sign * (number("hours") * 60 + number("minutes")))
    digits = pc.ascii_rpad(parts["fraction"].view(pa.string()), 6, "0")
    fraction = pc.utf8_slice_codeunits(digits, 0, 6).cast(pa.int64()).to_numpy()
    clock = ((hour * 60 + minute - offset) * 60 + second) * SECOND + fraction
    moved = np.select([clock >= DAY, clock < 0], [rows.WRITTEN_DAY_BEFORE, rows.WRITTEN_DAY_AFTER])
    flags |= moved * (flags == rows.SWAPPABLE)
    return np.where(valid, days * DAY + clock, NO_TIME), flags.astype(np.uint8)


def _days(year: NDArray, month: NDArray, day: NDArray) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Days since 1970, and whether the calendar has such a date."""
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1)
    return dates.astype(np.int64), (month >= 1) & (month <= 12) & (dates.astype("datetime64[M]") == months)
