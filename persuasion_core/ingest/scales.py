"""The one scale of a run: fixed by the settings or a format, or inferred from the counts of ratings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from persuasion_core.errors import InputError
from persuasion_core.ingest.formats import FIVE_STARS, HALF_STARS, TEN_STARS
from persuasion_core.ingest.rows import THUMBS_DOWN, THUMBS_UP
from persuasion_core.ingest.settings import ScaleSettings
from persuasion_core.ingest.source import Source
from persuasion_core.ingest.tally import Tally
from persuasion_core.scale import Scale

# Ratings off a scale do not stretch it while they are no more than this share.
STRAY_SHARE = 0.05
_USUAL = (FIVE_STARS, Scale(0, 1, 2), Scale(-1, 1, 2), HALF_STARS, TEN_STARS)
_USUAL_RANGES = ((0, 1), (1, 5), (0, 5), (1, 10), (0, 10), (0, 20), (0, 100))
# With this many ratings, unused levels at the top mean that the scale is shorter.
_PLENTY = 200


@dataclass(frozen=True)
class Grading:
    """How a written rating becomes a level."""

    scale: Scale
    grouped: bool = False  # any rating in range goes to the nearest level

    def levels(self, value: NDArray[np.float32]) -> NDArray[np.int8]:
        """Levels from 0, and -1 for ratings off the scale."""
        top = self.scale.levels - 1
        if top == 1:
            value = np.where(value == THUMBS_UP, np.float32(self.scale.high), value)
            value = np.where(value == THUMBS_DOWN, np.float32(self.scale.low), value)
        exact = (value - np.float32(self.scale.low)) / np.float32(self.scale.step)
        nearest = np.floor(exact + np.float32(0.5))
        fits = (exact > -1e-3) & (exact < top + 1e-3)
        if not self.grouped:
            fits &= np.abs(exact - nearest) < 1e-3
        return np.where(fits, nearest, np.float32(-1)).astype(np.int8)


class _Counts:
    """How often each rating was given."""

    def __init__(self, tallies: Sequence[Tally]) -> None:
        counts: Counter[float] = Counter()
        for tally in tallies:
            for (value, _), count in tally.values.items():
                counts[value] += count
            # A full tally leaves out its largest ratings.
            if left_out := tally.rows - tally.values.total():
                counts[tally.highest] += left_out
        self.values = np.array(sorted(counts), np.float32)
        self.counts = np.array([counts[value] for value in sorted(counts)], np.int64)
        self.total = int(self.counts.sum())

    def on(self, scale: Scale, grouped: bool = False) -> int:
        return int(self.counts[Grading(scale, grouped).levels(self.values) >= 0].sum())

    def fit(self, scale: Scale, grouped: bool = False) -> bool:
        return self.on(scale, grouped) >= (1 - STRAY_SHARE) * self.total

    def best(self, scales: Sequence[Scale]) -> Scale | None:
        """The first scale that holds nearly as many ratings as any, if it holds most."""
        held = [self.on(scale) for scale in scales]
        enough = max(max(held) - STRAY_SHARE * self.total, self.total / 2)
        return next((scale for scale, count in zip(scales, held, strict=True) if count >= enough), None)


def decide_scale(sources: Sequence[Source], tallies: Sequence[Tally], settings: ScaleSettings) -> Grading:
    """The grading of these sources, each of which has some rows."""
    pooled = _Counts(tallies)
    named = next((source for source in sources if source.scales), None)
    scale = (pooled.best(named.scales) or named.scales[0]) if named else _inferred(pooled)
    if settings.low is None and settings.high is None:
        _check_one_scale(sources, tallies, scale, pooled, formats_only=settings.levels is not None)
    if settings != ScaleSettings():
        return _as_set(settings, pooled, scale, named is not None)
    if scale is None:
        largest = max(zip(sources, tallies, strict=True), key=lambda pair: pair[1].rows)[0]
        raise InputError(f"{largest.name}: {_not_a_scale(pooled)}")
    return Grading(scale)


def _inferred(counts: _Counts) -> Scale | None:
    scale = counts.best(_USUAL)
    if scale is None:
        return None
    whole = Scale(1, 10, 10)
    used = set((Grading(whole).levels(counts.values) + 1).tolist()) - {0}
    if scale == TEN_STARS and counts.total >= 20 and len(used - {1, 2, 3, 4, 5}) == 1 and 6 not in used:
        # One value far above the rest is a code, such as 9 for "no answer".
        scale = FIVE_STARS if 2 * counts.on(FIVE_STARS) > counts.total else scale
    top = max((value for value in used if value <= scale.high), default=0)
    if scale in (FIVE_STARS, TEN_STARS) and counts.total >= _PLENTY and 1 < top < scale.high:
        scale = Scale(1, top, top) if used >= set(range(1, top + 1)) else scale
    # Many ratings between or below the levels belong to a scale that only the user can state.
    from_zero = counts.on(Scale(min(scale.low, 0), scale.high, scale.levels), grouped=True)
    strays = from_zero - counts.on(scale)
    return (
        None
        if strays > max(STRAY_SHARE * counts.total, 1) or len(counts.values) > 50 > counts.total / 100
        else scale
    )


def _as_set(settings: ScaleSettings, counts: _Counts, scale: Scale | None, named: bool) -> Grading:
    low, high, levels = settings.low, settings.high, settings.levels
    if low is None and high is None and levels and not (scale and (named or scale.levels == levels)):
        for whole in (Scale(1, levels, levels), Scale(0, levels - 1, levels)):
            if counts.fit(whole):
                return Grading(whole)
    ranges = [(scale.low, scale.high)] if scale else []
    numbers = counts.values[np.abs(counts.values) < THUMBS_UP].tolist() or [0, 1]
    ranges += [*([] if named else _USUAL_RANGES), (numbers[0], numbers[-1])]
    ranges = [(a if low is None else low, b if high is None else high) for a, b in ranges]
    ranges = [(a, b) for a, b in ranges if a < b]
    if not ranges:
        raise InputError(f"scale.low must be below scale.high, and the ratings {_span(counts)}.")
    held = [counts.on(Scale(a, b, 2), grouped=True) for a, b in ranges]
    enough = max(held) - STRAY_SHARE * counts.total
    low, high = (
        ranges[0] if named else next(r for r, count in zip(ranges, held, strict=True) if count >= enough)
    )
    inside = (1 - STRAY_SHARE) * counts.on(Scale(low, high, 2), grouped=True)
    if levels:
        return Grading(Scale(low, high, levels), grouped=counts.on(Scale(low, high, levels)) < inside)
    for count in (high - low + 1, 2 * (high - low) + 1, 5, *range(2, 11)):
        if count in range(2, 11) and counts.on(Scale(low, high, int(count))) >= inside:
            return Grading(Scale(low, high, int(count)))
    raise InputError(
        f"The ratings from {low:g} to {high:g} need more than 10 levels. "
        "To group them into five, also pass --set scale.levels=5."
    )


def _check_one_scale(
    sources: Sequence[Source],
    tallies: Sequence[Tally],
    scale: Scale | None,
    pooled: _Counts,
    formats_only: bool,
) -> None:
    """Stop at a file whose own scale differs, unless it is too small to tell."""
    if len(sources) == 1:
        return
    counts = [_Counts([tally]) for tally in tallies]
    own = [
        c.best(s.scales or _USUAL) or next(iter(s.scales), None) for s, c in zip(sources, counts, strict=True)
    ]
    order = sorted(
        range(len(sources)), key=lambda at: (own[at] != scale, not sources[at].scales, -counts[at].total)
    )
    first = order[0]
    scale = own[first]
    for at in order[1:]:
        mine, here = own[at], counts[at]
        if scale is None or mine is None or mine == scale:
            continue
        if sources[at].scales:
            differs = scale not in sources[at].scales or not here.fit(scale)
        elif formats_only or len(here.values) == 1:
            differs = False
        elif here.on(mine) - here.on(scale) >= max(3, 0.2 * here.total):
            differs = True
        else:
            # Every rating fits the narrower scale. How likely is that, going by the other files?
            share = (pooled.on(mine) - here.on(mine)) / (pooled.total - here.total)
            differs = (
                here.on(mine) >= here.on(scale) and share < 0.9 and share**here.total < 1e-3 / len(sources)
            )
        if differs:
            raise InputError(
                f"{sources[at].name} is on a scale of {mine}, and {sources[first].name} on a scale of {scale}. "
                "Run inputs on different scales into separate lakes. If they do share one, state it with "
                "--set scale.low=... --set scale.high=..."
            )


def _span(counts: _Counts) -> str:
    numbers = counts.values[np.abs(counts.values) < THUMBS_UP]
    return f"run from {numbers[0]:g} to {numbers[-1]:g}" if len(numbers) else "are thumbs"


def _not_a_scale(counts: _Counts) -> str:
    distinct = f"{len(counts.values)}" if len(counts.values) < 1000 else "over 1,000"
    found = f"the ratings {_span(counts)} with {distinct} distinct values"
    if counts.values[0] == 0 and (counts.fit(Scale(0, 10, 11)) or counts.fit(Scale(0, 5, 11))):
        many = not counts.fit(Scale(0, 5, 6))
        return (
            f"{found}, and {counts.counts[0]:,} are 0. If 0 means no rating, pass --set scale.low="
            f"{1 if counts.fit(Scale(0, 10, 11)) else 0.5}. If it is the lowest rating, pass --set scale.low=0"
            + (" --set scale.levels=5, since at most 10 levels are fitted." if many else ".")
        )
    return f"{found}, which is not a star scale. To group them into five levels, pass --set scale.levels=5."
