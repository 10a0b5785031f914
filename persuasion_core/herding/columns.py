"""The herding model's columns of the tables `items` and `categories`."""

from persuasion_core.columns import Column

ITEM_COLUMNS = (
    Column("extrinsic_score", "score", "The plain mean, of every rating as given."),
    Column("bayes_score", "score", "The plain mean, shrunk toward the category's by empirical Bayes."),
    Column(
        "intrinsic_score",
        "score",
        "How good the item has been over its life: without incidents and herding, and fair to who rated it.",
    ),
    Column("intrinsic_low", "score", "The lower end of its 95% interval."),
    Column("intrinsic_high", "score", "The upper end of its 95% interval."),
    Column("score_gap", "gap", "Extrinsic minus intrinsic score: the sum of the `gap_` columns."),
    Column("gap_sampling", "gap", "The part of the gap that comes from having few ratings."),
    Column("gap_trend", "gap", "The part that comes from the way that ratings rise or fall as they pile up."),
    Column("gap_herding", "gap", "The part that comes from reviewers following this item's own history."),
    Column("mu", "numbers", "Wang's μ: the item's own log-odds for each level."),
)

CATEGORY_COLUMNS = (
    Column("verdict", "text", "`herding`, `drift`, `both`, `none` or `too_little_data`."),
    Column("verdict_sentence", "text", "The verdict in plain words."),
    Column(
        "borrowed", "flag", "Whether the category is too small, and takes θ from the fit on all categories."
    ),
    Column("herding_strength", "number", "The mean diagonal of θ after centring each column."),
    Column("herding_strength_se", "number", "Its standard error."),
    Column("herding_strength_reversed", "number", "The strength with time reversed, which is mostly drift."),
    Column("herding_strength_reversed_se", "number", "Its standard error."),
    Column(
        "herding_share", "number", "The share of θ that the evidence puts down to herding. Scores use it."
    ),
    Column("herding_lead", "number", "How much stronger the order effect is forward in time than backward."),
    Column(
        "herding_lead_needed",
        "number",
        "The lead that a verdict of herding needs. Null with too little data.",
    ),
    Column(
        "shared_trend",
        "gap",
        "How far the trend has moved the average item from its first reviewers' view.",
    ),
    Column(
        "trend_share", "number", "The share of that which the evidence puts down to herding. Scores undo it."
    ),
    Column("theta", "matrix", "Wang's θ: how each level in the history moves each level of the next rating."),
    Column("theta_se", "matrix", "Its standard errors."),
    Column("theta_reversed", "matrix", "θ with time reversed."),
    Column("trend", "matrix", "The weights of the trend that all items share."),
    Column("trend_se", "matrix", "Their standard errors."),
    Column("prior_mean", "numbers", "The mean of μ over the category's items."),
    Column("prior_mean_se", "numbers", "Its standard errors."),
    Column("prior_covariance", "matrix", "The covariance of μ over the category's items."),
    Column("herding_model", "text", "The whole herding model as JSON, which forecasts read."),
)
