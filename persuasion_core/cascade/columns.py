"""The cascade's columns of the tables `items` and `categories`."""

from persuasion_core.columns import Column

STATUSES = ("fitted", "pooled", "constant")

ITEM_COLUMNS = (
    Column("alpha", "numbers", "Xie's α: the share of reviewers whose own opinion is each level."),
    Column("beta", "numbers", "Xie's β: the share of persuaded reviewers who read 0, 1, ... N reviews."),
    Column(
        "gamma", "number", "Xie's γ: the share of ratings that follow earlier ones. Too high on short items."
    ),
    Column("gamma_low", "number", "The lower end of its 95% interval. Null unless the item is `fitted`."),
    Column("gamma_high", "number", "The upper end. Null unless the item is `fitted`."),
    Column("gamma_p_value", "number", "The p-value against γ = 0. Null unless the item is `fitted`."),
    Column("gamma_significant", "flag", "Whether γ > 0, at a false discovery rate of 5% over the run."),
    Column(
        "gamma_shrunk", "number", "γ, corrected for its bias and pulled toward the category's. Sort by this."
    ),
    Column("mean_reads", "number", "The mean number of reviews read, from β."),
    Column("cascade_score", "score", "α as a score, by the rule `cascade.rule`."),
    Column(
        "cascade_status",
        "text",
        "`fitted`; `pooled` (short, so γ and β are the category's); or `constant`.",
        STATUSES,
    ),
    Column(
        "log_likelihood",
        "number",
        "The cascade's log-likelihood, given the first rating. Null if not fitted.",
    ),
    Column(
        "optimality_gap", "number", "How far the log-likelihood can be below its maximum. Null if not fitted."
    ),
    Column("effective_ratings", "number", "How many independent ratings would give a mean as precise."),
    Column("ratings_needed", "count", "How many ratings, in all, bring the mean within `cascade.tolerance`."),
)

CATEGORY_COLUMNS = (
    Column("n_fitted", "count", "Items with their own cascade fit."),
    Column("n_significant", "count", "Items with `gamma_significant`."),
    Column("gamma_mean", "number", "The mean γ of `fitted` items. Null if there are none."),
    Column("gamma_pooled", "number", "One γ for the whole category, corrected for bias."),
    Column("gamma_pooled_se", "number", "Its standard error."),
    Column("gamma_borrowed", "flag", "Whether the pooled γ and β come from the fit on all categories."),
    Column(
        "gamma_drift_share", "number", "0 if γ is a true cascade, 1 if it is slow drift. Null if unknown."
    ),
    Column("beta_pooled", "numbers", "One β for the whole category."),
    Column("cascade_model", "text", "The whole pooled cascade as JSON."),
)
