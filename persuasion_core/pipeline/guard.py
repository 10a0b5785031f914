"""Refusing a run that looks as if an upstream export was cut short, doubled or stripped of a column."""

import pyarrow as pa
import pyarrow.compute as pc

from persuasion_core.errors import PublishRefusedError

MAX_LOSS, MAX_GROWTH = 0.10, 0.50
SMALL_LAKE = 10_000  # ratings; below this a lake may grow freely
_ALLOW = "If that is right, pass --allow-size-change."


def check_size(before: int, after: int, most: int = 0) -> None:
    """Raise if `after` ratings should not replace `before`. Losses add up from the `most` of any run."""
    change = after / before - 1
    if before - after > MAX_LOSS * before:
        found = f"{-change:.1%} fewer than the current run's {before:,}, so an export may have been cut short"
    elif most - after > MAX_LOSS * most:
        found = (
            f"{1 - after / most:.1%} fewer than the {most:,} of an earlier run, so exports may be shrinking"
        )
    elif change > MAX_GROWTH and before >= SMALL_LAKE:
        found = f"{change:.1%} more than the current run's {before:,}, so an export may have been doubled"
    else:
        return
    raise PublishRefusedError(f"This run has {after:,} ratings, {found}. {_ALLOW}")


def check_categories(before: pa.Table, after: pa.Table) -> None:
    """Raise if many ratings that had a category have none, by two runs' tables `categories`."""
    had, has = (
        pc.sum(table.filter(pc.field("category") != "uncategorised")["n_ratings"], min_count=0).as_py()
        for table in (before, after)
    )
    if had - has > MAX_LOSS * pc.sum(before["n_ratings"]).as_py():
        raise PublishRefusedError(
            f"This run has {has:,} ratings with a category, and the current run has {had:,}, so an export "
            f"may have lost that column, or its metadata. {_ALLOW}"
        )
