"""Refusing a run whose size suggests that an upstream export was cut short or doubled."""

from persuasion_core.errors import PublishRefusedError

MAX_LOSS, MAX_GROWTH = 0.10, 0.50
SMALL_LAKE = 10_000  # ratings; below this a lake may grow freely


def check_size(before: int, after: int) -> None:
    """Raise if `after` ratings should not replace `before`."""
    change = after / before - 1
    if before - after > MAX_LOSS * before:
        found = f"{-change:.1%} fewer than the current run's {before:,}, so an export may have been cut short"
    elif change > MAX_GROWTH and before >= SMALL_LAKE:
        found = f"{change:.1%} more than the current run's {before:,}, so an export may have been doubled"
    else:
        return
    raise PublishRefusedError(
        f"This run has {after:,} ratings, {found}. If that is right, pass --allow-size-change."
    )
