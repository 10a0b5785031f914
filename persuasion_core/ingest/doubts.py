"""Checks on the ordered ratings, which catch a wrong column whatever made it wrong."""

from collections.abc import Mapping

from persuasion_core.errors import InputError
from persuasion_core.ingest.review import Reading

_FEW = 10  # fewer rows than this prove nothing


def check_counts(reading: Reading, total: Mapping[str, int]) -> list[str]:
    """Stop where the sums of `ITEM_COUNTS` show a misreading, and give a note where they only hint at one."""
    settings, notes = reading.settings, []
    doubtful = total["redated"] + total["strangers"]
    # Row numbers meet the id 1 again, and an edit does not change a review's author.
    most = 2 * doubtful > total["repeats"] and (reading.first_ids > 1 or total["strangers"] > 2)
    if doubtful:
        notes.append(f"Rows with the review id of another, but another reviewer or time: {doubtful:,}.")
        if (most or doubtful >= max(_FEW, total["kept"] / 4)) and "repeated_ids" not in settings.accept:
            raise InputError(
                f"{reading.name}: {doubtful:,} rows have the item and review id of another row, but another "
                "reviewer or time. If they are edits of one review, pass --set input.accept=repeated_ids or, "
                "if that column does not tell reviews apart, --set input.review_id=none"
            )
    if settings.overlap is None and total["twins"] >= max(2 * _FEW, 0.8 * total["covered"]):
        notes.append(
            "Files share ratings that have no ids. To count them once, pass --set input.overlap=true"
        )
        if total["twins"] > total["kept"] / 50:
            raise InputError(
                f"{reading.name}: where files cover the same days, they hold the same ratings, with no user "
                "or review id to tell them apart. If these are different reviews, pass --set "
                "input.overlap=false or, to count them once, --set input.overlap=true"
            )
    if (
        total["steady"] > max(2, 10 * total["varied"])
        and reading.varies
        and "constant_ratings" not in settings.accept
    ):
        raise InputError(
            f"{reading.name}: in {total['steady']:,} items every review has the same rating, as if the "
            "column held the item's average. If it is right, pass --set input.accept=constant_ratings or "
            "else name the review's own rating with --set input.rating=COLUMN"
        )
    if total["crowd"]:
        notes.append(
            f"Ratings under a name that rated one item ten times or more: {total['crowd']:,}. Such a name "
            "is taken for a placeholder, so these count as anonymous."
        )
    return notes
