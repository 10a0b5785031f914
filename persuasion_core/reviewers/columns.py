"""The reviewers model's columns of the tables `items`, `categories` and `incidents`."""

from persuasion_core.columns import Column

ITEM_COLUMNS = (
    Column(
        "gap_reviewers", "gap", "The part that comes from who rated the item. It averages 0 over a category."
    ),
)

CATEGORY_COLUMNS = (
    Column(
        "copying",
        "number",
        "The share of a rating that follows the previous five, by a test that drift cannot fool. "
        "Null if too few reviewers rated several items.",
    ),
    Column("copying_low", "number", "Three standard errors below it."),
    Column("copying_high", "number", "Three standard errors above it."),
    Column("copying_sentence", "text", "What the evidence says about copying, in plain words."),
    Column("reviewers_model", "text", "The whole reviewers model as JSON. It names no reviewer."),
)

INCIDENT_COLUMNS = (
    Column(
        "share_first_time",
        "number",
        "The share of its known reviewers who had rated nothing before it began. Null without reviewers.",
    ),
    Column(
        "n_linked_items",
        "count",
        "Other items that at least three of its reviewers, and a tenth of them, rated in the same days.",
    ),
)
