"""One acceptance figure beside its measurement."""

from typing import NamedTuple


class Row(NamedTuple):
    """In the world `case`, `figure` must satisfy `must_hold`."""

    case: str
    figure: str
    must_hold: str
    measured: str
    holds: bool


def at_most(case: str, figure: str, value: float, limit: float) -> Row:
    """A figure with an upper limit."""
    return Row(case, figure, f"≤ {limit}", f"{value:.4f}", bool(value <= limit))


def at_least(case: str, figure: str, value: float, limit: float) -> Row:
    """A figure with a lower limit."""
    return Row(case, figure, f"≥ {limit}", f"{value:.4f}", bool(value >= limit))


def print_rows(rows: list[Row]) -> None:
    """One line a figure."""
    for row in rows:
        print(*row[:-1], "holds" if row.holds else "FAILS", sep=" | ")
