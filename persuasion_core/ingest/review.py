"""What only whole files can show: the scale, each file's form of times, copies, and too much damage."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from persuasion_core.errors import InputError
from persuasion_core.ingest import rows
from persuasion_core.ingest.copies import originals
from persuasion_core.ingest.notes import notes
from persuasion_core.ingest.scales import Grading, decide_scale
from persuasion_core.ingest.settings import NO_SETTING, InputSettings, ScaleSettings
from persuasion_core.ingest.source import Source
from persuasion_core.ingest.tally import Tally
from persuasion_core.ingest.time_forms import TimeForm, time_forms
from persuasion_core.scale import Scale

# A file with this many records stops the run if most are malformed, however large the other files are.
SIZEABLE = 20
_ADVICE = {
    "rating off the scale": "If the scale is another, state it with --set scale.low=N --set scale.high=N",
    "rating not a number": "If the ratings are in another column, pass --set input.rating=COLUMN",
    "time not understood": "Say how times are written, as in --set input.time_format='%d.%m.%Y %H:%M'",
    rows.NOT_ONLY: "Name a value that the column holds, with --set input.only=COLUMN=VALUE",
}
LateReject = tuple[int, str, str, int]  # source index, reason, value, count


@dataclass(frozen=True)
class Reading:
    """The decisions that turn staged rows into ratings, and the counts that follow from them."""

    name: str  # of the ratings, for messages
    settings: InputSettings
    grading: Grading
    forms: tuple[TimeForm, ...]
    used: tuple[bool, ...]  # False for a copy of another file
    records: int
    rejected: Counter[str]
    copied: int
    notes: tuple[str, ...]
    late: tuple[LateReject, ...]
    first_ids: int  # rows with the review id 1
    varies: bool  # there is more than one rating

    @property
    def scale(self) -> Scale:
        """The scale of every input."""
        return self.grading.scale


def review(
    sources: Sequence[Source], tallies: Sequence[Tally], settings: InputSettings, scale: ScaleSettings
) -> Reading:
    """Decide how the parsed rows are to be read, or raise `InputError` if they cannot be trusted."""
    ratings = [at for at, source in enumerate(sources) if source.role == "ratings"]
    _check_damage(sources, tallies, settings)
    used = originals(sources, tallies)
    voters = [at for at in ratings if used[at] and tallies[at].rows]
    name = sources[voters[0]].name + (" and the other files" if len(voters) > 1 else "")
    grading = decide_scale(
        name, [sources[at] for at in voters], [tallies[at] for at in voters], scale, settings.accept
    )
    forms = time_forms(sources, tallies, settings.day_first)
    # Once the user has put the lowest rating above 0, a 0 means that none was given.
    zero = rows.UNRATED if (scale.low or 0) > 0 else "rating off the scale"
    late = [(at, *r) for at in ratings for r in _late(sources[at], tallies[at], grading, forms[at], zero)]
    tallies = list(tallies)
    for at, reason, value, count in late:
        tallies[at] += Tally(rejected=Counter({reason: count}), examples={reason: value})
    _check_damage(sources, tallies, settings)
    return Reading(
        name=name,
        settings=settings,
        grading=grading,
        forms=tuple(forms),
        used=used,
        records=sum(tallies[at].records for at in ratings),
        rejected=sum((tallies[at].rejected for at in ratings), Counter()),
        copied=sum(tallies[at].rows for at in ratings if not used[at]),
        notes=notes(sources, tallies, used, grading, forms),
        late=tuple(late),
        first_ids=sum(tallies[at].signs["first_id"] for at in voters),
        varies=len({value for at in voters for value, _ in tallies[at].values}) > 1,
    )


def settle(
    reading: Reading,
    source: NDArray[np.integer],
    value: NDArray[np.float32],
    time: NDArray[np.int64],
    other_time: NDArray[np.int64],
    flags: NDArray[np.uint8],
) -> tuple[NDArray[np.int8], NDArray[np.int64]]:
    """Each row's level from 0, or -1 if it is refused, and its time as its file means it."""
    level = reading.grading.levels(value)
    if np.bitwise_or.reduce(flags) & rows.TIME_FLAGS:
        other, refused = np.array(reading.forms, np.uint8).T[:, source] & flags > 0
        level[refused], time = -1, np.where(other, other_time, time)
    return level, time


def _late(
    source: Source, tally: Tally, grading: Grading, form: TimeForm, zero: str
) -> list[tuple[str, str, int]]:
    """The reason, value and count of the rows that the scale or the form of times refuses."""
    keys = sorted(tally.values)
    *levels, highest = grading.levels(np.array([*(value for value, _ in keys), tally.highest], np.float32))
    if tally.values.total() < tally.rows and not (grading.grouped and min(levels[-1], highest) >= 0):
        raise InputError(
            f"{source.name}: it has over 1,000 distinct ratings, up to {tally.highest:g}. So many are read "
            f"only if all are on the scale: --set scale.levels=5 --set scale.high={tally.highest:g}"
        )
    found: Counter[tuple[str, str]] = Counter()
    graded = Counter(tally.forms)
    for (value, flags), level in zip(keys, levels, strict=True):
        if level < 0:
            shown = {rows.THUMBS_UP: "thumbs up", rows.THUMBS_DOWN: "thumbs down"}.get(value, f"{value:g}")
            found["rating off the scale" if value else zero, shown] += tally.values[value, flags]
            graded[flags] -= tally.values[value, flags]
    for flags, count in graded.items():
        if flags & form.refused & rows.UNLIKELY:
            found["placeholder time", ""] += count
        elif flags & form.refused:
            order = "day first" if flags & rows.DAY_FIRST_ONLY else "month first"
            found["date in the other order", order] += count
    return [(*key, count) for key, count in (+found).most_common()]


def _check_damage(sources: Sequence[Source], tallies: Sequence[Tally], settings: InputSettings) -> None:
    faults = [Counter({r: n for r, n in t.rejected.items() if r not in rows.NO_FAULT}) for t in tallies]
    malformed = [counts.total() for counts in faults]

    def stop(at: int, problem: str, share: float) -> InputError:
        reason, count = max(
            sorted((faults[at] or tallies[at].rejected).items()), key=lambda f: f[1], default=("", 0)
        )
        example = f", such as {shown!r}" if (shown := tallies[at].examples.get(reason)) else ""
        cause = f"The commonest cause is: {reason} ({count:,}{example})." if count else "It has no records."
        go_on = f"To go on without them, pass --set input.max_malformed={min(1, share + 0.01):.2f}"
        ways = [_ADVICE.get(reason), go_on if share < 1 else None]
        return InputError(
            f"{sources[at].name}: {problem}. {cause} {'. '.join(filter(None, ways)) or NO_SETTING}"
        )

    ratings = [at for at, source in enumerate(sources) if source.role == "ratings"]
    if not ratings:
        raise InputError("No input has ratings. Pass --set input.rating=COLUMN --set input.time=COLUMN")
    worst = max(ratings, key=lambda at: (malformed[at], tallies[at].records))
    records, bad = sum(tallies[at].records for at in ratings), sum(malformed[at] for at in ratings)
    if not any(tallies[at].rows for at in ratings):
        raise stop(worst, "no record is usable", 1)
    for at, tally in enumerate(tallies):
        if tally.records >= SIZEABLE and malformed[at] > max(0.5, settings.max_malformed) * tally.records:
            problem = f"{malformed[at]:,} of its {tally.records:,} records are malformed"
            raise stop(at, problem, min(0.99, malformed[at] / tally.records))
    if bad > settings.max_malformed * records:
        problem = f"{bad:,} of the run's {records:,} records are malformed ({bad / records:.1%})"
        problem += f", {malformed[worst]:,} of them in this file" if malformed[worst] < bad else ""
        raise stop(worst, f"{problem}, and the limit is {100 * settings.max_malformed:g}%", bad / records)
