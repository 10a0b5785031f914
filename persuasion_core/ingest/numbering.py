"""Review ids that are only row numbers, and so start again in each file."""

import re
import zlib
from collections.abc import Iterable
from itertools import pairwise
from operator import eq

from persuasion_core.ingest import hints
from persuasion_core.ingest.sniff import Head
from persuasion_core.ingest.source import Column

ROLES = ("review_id", "item", "user")
_ROWS = 32


def numbering(head: Head, columns: dict[str, Column]) -> tuple[int, ...]:
    """If the ids count from 0 or 1 at either end of the rows, a checksum of the item and user of 1, 2, ..."""
    names = [columns[role].name for role in ROLES if role in columns]
    if "review_id" not in columns or not set(names) <= set(head.names):
        return ()
    positions = [head.names.index(name) for name in names]
    for rows in (head.rows[:_ROWS], head.rows[::-1][:_ROWS]):
        cells = [[str(row[n]).strip() if n < len(row) else "" for n in positions] for row in rows]
        reviews = [[re.sub(r"^(\d+)\.0$", r"\1", cell) for cell in row] for row in cells]
        start = 0 if reviews and reviews[0][0] == "0" else 1
        run = next((n for n, row in enumerate(reviews) if row[0] != str(start + n)), len(reviews))
        if 2 * run > len(reviews):
            return tuple(zlib.crc32(ascii(row[1:]).encode()) for row in reviews[1 - start : run])
    return ()


def may_be_numbered(head: Head, columns: dict[str, Column], size: int) -> bool:
    """Whether ids 1, 2, ... may lie outside the head's rows, in a file of `size` bytes."""
    if "review_id" not in columns:
        return False
    column = columns["review_id"]
    ids = hints.whole_numbers(hints.texts(head, column.position)[:_ROWS])
    counts_down = len(ids) > 1 and ids[0] < size and all(one - 1 == other for one, other in pairwise(ids))
    return counts_down or column.name in head.from_one


def differ(numberings: Iterable[tuple[int, ...]]) -> bool:
    """Whether files give the review ids 1, 2, ... to different reviews."""
    return any(
        2 * sum(map(eq, one, other)) < min(len(one), len(other)) for one, other in pairwise(numberings)
    )
