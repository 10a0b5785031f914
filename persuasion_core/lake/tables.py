"""Every table, with the columns that no model declares. `docs/tables.md` is made from these."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa

from persuasion_core.columns import Column, Kind
from persuasion_core.incidents import columns as incidents
from persuasion_core.models import category_columns, item_columns
from persuasion_core.reviewers import columns as reviewers

TIME = pa.timestamp("us", tz="UTC")
TYPES: dict[Kind, pa.DataType] = {
    "text": pa.string(),
    "count": pa.int64(),
    "number": pa.float64(),
    "flag": pa.bool_(),
    "time": TIME,
    "score": pa.float64(),
    "gap": pa.float64(),
    "counts": pa.list_(pa.int64()),
    "numbers": pa.list_(pa.float64()),
    "ratings": pa.list_(pa.float32()),
    "times": pa.list_(TIME),
    "flags": pa.list_(pa.bool_()),
    "matrix": pa.list_(pa.list_(pa.float64())),
}


@dataclass(frozen=True)
class Table:
    """A published table."""

    name: str
    description: str
    columns: tuple[Column, ...]
    row_group_rows: int = 100_000

    @cached_property
    def schema(self) -> pa.Schema:
        """The Arrow schema."""
        return pa.schema([(column.name, TYPES[column.kind]) for column in self.columns])

    def build(self, columns: Mapping[str, Any]) -> pa.Table:
        """The table with these columns. NaN becomes null."""
        given = ((columns[field.name], field.type) for field in self.schema)
        arrays = [
            values
            if isinstance(values, pa.Array | pa.ChunkedArray)
            else pa.array(values, kind, from_pandas=True)
            for values, kind in given
        ]
        return pa.table(arrays, schema=self.schema)


def _models_last(columns: Iterable[Column]) -> tuple[Column, ...]:
    """The columns, with each model's long JSON moved to the end, out of a reader's way."""
    return tuple(sorted(columns, key=lambda column: column.name.endswith("_model")))


GAPS = tuple(column.name for column in (*item_columns(), *incidents.ITEM_COLUMNS) if column.kind == "gap")

ITEM_ID = Column("item_id", "text", "The item's id, exactly as in the input.")
CATEGORY = Column("category", "text", "The category, or `uncategorised`.")
TITLE = Column("title", "text", "The item's title. Null if no input gives one.")

ITEMS = Table(
    "items",
    "One row for every item. Scores are on the input's own scale.",
    (
        ITEM_ID,
        CATEGORY,
        TITLE,
        Column("n_ratings", "count", "Ratings kept, after repeats and rejects."),
        Column("counts", "counts", "Ratings at each level, lowest first."),
        Column("first_time", "time", "When the first rating was given."),
        Column("last_time", "time", "When the last rating was given."),
        *item_columns(),
        *incidents.ITEM_COLUMNS,
        Column("rank_in_category", "count", "1 for the best `ranking_score`. Equal scores share a rank."),
    ),
    row_group_rows=16_384,
)

CATEGORIES = Table(
    "categories",
    "One row for each category. Matrices have a row for each level of the next rating.",
    _models_last(
        [
            CATEGORY,
            Column("n_items", "count", "Items in the category."),
            Column("n_ratings", "count", "Ratings in the category."),
            Column("mean_score", "number", "The mean of all its ratings."),
            Column(
                "mean_entropy", "number", "The entropy of an item's ratings in bits, averaged over items."
            ),
            *category_columns(),
            Column("gap_p05", "number", "The 5th percentile of `score_gap`, to three decimals."),
            Column("gap_p25", "number", "Its lower quartile."),
            Column("gap_p50", "number", "Its median."),
            Column("gap_p75", "number", "Its upper quartile."),
            Column("gap_p95", "number", "Its 95th percentile."),
            Column("gap_share_over_half", "number", "The share of items whose gap is over 0.5, either way."),
            *(
                Column(f"typical_{gap.removeprefix('score_')}", "number", f"The median size of `{gap}`.")
                for gap in GAPS
            ),
            Column(
                "sample_items", "count", "Items in the sample on which the shared parameters were fitted."
            ),
            Column("sample_ratings", "count", "Ratings in that sample."),
        ],
    ),
)

CURVES = Table(
    "curves",
    "The histograms and curves behind the papers' figures, in long form.",
    (
        CATEGORY,
        Column("curve", "text", "Which figure the point belongs to."),
        Column("series", "text", "Which line of that figure."),
        Column("x", "number", "The position, or the middle of a histogram's bin."),
        Column("y", "number", "The value there."),
        Column("n", "count", "How many items stand behind the point."),
        Column("sampled", "flag", "Whether the curve comes from the category's sample, not from every item."),
    ),
)

SEQUENCES = Table(
    "sequences",
    "Each item's ratings, in time order.",
    (
        ITEM_ID,
        CATEGORY,
        Column("ratings", "ratings", "The ratings on the input's scale, oldest first."),
        Column("times", "times", "When each was given."),
        Column("set_aside", "flags", "Whether each is in an incident, and so reached no fit."),
    ),
    row_group_rows=8_192,
)

INCIDENTS = Table(
    "incidents",
    "One row for each stretch of days in which an item got far more ratings than usual, and unusual ones.",
    (ITEM_ID, CATEGORY, *incidents.INCIDENT_COLUMNS, *reviewers.INCIDENT_COLUMNS),
)

REJECTS = Table(
    "rejects",
    "One row for each refused record.",
    (
        Column("source", "text", "The file or table."),
        Column("reason", "text", "Why it was refused."),
        Column("value", "text", "The offending value, cut short. Never the whole record."),
    ),
)

CHANGES = Table(
    "changes",
    "Items that changed since the previous run. Empty in a first or an as-of run.",
    (
        ITEM_ID,
        CATEGORY,
        TITLE,
        Column("change", "text", "What changed: see [what a night changed](operations.md#what-changed)."),
        Column("cause", "text", "The main reason for it, listed there too."),
        Column("score_before", "number", "The previous intrinsic score. Null for a new item."),
        Column("score_after", "number", "The present intrinsic score. Null for an item that is gone."),
        Column("ratings_before", "count", "The previous number of ratings."),
        Column("ratings_after", "count", "The present number of ratings."),
        Column("ranking_before", "number", "The previous `ranking_score`."),
        Column("ranking_after", "number", "The present `ranking_score`."),
        Column("rank_before", "count", "The previous `rank_in_category`."),
        Column("rank_after", "count", "The present `rank_in_category`."),
        Column("category_before", "text", "The previous category."),
    ),
)

TABLES = {table.name: table for table in (ITEMS, CATEGORIES, INCIDENTS, CURVES, SEQUENCES, REJECTS, CHANGES)}
