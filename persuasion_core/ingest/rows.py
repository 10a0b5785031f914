"""What every parser yields, whatever the format."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from persuasion_core.ingest.source import Source
from persuasion_core.ingest.tally import Tally

NO_TIME = np.iinfo(np.int64).min
SECOND, DAY = 10**6, 86_400 * 10**6

# Bits of `flags`.
METADATA = 1  # the row describes an item: only item_id, category and title mean anything
WEAK_CATEGORY = 2  # the category comes from the file's name
SWAPPABLE = 4  # `time` was read month first, and `other_time` day first
DAY_FIRST_ONLY = 8  # the date is valid only when read day first, as `time` was
MONTH_FIRST_ONLY = 16  # the date is valid only when read month first, as `time` was
YEAR_FIRST = 32  # the date could also begin with a two-digit year
UNLIKELY = 64  # `time` is before 1973 or in the future
CODED = 128  # a number such as 2024, 20240131 or a spreadsheet's 45322, which `other_time` reads as a date
TIME_FLAGS = 255 - METADATA - WEAK_CATEGORY

# The `value` of a rating given as a word, which must not pass for one star or none.
THUMBS_UP, THUMBS_DOWN = 2.0**100, -(2.0**100)

# The reasons for a reject that are no fault.
NO_FAULT = UNRATED, NOT_ONLY, EXCLUDED = ("unrated", "left out by input.only", "left out by input.exclude")

LABEL = pa.dictionary(pa.int32(), pa.string())

ROWS = pa.schema(
    [
        ("item_id", pa.string()),  # valid UTF-8, never empty
        ("value", pa.float32()),  # the rating as written, before any scale
        ("time", pa.int64()),  # UTC microseconds
        ("other_time", pa.int64()),  # its other reading, else `time`
        ("flags", pa.uint8()),
        ("reviewer", pa.uint64()),  # a salted fingerprint; 0 for none, or a placeholder
        ("review", pa.uint64()),  # the same of the review id
        ("version", pa.int64()),  # when the review was last edited, else `time`
        ("category", LABEL),
        ("title", LABEL),
    ]
)

# What the stage `order` counts for each item, and `count` adds up. `doubts.py` judges the last six.
ITEM_COUNTS: tuple[str, ...] = ("repeats", "later", "metadata", "disputed", "crowd")
ITEM_COUNTS += ("redated", "strangers", "twins", "covered", "steady", "varied")

REJECTS = pa.schema([("reason", pa.string()), ("value", pa.string()), ("origin", pa.int64())])


def review_keys(rows: pa.Table | pa.RecordBatch) -> NDArray[np.uint64]:
    """What tells each row from an item's other reviews: its review id, else its reviewer, else 0."""
    review, reviewer = rows["review"].to_numpy(), rows["reviewer"].to_numpy()
    return np.where(review != 0, review, reviewer)


class Records(NamedTuple):
    """Records cut into fields, whose values are not yet checked."""

    fields: dict[str, pa.Array]  # by role
    refused: list[tuple[str, str]]  # (reason, value) of each record that could not be cut
    consumed: int = 0  # bytes of text used; the rest belongs to a record that is not yet whole
    longest: int = 0  # the size of the largest record
    lines: int = 0  # line ends in the bytes used, where a message may have to name a line
    cut_badly: bool = False  # the file was cut at a line end inside quotes, and must be read whole

    @property
    def rows(self) -> int:
        """How many records were cut."""
        return len(next(iter(self.fields.values()), ()))


class Block(NamedTuple):
    """Some records of one source. `origin` is the number that the caller gave to the source."""

    origin: int
    source: Source
    records: Records


class Parsed(NamedTuple):
    """Some blocks' usable ROWS and their REJECTS, both with each row's `origin`, and each block's tally."""

    rows: pa.Table
    rejects: pa.Table
    tallies: list[tuple[int, Tally]]
