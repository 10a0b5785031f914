"""Finding the day on which a site changed its scale, which the models would take for herding."""

from collections import Counter
from collections.abc import Callable
from datetime import date, timedelta

import numpy as np

from persuasion_core.errors import InputError
from persuasion_core.ingest.tally import Tally

# The kinds of rating that a change of scale brings or ends. A tally counts them by period.
_KINDS: dict[str, Callable[[float], bool]] = {
    "above 10": lambda value: 10 < value < 100,
    "above 5": lambda value: 5 < value < 100,
    "other than the two ends of the scale": lambda value: 2 < value < 10 and value != 5,
}
# A kind is missing from a stretch of time if so many were to be expected, and at most this share are there.
_EXPECTED, _STRAYS = 25, 0.005
_LASTING_DAYS = 30


def kinds_of(value: float) -> int:
    """A bit for each kind that this rating is of."""
    return sum(chosen(value) << bit for bit, chosen in enumerate(_KINDS.values()))


def check_scale_change(name: str, total: Tally) -> None:
    """Stop if the ratings above 5, those above 10 or those between the ends begin late or end early."""
    for bit, (kind, chosen) in enumerate(_KINDS.items()):
        for side, sign in (("before", 1), ("after", -1)):
            if (day := _missing_up_to(total, 1 << bit, sign)) is None:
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


def _missing_up_to(total: Tally, kind: int, sign: int) -> int | None:
    """The day before which ratings of this kind are missing, or with a `sign` of -1 after which they are."""
    sizes: Counter[int] = Counter()
    chosen: Counter[int] = Counter()
    for (period, kinds), size in total.periods.items():
        sizes[sign * period] += size
        chosen[sign * period] += size * bool(kinds & kind)
    periods = sorted(sizes)
    rows, hits = (np.cumsum([0, *(counts[period] for period in periods)]) for counts in (sizes, chosen))
    edges = sorted(sign * span[sign < 0] for value, span in total.spans.items() if kinds_of(value) & kind)
    longest, found = 0, None
    for day in (sign * edge for edge in edges[:-1]):
        at = periods.index(sign * (day >> total.shift))
        # The stretch is compared with as many ratings next to it, since a scale changes at once.
        end = min(max(at + 1, int(np.searchsorted(rows, 2 * rows[at]))), len(periods))
        count = hits[end] - hits[at]
        share = min(count / (rows[end] - rows[at]), 0.9)
        is_missing = hits[at] <= _STRAYS * share * rows[at] and -rows[at] * np.log1p(-share) > _EXPECTED
        if is_missing and count >= 10 and rows[at] > longest:
            longest, found = rows[at], day
    return found
