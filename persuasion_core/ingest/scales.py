"""The one scale of a run: fixed by the settings or a format, or inferred from the counts of ratings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from persuasion_core.errors import InputError
from persuasion_core.ingest.formats import FIVE_STARS, HALF_STARS, TEN_STARS
from persuasion_core.ingest.rows import THUMBS_DOWN, THUMBS_UP
from persuasion_core.ingest.scale_changes import check_scale_change
from persuasion_core.ingest.settings import ScaleSettings
from persuasion_core.ingest.source import Source
from persuasion_core.ingest.tally import Tally
from persuasion_core.scale import Scale

# Ratings off a scale do not stretch it while they are no more than this share.
STRAY_SHARE = 0.05
_PERCENT = Scale(0, 100, 101)
_USUAL_RANGES = ((0, 1), (1, 5), (0, 5), (1, 10), (0, 10), (0, 20), (0, 100))
# With this many ratings, unused levels at the top mean that the scale is shorter.
_PLENTY = 200


@dataclass(frozen=True)
class Grading:
    """How a written rating becomes a level."""

    scale: Scale
    grouped: bool = False  # any rating in range goes to the nearest level
    halves: bool = False  # a half star on a scale of whole ones goes to a level beside it

    def exact(self, value: NDArray[np.float32]) -> NDArray[np.float32]:
        """Each rating's distance from the lowest, in levels."""
        if self.scale.levels == 2:
            value = np.where(value == THUMBS_UP, np.float32(self.scale.high), value)
            value = np.where(value == THUMBS_DOWN, np.float32(self.scale.low), value)
        return (value - np.float32(self.scale.low)) / np.float32(self.scale.step)

    def levels(self, value: NDArray[np.float32]) -> NDArray[np.int8]:
        """Levels from 0, and -1 for ratings off the scale."""
        exact, top = self.exact(value), self.scale.levels - 1
        if self.halves:  # to the even level, so that as many go up as down
            exact = np.where(exact % 1 == 0.5, np.where(exact < top, np.rint(exact), exact), exact)
        nearest = np.floor(exact + np.float32(0.5))
        fits = (exact > -1e-3) & (exact < top + 1e-3)
        if not self.grouped:
            fits &= (exact > nearest - 1e-3) & (exact < nearest + 1e-3)
        return np.where(fits, nearest, np.float32(-1)).astype(np.int8)


@lru_cache(maxsize=1024)  # thousands of files may have the same few ratings
def _fitting(grading: Grading, values: bytes) -> NDArray[np.bool_]:
    return grading.levels(np.frombuffer(values, np.float32)) >= 0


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

    def on(self, scale: Scale, grouped: bool = False, halves: bool = False) -> int:
        return int(self.counts @ _fitting(Grading(scale, grouped, halves), self.values.tobytes()))

    def fit(self, scale: Scale) -> bool:
        return self.on(scale) >= (1 - STRAY_SHARE) * self.total

    def grading(self, scale: Scale) -> Grading:
        """Half stars among whole ones are ratings, not strays."""
        return Grading(
            scale, halves=scale.step == 1 < scale.levels - 1 and self.on(scale, halves=True) > self.on(scale)
        )

    def best(self, scales: Sequence[Scale]) -> Scale | None:
        """The first scale that holds nearly as many ratings as any, if it holds most."""
        held = [self.on(scale) for scale in scales]
        enough = max(max(held) - STRAY_SHARE * self.total, self.total / 2)
        return next((scale for scale, count in zip(scales, held, strict=True) if count >= enough), None)

    def usual(self, *others: Scale) -> Scale | None:
        """The narrowest usual scale. Thumbs that are nearly all up are not one-star ratings."""
        narrow = max((FIVE_STARS, Scale(0, 1, 2), Scale(-1, 1, 2)), key=self.on)
        return self.best((narrow, HALF_STARS, TEN_STARS, *others))


def decide_scale(
    name: str, sources: Sequence[Source], tallies: Sequence[Tally], settings: ScaleSettings, accepted: str
) -> Grading:
    """The grading of these sources, each of which has some rows."""
    pooled, total = _Counts(tallies), sum(tallies, Tally())
    named = next((source for source in sources if source.scales), None)
    scale = (pooled.best(named.scales) or named.scales[0]) if named else _inferred(pooled)
    if settings.low is None and settings.high is None:
        _check_one_scale(sources, tallies, scale, pooled)
    if "scale_change" not in accepted:
        check_scale_change(name, total)
    if settings != ScaleSettings():
        return _as_set(settings, pooled, scale, named is not None)
    if scale is None:
        raise InputError(f"{name}: {_not_a_scale(pooled)}")
    return pooled.grading(scale)


def _inferred(counts: _Counts) -> Scale | None:
    scale = counts.usual()
    if scale is None:
        return None
    if scale in (FIVE_STARS, TEN_STARS):
        scale = _shortened(counts, scale)
    # Many ratings between or below the levels belong to a scale that only the user can state.
    strays = counts.on(Scale(min(scale.low, 0), scale.high, scale.levels), grouped=True) - counts.on(scale)
    return None if strays > max(STRAY_SHARE * counts.total, 1) else scale


def _shortened(counts: _Counts, scale: Scale) -> Scale:
    """Levels that nobody uses at the top show a shorter scale, such as 1 to 7."""
    used = set((Grading(scale).levels(counts.values) + 1).tolist()) - {0}
    top = min(set(range(1, 12)) - used) - 1
    if top < 2 or top == scale.high:
        return scale
    shorter, beyond = Scale(1, top, top), len(used) - top
    # One value far above the rest is a code, such as 9 for "no answer".
    if top >= 5 and beyond == 1 and counts.total >= 20 and counts.on(shorter) > 0.8 * counts.total:
        return shorter if top == 5 or (counts.total >= _PLENTY and counts.fit(shorter)) else scale
    return shorter if not beyond and counts.total >= _PLENTY else scale


def _as_set(settings: ScaleSettings, counts: _Counts, scale: Scale | None, named: bool) -> Grading:
    low, high, levels = settings.low, settings.high, settings.levels
    if low is None and high is None and levels and not (scale and (named or scale.levels == levels)):
        present = counts.values[counts.counts > STRAY_SHARE / levels * counts.total].tolist()
        exact = [Scale(1, levels, levels), Scale(0, levels - 1, levels)]
        if len(present) == levels:
            exact.append(Scale(present[0], present[-1], levels))
        if fitting := next((candidate for candidate in exact if counts.fit(candidate)), None):
            return counts.grading(fitting)
    ranges = [(scale.low, scale.high)] if scale else []
    numbers = counts.values[np.abs(counts.values) < THUMBS_UP].tolist() or [0, 1]
    ranges += [*([] if named else _USUAL_RANGES), (numbers[0], numbers[-1])]
    ranges = [(a if low is None else low, b if high is None else high) for a, b in ranges]
    ranges = [(a, b) for a, b in ranges if a < b]
    if not ranges:
        raise InputError(
            f"The ratings {_span(counts)}. Give two ends, in order: --set scale.low=N --set scale.high=N"
        )
    held = [counts.on(Scale(a, b, 2), grouped=True) for a, b in ranges]
    enough = max(held) - STRAY_SHARE * counts.total
    low, high = (
        ranges[0] if named else next(r for r, count in zip(ranges, held, strict=True) if count >= enough)
    )
    inside = (1 - STRAY_SHARE) * counts.on(Scale(low, high, 2), grouped=True)
    if levels:
        grading = counts.grading(scale := Scale(low, high, levels))
        return grading if counts.on(scale, halves=grading.halves) >= inside else Grading(scale, grouped=True)
    for count in (high - low + 1, 2 * (high - low) + 1, 5, *range(2, 12)):
        if count in range(2, 12) and counts.on(Scale(low, high, int(count))) >= inside:
            return counts.grading(Scale(low, high, int(count)))
    raise InputError(
        f"The ratings from {low:g} to {high:g} need more than 11 levels. "
        "To group them into five, also pass --set scale.levels=5"
    )


def _check_one_scale(
    sources: Sequence[Source], tallies: Sequence[Tally], scale: Scale | None, pooled: _Counts
) -> None:
    """Stop at a file whose own scale differs, unless it is too small to tell."""
    if len(sources) == 1:
        return
    counts = [_Counts([tally]) for tally in tallies]
    own = [
        (here.best(source.scales) or source.scales[0]) if source.scales else here.usual(_PERCENT)
        for source, here in zip(sources, counts, strict=True)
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
        elif len(here.values) == 1:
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
                f"{sources[at].name} is on a scale of {mine}, and {sources[first].name} on {scale}. "
                "Run inputs on different scales into separate lakes. If they do share one, state it with "
                "--set scale.low=N --set scale.high=N"
            )


def _span(counts: _Counts) -> str:
    numbers = counts.values[np.abs(counts.values) < THUMBS_UP]
    return f"run from {numbers[0]:g} to {numbers[-1]:g}" if len(numbers) else "are thumbs"


def _not_a_scale(counts: _Counts) -> str:
    distinct = f"{len(counts.values)}" if len(counts.values) < 1000 else "over 1,000"
    found = f"the ratings {_span(counts)} with {distinct} distinct values"
    if counts.values[0] == 0 and (counts.fit(Scale(0, 10, 11)) or counts.fit(Scale(0, 5, 11))):
        lowest = 1 if counts.fit(Scale(0, 10, 11)) else 0.5
        return (
            f"{found}, and {counts.counts[0]:,} are 0. If 0 means no rating, pass --set scale.low={lowest} "
            "or, if it is the lowest rating, --set scale.low=0"
        )
    return f"{found}, which is not a star scale. To group them into five levels, pass --set scale.levels=5"
