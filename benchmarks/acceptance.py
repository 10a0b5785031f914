"""One acceptance figure beside its measurement."""

from typing import NamedTuple


class Row(NamedTuple):
    """In the world `case`, `figure` must satisfy `must_hold`."""

    case: str
    figure: str
    must_hold: str
    measured: str
    holds: bool
