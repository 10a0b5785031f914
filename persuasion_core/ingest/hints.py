"""What a text file's first rows say about how to read the values in its columns."""

import re
from collections import Counter
from typing import Any

from persuasion_core.ingest.sniff import Head
from persuasion_core.ingest.source import SmallTimes
from persuasion_core.ingest.times import EARLIEST_SECONDS

# What a spreadsheet makes of a long number.
ROUNDED = r"\d[.,]\d+E\+\d\d"


def texts(head: Head, position: int | None) -> list[str]:
    """A column's first values that are not missing, or none if there is no such column."""
    return [] if position is None else [str(value).strip() for value in _values(head, position)]


def all_match(pattern: str, values: list[str]) -> bool:
    """Whether there are values, and each has this form."""
    return bool(values) and all(re.fullmatch(pattern, value) for value in values)


def whole_numbers(values: list[str]) -> list[int]:
    """The values as numbers, if all are whole ones."""
    return [int(value.removesuffix(".0")) for value in values] if all_match(r"\d{1,18}(\.0)?", values) else []


def json_type(head: Head, position: int) -> str:
    """The type that Arrow is told to expect."""
    values = _values(head, position) if head.dialect.syntax == "json" else []
    kinds = Counter(type(value) for value in values)
    kind = kinds.most_common(1)[0][0] if kinds else str
    if kind is list:
        return (
            "lists" if any(isinstance(v, list) and v and isinstance(v[0], list) for v in values) else "list"
        )
    if kind in (int, float):
        return "float" if kinds[float] else "int"
    return "bool" if kind is bool else "text"


def small_times(times: list[str]) -> SmallTimes:
    """Among real times, 0 or 12 is a fault. A column of small numbers counts reviews, or days."""
    numbers = [float(time.replace(",", ".")) for time in times if re.fullmatch(r"\d{1,8}([.,]\d*)?", time)]
    small = [number for number in numbers if 0 < number < EARLIEST_SECONDS and not 19e6 < number < 21.1e6]
    if 4 * len(small) <= len(times):
        return "refused"
    # Spreadsheets number days from 1900, so these are the years 1990 to 2050.
    return "days" if all(32874 <= number < 55154 for number in small) else "seconds"


def day_first(dates: list[str], otherwise: bool | None) -> bool:
    """Whether these dates put the day first."""
    pairs = [match.groups() for date in dates if (match := re.match(r"(\d\d?)[-/.](\d\d?)[-/.]", date))]
    votes = sum((int(first) > 12) - (int(second) > 12) for first, second in pairs)
    return votes > 0 if votes else bool(pairs and otherwise)


def names_reviews(ids: list[str], items: list[str]) -> bool:
    """Whether a bare `id` column is neither a row number nor another id of the item."""
    distinct = len(set(ids)) > len(set(items)) or len(set(ids)) == len(ids) > 0
    return distinct and not any(re.fullmatch(r"\d{1,8}(\.0)?", value) for value in ids)


def _values(head: Head, position: int) -> list[Any]:
    return [row[position] for row in head.rows if len(row) > position and row[position] not in (None, "")]
