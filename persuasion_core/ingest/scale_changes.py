"""Finding the day on which a site changed its scale, which the models would take for herding."""

import math
from collections.abc import Callable
from datetime import date, timedelta

from persuasion_core.errors import InputError
from persuasion_core.ingest.tally import Tally

# Ratings are missing from a stretch of time if so many were to be expected there.
_EXPECTED = 25
_LASTING_DAYS = 30


def check_scale_change(name: str, total: Tally) -> None:
    """Stop if the ratings above 5, those above 10 or those between the ends begin late or end early."""
    kinds: dict[str, Callable[[float], bool]] = {
        "above 10": lambda value: 10 < value < 100,
        "above 5": lambda value: 5 < value < 100,
        "other than the two ends of the scale": lambda value: 2 < value < 10 and value != 5,
    }
    for kind, chosen in kinds.items():
        for side, sign in (("before", 1), ("after", -1)):
            if (day := _missing_up_to(total, chosen, sign)) is None:
                continue
            reach = {value: sign * (day - span[sign < 0]) for value, span in total.spans.items()}
            others = {value: days for value, days in reach.items() if days > 0 and not chosen(value)}
            # A rush of planted ratings also lacks the middle ones, but it is short and has no zeros.
            thumbs = min(others, default=1) <= 0 or sum(days > _LASTING_DAYS for days in others.values()) == 2
            if len(others) > 3 if kind.startswith("above") else thumbs:
                raise InputError(
                    f"{name}: the scale seems to change on {date(1970, 1, 1) + timedelta(day)}, as there are "
                    f"no ratings {kind} {side} that day. No setting joins two scales, so run each period "
                    "into its own lake. If it is one scale after all, pass --set input.accept=scale_change"
                )


def _missing_up_to(total: Tally, chosen: Callable[[float], bool], sign: int) -> int | None:
    """The day before which the chosen ratings are missing, or with a `sign` of -1 after which they are.

    Under half of the chosen values may stray beyond it.
    """
    edges = sorted((sign * span[sign < 0], span[2]) for value, span in total.spans.items() if chosen(value))
    for strays in range((len(edges) + 1) // 2):
        day, count = sign * edges[strays][0], sum(size for _, size in edges[strays:])
        outside = sum(n for period, n in total.periods.items() if sign * period < sign * (day >> total.shift))
        share = min(count / (total.periods.total() - outside), 0.9)
        if len(edges) > 1 and count >= 10 and -outside * math.log1p(-share) > _EXPECTED:
            return day
    return None
