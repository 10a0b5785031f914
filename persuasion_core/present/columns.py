"""The columns of present quality in the tables `items` and `categories`."""

from persuasion_core.columns import Column

CHANGES = ("unclear", "better", "worse")

ITEM_COLUMNS = (
    Column(
        "quality_change", "text", "`better` or `worse` if it has clearly changed, else `unclear`.", CHANGES
    ),
    Column("changed_since", "time", "When the first rating after that change was given."),
    Column("forecast_score", "score", "The expected mean of its next 50 ratings."),
    Column(
        "ranking_score",
        "score",
        "How good the item is now, fair to who rated it and less any herding. Display and rank by this.",
    ),
    Column("ranking_low", "score", "The lower end of its 95% interval."),
    Column("ranking_high", "score", "The upper end of its 95% interval."),
)

CATEGORY_COLUMNS = (Column("present_model", "text", "The whole model of present quality as JSON."),)
