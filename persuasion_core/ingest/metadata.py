"""Plain tables of items: whether one holds ratings after all, and which of its columns the ratings use."""

import re
from collections.abc import Collection, Sequence

from persuasion_core.errors import InputError
from persuasion_core.ingest import columns, hints
from persuasion_core.ingest.dates import FORMS
from persuasion_core.ingest.sniff import Head

_RATING = r"(\d|10)([.,][05]0*)?( ?/ ?\d+| stars?)?$"
_TIME = (r"(1\d{9}(\d{3})*|20\d\d[01]\d[0-3]\d)(\.\d+)?$", *FORMS)


def holds_ratings(head: Head, item: int, used: Collection[int]) -> bool:
    """Whether two of three signs show: many repeated items, a spare column of ratings, and one of times.

    A table of items may well show one: a row for each variant, a count in stock, or a date of release.
    """
    spare = [hints.texts(head, at) for at in range(len(head.names)) if at not in used]
    items = hints.texts(head, item)
    signs = (
        5 * len(set(items)) < 4 * len(items),
        any(_mostly([_RATING], values) and not set(_plain(values)) <= {"0", "1"} for values in spare),
        any(_mostly(_TIME, values) for values in spare),
    )
    return len(spare) > 1 and sum(signs) > 1


def item_column(name: str, head: Head, rated_names: Collection[str], rated_ids: Collection[str]) -> str:
    """The column of ids that is named as in the ratings, else that shares most of theirs, else their form."""
    ids, forms = set(_plain(rated_ids)), set(map(_form, _plain(rated_ids)))
    values = {head.names[at]: _plain(hints.texts(head, at)) for at in columns.item_columns(head.names)}
    scores = {
        column: (
            columns.normal(column) in map(columns.normal, rated_names),
            len(ids.intersection(own)),
            2 * sum(_form(value) in forms for value in own) > len(own),
            bool(own),
        )
        for column, own in values.items()
    }
    best, *tied = (column for column, score in scores.items() if score == max(scores.values()))
    if rival := next((column for column in tied if values[column] != values[best]), None):
        raise InputError(
            f"{name}: either {best!r} or {rival!r} could hold the item ids that the ratings use. Give the "
            f"right one the name that it has in the ratings, {min(rated_names)!r}, or remove the other."
        )
    return best


def _mostly(patterns: Sequence[str], values: list[str]) -> bool:
    matches = sum(any(re.match(pattern, value.lower()) for pattern in patterns) for value in values)
    return 4 * matches > 3 * len(values)


def _plain(ids: Collection[str]) -> list[str]:
    return [value.removesuffix(".0") for value in ids]


def _form(value: str) -> tuple[bool, bool]:
    """Enough to tell numbers, codes and names apart."""
    return value.isdigit(), " " in value
