"""Times as UTC microseconds, from timestamps, numbers and text. No offset means UTC.

One value cannot show whether 01/02/2024 puts the day first, or whether 2019 is a year or a count. So a row
gets both readings, and `time_forms.py` chooses once it knows the whole file.
"""

import re
from contextlib import suppress
from datetime import date
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
lazy import pandas as pd

from persuasion_core.ingest import rows
from persuasion_core.ingest.dates import read_date
from persuasion_core.ingest.rows import DAY, NO_TIME, SECOND
from persuasion_core.ingest.strings import as_bytes, plain

# Reviews are written between March 1973 and the end of next year.
LIKELY = (10**8 * SECOND, (date(date.today().year + 2, 1, 1) - date(1970, 1, 1)).days * DAY)

_POSSIBLE = (-25_567 * DAY, 47_847 * DAY)  # the years 1900 to 2100
_SPREADSHEET_DAYS, _SPREADSHEET_1970 = (32_874, 55_154), 25_569  # the years 1990 to 2050
_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?"
# With an exponent and few digits, a spreadsheet has rounded the time away.
_NUMBER = r"^(\d{1,19}([.,]\d*)?|\d[.,]\d{8,}[eE]\+?\d\d?)$"
# Forms that Arrow converts by itself, and the type to cast each to.
_CASTS = {
    r"\d{1,18}": pa.int64(),
    rf"{_ISO})?": pa.timestamp("us"),
    rf"{_ISO}(?:Z|[-+]\d\d:?\d\d))": pa.timestamp("us", "UTC"),
}


class Times(NamedTuple):
    """Each row's time or `NO_TIME`, its other reading, and the flags of `rows` that say when that applies."""

    time: NDArray[np.int64]
    other: NDArray[np.int64]
    flags: NDArray[np.uint8]


def read_times(values: pa.Array, pattern: str | None = None) -> Times:
    """`pattern` is the user's `input.time_format`."""
    values = plain(values)
    if pa.types.is_timestamp(values.type) or pa.types.is_date(values.type):
        moments = values.cast(pa.timestamp("us", getattr(values.type, "tz", None)), safe=False)
        return _flagged(moments.view(pa.int64()).fill_null(NO_TIME).to_numpy())
    if pattern:
        return _flagged(_by_pattern(as_bytes(values), pattern))
    if pa.types.is_integer(values.type):
        return _from_numbers(values.cast(pa.int64(), safe=False).fill_null(-1).to_numpy())
    if pa.types.is_floating(values.type):
        return _from_numbers(values.cast(pa.float64()).to_numpy(zero_copy_only=False))
    return _from_text(as_bytes(values))


def period_starts(ordinals: pa.Array, frequency: str) -> pa.Array:
    """When each period begins. pandas stores one as its count of days, months or the like since 1970."""
    numbers = plain(ordinals).fill_null(NO_TIME).to_numpy()
    return pa.array(pd.arrays.PeriodArray(numbers, dtype=pd.PeriodDtype(frequency)).to_timestamp())


def _flagged(time: NDArray[np.int64]) -> Times:
    flags = np.zeros(len(time), np.uint8)
    if len(time) and (time.min() < LIKELY[0] or time.max() >= LIKELY[1]):
        time = np.where((time < _POSSIBLE[0]) | (time >= _POSSIBLE[1]), NO_TIME, time)
        flags[(time < LIKELY[0]) | (time >= LIKELY[1])] = rows.UNLIKELY
    return Times(time, time, flags)


def _by_pattern(values: pa.Array, pattern: str) -> NDArray[np.int64]:
    encoded = values.dictionary_encode()
    texts = [value.decode(errors="replace") for value in encoded.dictionary.to_pylist()]
    moments = pd.to_datetime(texts, format=pattern, errors="coerce", utc=True)
    return moments.as_unit("us").asi8[encoded.indices.to_numpy()]


def _from_numbers(numbers: NDArray) -> Times:
    """The size of a Unix time shows its unit. One that is unlikely may be a date in code."""
    if len(numbers) and numbers.dtype == np.int64:
        for lowest, unit in ((10**8, SECOND), (3 * 10**11, 1000)):
            if lowest <= numbers.min() and numbers.max() < LIKELY[1] // unit:
                return _flagged(numbers * unit)
    usable = (numbers >= 0) & (numbers < 9e18)
    numbers = np.where(usable, numbers, 0)
    whole = numbers.astype(np.int64)
    units = np.select([whole < 10**11, whole < 10**14], [SECOND, 1000], 1)
    fraction = np.rint((numbers - whole) * units).astype(np.int64)
    micro = np.where(whole < 10**17, whole * units + fraction, (whole + 500) // 1000)
    time, _, flags = _flagged(np.where(usable, micro, NO_TIME))

    other = np.full(len(time), NO_TIME)
    days = (whole >= _SPREADSHEET_DAYS[0]) & (whole < _SPREADSHEET_DAYS[1])
    other[days] = np.rint((numbers[days] - _SPREADSHEET_1970) * 86_400).astype(np.int64) * SECOND
    for pairs in range(6):  # 2024, 202401, 20240131, and so on to the second
        digits = (whole >= 1973 * 100**pairs) & (whole < 2101 * 100**pairs) & ((flags > 0) | (pairs == 4))
        if digits.any():
            other[digits] = _by_pattern(as_bytes(pa.array(whole[digits])), "%Y%m%d%H%M%S"[: 2 * pairs + 2])
            flags[digits] = rows.UNLIKELY
    coded = (other >= LIKELY[0]) & (other < LIKELY[1])
    flags[coded] = rows.CODED
    return Times(np.where(coded & (time == NO_TIME), other, time), np.where(coded, other, time), flags)


def _from_text(values: pa.Array) -> Times:
    if len(values) and values[0].as_py().endswith(b" UTC"):
        values = pc.replace_substring(values, b" UTC", b"Z")
    # A failing cast is slow, so a few values show whether to try one.
    sample = [values[at].as_py().decode("latin-1") for at in range(0, len(values), len(values) // 8 + 1)]
    for form, kind in _CASTS.items():
        if all(re.fullmatch(form, text) for text in sample if text):
            empty = pc.equal(values, b"")
            filled = pc.if_else(empty, None, values) if empty.true_count else values
            with suppress(pa.ArrowInvalid):
                return read_times(filled.view(pa.string()).cast(kind))
    encoded = values.dictionary_encode()
    distinct, which = encoded.dictionary, encoded.indices.to_numpy()
    numeric = pc.match_substring_regex(distinct, _NUMBER).to_numpy(zero_copy_only=False)
    found = np.empty((3, len(distinct)), np.int64)
    if numeric.any():
        numbers = pc.replace_substring(distinct.filter(numeric), b",", b".")
        found[:, numeric] = read_times(numbers.view(pa.string()).cast(pa.float64()))
    if not numeric.all():
        readings = chain.from_iterable(map(read_date, distinct.filter(~numeric).to_numpy(False)))
        written, other, order = np.fromiter(readings, np.int64).reshape(-1, 3).T
        time, _, unlikely = _flagged(written)
        found[:, ~numeric] = time, other, np.where(unlikely, unlikely, order)
    return Times(found[0][which], found[1][which], found[2].astype(np.uint8)[which])
