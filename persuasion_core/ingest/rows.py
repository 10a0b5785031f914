"""What every parser yields, whatever the format."""

from typing import NamedTuple

import pyarrow as pa

from persuasion_core.ingest.tally import Tally

# Bits of `flags`.
HAS_REVIEW_ID = 1  # `key` is a review id's fingerprint, not a user's
METADATA = 2  # the row describes an item: only item_id, category and title mean anything
WEAK_CATEGORY = 4  # the category comes from the file's name
SWAPPABLE = 8  # `time` was read month first, and would be another date if read day first
DAY_FIRST_ONLY = 16  # the date is valid only when read day first, as `time` was
MONTH_FIRST_ONLY = 32  # the date is valid only when read month first, as `time` was

LABEL = pa.dictionary(pa.int32(), pa.string())

ROWS = pa.schema(
    [
        ("item_id", pa.string()),  # valid UTF-8, never empty
        ("value", pa.float32()),  # the rating as written, before any scale
        ("time", pa.int64()),  # UTC microseconds
        ("flags", pa.uint8()),
        ("key", pa.uint64()),  # 0: no user, or a placeholder, so never a repeat
        ("version", pa.int64()),  # when the review was last edited, else `time`
        ("category", LABEL),
        ("title", LABEL),
    ]
)

REJECTS = pa.schema([("reason", pa.string()), ("value", pa.string())])


class Parsed(NamedTuple):
    """One batch of a source: its usable rows, a row for each refused record, and their counts."""

    rows: pa.Table
    rejects: pa.Table
    tally: Tally
