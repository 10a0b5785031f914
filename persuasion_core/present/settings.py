"""What a user may say about present quality."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PresentSettings:
    """Nothing: how fast quality moves is fitted for each category."""
