"""The one definition of every table and column. `docs/tables.md` is made from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa

TEXT, COUNT, NUMBER, FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()
TIME = pa.timestamp("us", tz="UTC")
NUMBERS = pa.list_(NUMBER)
MATRIX = pa.list_(NUMBERS)


@dataclass(frozen=True)
class Table:
    """A table's columns, each as its name, type and meaning."""

    name: str
    description: str
    columns: tuple[tuple[str, pa.DataType, str], ...]
    row_group_rows: int = 100_000

    @cached_property
    def schema(self) -> pa.Schema:
        """The Arrow schema."""
        return pa.schema([(name, kind) for name, kind, _ in self.columns])

    def build(self, columns: Mapping[str, Any]) -> pa.Table:
        """The table with these columns. NaN becomes null."""
        given = ((columns[name], kind) for name, kind, _ in self.columns)
        arrays = [
            values
            if isinstance(values, pa.Array | pa.ChunkedArray)
            else pa.array(values, kind, from_pandas=True)
            for values, kind in given
        ]
        return pa.table(arrays, schema=self.schema)


ITEM_ID = ("item_id", TEXT, "The item's id, exactly as in the input.")
CATEGORY = ("category", TEXT, "The category, or `uncategorised`.")
TITLE = ("title", TEXT, "The item's title. Null if no input gives one.")

ITEMS = Table(
    "items",
    "One row for every item. Scores are on the input's own scale.",
    (
        ITEM_ID,
        CATEGORY,
        TITLE,
        ("n_ratings", COUNT, "Ratings kept, after repeats and rejects."),
        ("counts", pa.list_(COUNT), "Ratings at each level, lowest first."),
        ("first_time", TIME, "When the first rating was given."),
        ("last_time", TIME, "When the last rating was given."),
        ("extrinsic_score", NUMBER, "The plain mean."),
        ("bayes_score", NUMBER, "The plain mean, shrunk toward the category's by empirical Bayes."),
        (
            "intrinsic_score",
            NUMBER,
            "How a first reviewer, shown nothing, would rate the item over its life.",
        ),
        ("intrinsic_low", NUMBER, "The lower end of its 95% interval."),
        ("intrinsic_high", NUMBER, "The upper end of its 95% interval."),
        ("score_gap", NUMBER, "Extrinsic minus intrinsic score: the sum of the next three."),
        ("gap_sampling", NUMBER, "The part of the gap that comes from having few ratings."),
        ("gap_trend", NUMBER, "The part that a category's items share as their ratings pile up."),
        ("gap_herding", NUMBER, "The part that comes from reviewers following this item's own history."),
        ("mu", NUMBERS, "Wang's μ: the item's own log-odds for each level."),
        ("alpha", NUMBERS, "Xie's α: the share of reviewers whose own opinion is each level."),
        ("beta", NUMBERS, "Xie's β: the share of persuaded reviewers who read 0, 1, ... N reviews."),
        ("gamma", NUMBER, "Xie's γ: the share of ratings that follow earlier ones. Too high on short items."),
        ("gamma_low", NUMBER, "The lower end of its 95% interval. Null unless the item is `fitted`."),
        ("gamma_high", NUMBER, "The upper end. Null unless the item is `fitted`."),
        ("gamma_p_value", NUMBER, "The p-value against γ = 0. Null unless the item is `fitted`."),
        ("gamma_significant", FLAG, "Whether γ > 0, at a false discovery rate of 5% over the run."),
        ("gamma_shrunk", NUMBER, "γ, corrected for its bias and pulled toward the category's. Sort by this."),
        ("mean_reads", NUMBER, "The mean number of reviews read, from β."),
        ("cascade_score", NUMBER, "α as a score, by the rule `cascade.rule`."),
        ("cascade_status", TEXT, "`fitted`; `pooled` (short, so γ and β are the category's); or `constant`."),
        (
            "log_likelihood",
            NUMBER,
            "The cascade's log-likelihood, given the first rating. Null if not fitted.",
        ),
        (
            "optimality_gap",
            NUMBER,
            "How far the log-likelihood can be below its maximum. Null if not fitted.",
        ),
        ("effective_ratings", NUMBER, "How many independent ratings would give a mean as precise."),
        ("ratings_needed", COUNT, "How many ratings, in all, bring the mean within `cascade.tolerance`."),
        ("forecast_score", NUMBER, "The expected mean of the next 100 ratings."),
        ("ranking_score", NUMBER, "The item's present quality, free of its own history. Rank by this."),
        ("rank_in_category", COUNT, "1 for the best `ranking_score`. Equal scores share a rank."),
    ),
    row_group_rows=16_384,
)

CATEGORIES = Table(
    "categories",
    "One row for each category. Matrices have a row for each level of the next rating.",
    (
        CATEGORY,
        ("n_items", COUNT, "Items in the category."),
        ("n_ratings", COUNT, "Ratings in the category."),
        ("mean_score", NUMBER, "The mean of all its ratings."),
        ("mean_entropy", NUMBER, "The entropy of an item's ratings in bits, averaged over items."),
        ("verdict", TEXT, "`herding`, `drift`, `both`, `none` or `too_little_data`."),
        ("verdict_sentence", TEXT, "The verdict in plain words."),
        ("borrowed", FLAG, "Whether the category is too small, and takes θ from the fit on all categories."),
        ("herding_strength", NUMBER, "The mean diagonal of θ after centring each column."),
        ("herding_strength_se", NUMBER, "Its standard error."),
        ("herding_strength_reversed", NUMBER, "The strength with time reversed, which is mostly drift."),
        ("herding_strength_reversed_se", NUMBER, "Its standard error."),
        ("herding_share", NUMBER, "The share of θ that the evidence puts down to herding. Scores use it."),
        ("theta", MATRIX, "Wang's θ: how each level in the history moves each level of the next rating."),
        ("theta_se", MATRIX, "Its standard errors."),
        ("theta_reversed", MATRIX, "θ with time reversed."),
        ("trend", MATRIX, "The weights of the trend that all items share."),
        ("trend_se", MATRIX, "Their standard errors."),
        ("prior_mean", NUMBERS, "The mean of μ over the category's items."),
        ("prior_mean_se", NUMBERS, "Its standard errors."),
        ("prior_covariance", MATRIX, "The covariance of μ over the category's items."),
        ("n_fitted", COUNT, "Items with their own cascade fit."),
        ("n_significant", COUNT, "Items with `gamma_significant`."),
        ("gamma_mean", NUMBER, "The mean γ of `fitted` items. Null if there are none."),
        ("gamma_pooled", NUMBER, "One γ for the whole category, corrected for bias."),
        ("gamma_pooled_se", NUMBER, "Its standard error."),
        ("gamma_borrowed", FLAG, "Whether the pooled γ and β come from the fit on all categories."),
        ("gamma_drift_share", NUMBER, "0 if γ is a true cascade, 1 if it is slow drift. Null if unknown."),
        ("beta_pooled", NUMBERS, "One β for the whole category."),
        ("gap_p05", NUMBER, "The 5th percentile of `score_gap`, to three decimals."),
        ("gap_p25", NUMBER, "Its lower quartile."),
        ("gap_p50", NUMBER, "Its median."),
        ("gap_p75", NUMBER, "Its upper quartile."),
        ("gap_p95", NUMBER, "Its 95th percentile."),
        ("gap_share_over_half", NUMBER, "The share of items whose gap is over 0.5, either way."),
        ("typical_gap", NUMBER, "The median size of `score_gap`."),
        ("typical_gap_sampling", NUMBER, "The median size of `gap_sampling`."),
        ("typical_gap_trend", NUMBER, "The median size of `gap_trend`."),
        ("typical_gap_herding", NUMBER, "The median size of `gap_herding`."),
        ("sample_items", COUNT, "Items in the sample on which the shared parameters were fitted."),
        ("sample_ratings", COUNT, "Ratings in that sample."),
        ("herding_model", TEXT, "The whole herding model as JSON, which forecasts read."),
        ("cascade_model", TEXT, "The whole pooled cascade as JSON."),
    ),
)

CURVES = Table(
    "curves",
    "The histograms and curves behind the papers' figures, in long form.",
    (
        CATEGORY,
        ("curve", TEXT, "Which figure the point belongs to."),
        ("series", TEXT, "Which line of that figure."),
        ("x", NUMBER, "The position, or the middle of a histogram's bin."),
        ("y", NUMBER, "The value there."),
        ("n", COUNT, "How many items stand behind the point."),
        ("sampled", FLAG, "Whether the curve comes from the category's sample, not from every item."),
    ),
)

SEQUENCES = Table(
    "sequences",
    "Each item's ratings, in the order that the models saw.",
    (
        ITEM_ID,
        CATEGORY,
        ("ratings", pa.list_(pa.float32()), "The ratings on the input's scale, oldest first."),
        ("times", pa.list_(TIME), "When each was given."),
    ),
    row_group_rows=8_192,
)

REJECTS = Table(
    "rejects",
    "One row for each refused record.",
    (
        ("source", TEXT, "The file or table."),
        ("reason", TEXT, "Why it was refused."),
        ("value", TEXT, "The offending value, cut short. Never the whole record."),
    ),
)

CHANGES = Table(
    "changes",
    "Items that are new, gone or moved since the previous run. Empty in a first or an as-of run.",
    (
        ITEM_ID,
        CATEGORY,
        TITLE,
        ("change", TEXT, "`new`, `gone`, or `moved` by more than `lake.change`."),
        ("cause", TEXT, "`new_ratings`, `removed_ratings`, `edited_ratings` or `category_model`."),
        ("score_before", NUMBER, "The previous intrinsic score. Null for a new item."),
        ("score_after", NUMBER, "The present intrinsic score. Null for an item that is gone."),
        ("ratings_before", COUNT, "The previous number of ratings."),
        ("ratings_after", COUNT, "The present number of ratings."),
    ),
)

TABLES = {table.name: table for table in (ITEMS, CATEGORIES, CURVES, SEQUENCES, REJECTS, CHANGES)}
