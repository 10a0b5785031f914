"""The table `incidents`, and what incidents add to `items`."""

from persuasion_core.columns import Column

STATUSES = ("open", "over", "lasting")

ITEM_COLUMNS = (
    Column("n_set_aside", "count", "Ratings in `open` or `over` incidents. They reach no fit."),
    Column("gap_incidents", "gap", "The part of the gap that comes from those ratings."),
)

INCIDENT_COLUMNS = (
    Column("start", "time", "When its first rating was given."),
    Column("end", "time", "When its last rating was given."),
    Column("direction", "text", "`down` or `up`."),
    Column(
        "status", "text", "`open` or `over`, whose ratings are set aside, or `lasting`, whose ratings count."
    ),
    Column("n_ratings", "count", "The item's ratings in those days."),
    Column("n_expected", "number", "How many it would usually get in as many days."),
    Column("mean_inside", "score", "Their mean."),
    Column(
        "mean_outside", "score", "The mean of up to 100 ratings before, and as many after if it is `over`."
    ),
    Column("evidence", "number", "How far the two means are apart, in standard errors."),
    Column("score_with", "score", "The item's plain mean."),
    Column("score_without", "score", "Its plain mean without this incident's ratings."),
)
