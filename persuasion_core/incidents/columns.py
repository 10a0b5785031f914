"""The table `incidents`, and what incidents add to `items`."""

from persuasion_core.columns import Column

STATUSES = ("open", "over", "lasting")
DECISIONS = ("count", "set_aside")

ITEM_COLUMNS = (
    Column("n_set_aside", "count", "Ratings that incidents or decisions set aside. They reach no fit."),
    Column("gap_incidents", "gap", "The part of the gap that comes from those ratings."),
)

INCIDENT_COLUMNS = (
    Column("incident_id", "text", "Its name, which it keeps from night to night."),
    Column("new", "flag", "Whether the previous run lacked it. All are new in a first run."),
    Column("start", "time", "When its first rating was given."),
    Column("end", "time", "When its last rating was given."),
    Column("direction", "text", "`down` or `up`."),
    Column(
        "status", "text", "`open` or `over`, whose ratings are set aside, or `lasting`, whose ratings count."
    ),
    Column("decision", "text", "`count` or `set_aside`, if people decided. That overrules `status`."),
    Column("n_ratings", "count", "The item's ratings in those days."),
    Column("n_set_aside", "count", "How many of them are set aside."),
    Column(
        "n_expected", "number", "How many it would usually get in as many days. Null if only people found it."
    ),
    Column("mean_inside", "score", "Their mean."),
    Column(
        "mean_outside", "score", "The mean of up to 100 ratings before, and as many after if it is `over`."
    ),
    Column("evidence", "number", "How far the two means are apart, in standard errors. Null likewise."),
    Column("score_with", "score", "The item's plain mean."),
    Column("score_without", "score", "Its plain mean without this incident's ratings."),
)
