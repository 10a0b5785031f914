"""What only whole files can show: the scale, each file's date order, copies, and too much damage."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from persuasion_core.errors import InputError
from persuasion_core.ingest import rows
from persuasion_core.ingest.copies import originals
from persuasion_core.ingest.date_forms import date_orders, has_hour_stamps
from persuasion_core.ingest.dates import read_day_first
from persuasion_core.ingest.notes import notes
from persuasion_core.ingest.scales import Grading, decide_scale
from persuasion_core.ingest.settings import InputSettings, ScaleSettings
from persuasion_core.ingest.source import Source
from persuasion_core.ingest.tally import DAY_FIRST, MONTH_FIRST, Tally
from persuasion_core.ingest.times import read_hour_stamps
from persuasion_core.scale import Scale

# A file with this many records stops the run if most are malformed, however large the other files are.
SIZEABLE = 20

_ADVICE = {
    "rating off the scale": "If the scale is another, state it with --set scale.low=... --set scale.high=...",
    "rating not a number": "If the ratings are in another column, pass --set input.rating=COLUMN.",
    "time not understood": "Write times in ISO form, or name another column with --set input.time=COLUMN.",
    "item id in another encoding": "Name the encoding, as in --set input.encoding=cp1252.",
    "date in the other order": "Write all of the file's dates in one order.",
}

LateReject = tuple[int, str, str, int]  # source index, reason, value, count


@dataclass(frozen=True)
class Reading:
    """The decisions that turn staged rows into ratings, and the counts that follow from them."""

    grading: Grading
    day_first: tuple[bool, ...]
    hour_stamps: tuple[bool, ...]  # the times are numbers such as 2024013123
    used: tuple[bool, ...]  # False for a copy of another file
    records: int
    rejected: Counter[str]
    copied: int
    notes: tuple[str, ...]
    late: tuple[LateReject, ...]

    @property
    def scale(self) -> Scale:
        """The scale of every input."""
        return self.grading.scale


def review(
    sources: Sequence[Source],
    tallies: Sequence[Tally],
    input_settings: InputSettings,
    scale_settings: ScaleSettings,
) -> Reading:
    """Decide how the parsed rows are to be read, or raise `InputError` if they cannot be trusted."""
    ratings = [at for at, source in enumerate(sources) if source.role == "ratings"]
    rejected = [Counter(tally.rejected) for tally in tallies]
    examples = [dict(tally.examples) for tally in tallies]
    _check_damage(sources, tallies, rejected, examples, input_settings)
    used = originals(sources, tallies)
    voters = [at for at in ratings if used[at] and tallies[at].rows]
    grading = decide_scale([sources[at] for at in voters], [tallies[at] for at in voters], scale_settings)
    day_first = date_orders(sources, tallies, input_settings)
    # Once the user has put the lowest rating above 0, a 0 means that none was given.
    zero = rows.UNRATED if (scale_settings.low or 0) > 0 else None
    late = [r for at in ratings for r in _late(at, sources[at], tallies[at], grading, day_first[at], zero)]
    for at, reason, value, count in late:
        rejected[at][reason] += count
        examples[at].setdefault(reason, value)
    _check_damage(sources, tallies, rejected, examples, input_settings)
    return Reading(
        grading=grading,
        day_first=day_first,
        hour_stamps=tuple(map(has_hour_stamps, sources, tallies)),
        used=used,
        records=sum(tallies[at].records for at in ratings),
        rejected=sum((rejected[at] for at in ratings), Counter()),
        copied=sum(tallies[at].records - rejected[at].total() for at in ratings if not used[at]),
        notes=notes(sources, tallies, used, grading),
        late=tuple(late),
    )


def settle(
    reading: Reading,
    source_index: NDArray[np.integer],
    value: NDArray[np.float32],
    time: NDArray[np.int64],
    flags: NDArray[np.uint8],
) -> tuple[NDArray[np.int8], NDArray[np.int64]]:
    """Each row's level from 0, or -1 if it is refused, and its time as its file means it."""
    level = reading.grading.levels(value)
    if np.bitwise_or.reduce(flags) & (rows.SWAPPABLE | rows.DAY_FIRST_ONLY | rows.MONTH_FIRST_ONLY):
        day_first = np.array(reading.day_first)[source_index]
        wrong = np.where(day_first, np.uint8(rows.MONTH_FIRST_ONLY), np.uint8(rows.DAY_FIRST_ONLY))
        level[flags & wrong > 0] = -1
        time = read_day_first(time, flags, day_first)
    if any(reading.hour_stamps):
        time = np.where(np.array(reading.hour_stamps)[source_index], read_hour_stamps(time), time)
    return level, time


def _late(
    at: int, source: Source, tally: Tally, grading: Grading, day_first: bool, zero: str | None
) -> list[LateReject]:
    keys = sorted(tally.values)
    levels = grading.levels(np.array([value for value, _ in keys], np.float32))
    wrong_order = MONTH_FIRST if day_first else DAY_FIRST
    if tally.values.total() < tally.rows:
        ends = grading.levels(np.array([keys[-1][0], tally.highest], np.float32))
        if not grading.grouped or ends.min() < 0 or (tally.signs["day first"] and tally.signs["month first"]):
            raise InputError(
                f"{source.name}: it has over 1,000 distinct ratings, up to {tally.highest:g}. So many are "
                "read only with scale.levels set, all within scale.low and scale.high, and one date order."
            )
    found: Counter[tuple[str, str]] = Counter()
    for (value, order), level in zip(keys, levels, strict=True):
        if level < 0:
            shown = {rows.THUMBS_UP: "thumbs up", rows.THUMBS_DOWN: "thumbs down"}.get(value, f"{value:g}")
            found[zero if zero and value == 0 else "rating off the scale", shown] += tally.values[
                value, order
            ]
        elif order == wrong_order:
            found["date in the other order", "month first" if day_first else "day first"] += tally.values[
                value, order
            ]
    return [(at, reason, shown, count) for (reason, shown), count in found.most_common()]


def _check_damage(
    sources: Sequence[Source],
    tallies: Sequence[Tally],
    rejected: list[Counter[str]],
    examples: list[dict[str, str]],
    settings: InputSettings,
) -> None:
    malformed = [counts.total() - counts[rows.UNRATED] for counts in rejected]

    def stop(at: int, problem: str, way_out: str = "") -> InputError:
        faults = [(-count, reason) for reason, count in rejected[at].items() if reason != rows.UNRATED]
        if not faults:
            cause = "No review in it has a rating." if tallies[at].records else "It has no records."
            return InputError(f"{sources[at].name}: {problem}. {cause}")
        count, reason = min(faults)
        example = f", such as {examples[at][reason]!r}" if examples[at].get(reason) else ""
        parts = [
            f"{sources[at].name}: {problem}.",
            f"The commonest cause is: {reason} ({-count:,}{example}).",
        ]
        return InputError(" ".join(filter(None, [*parts, _ADVICE.get(reason), way_out])))

    ratings = [at for at, source in enumerate(sources) if source.role == "ratings"]
    if not ratings:
        raise InputError(
            "No input has a rating and a time column. Name them with input.rating and input.time."
        )
    worst = max(ratings, key=lambda at: (malformed[at], tallies[at].records))
    records, bad = sum(tallies[at].records for at in ratings), sum(malformed[at] for at in ratings)
    if records == sum(rejected[at].total() for at in ratings):
        raise stop(worst, "no record is usable")
    way_out = "To go on without these records, raise --set input.max_malformed."
    for at, tally in enumerate(tallies):
        if tally.records >= SIZEABLE and malformed[at] > max(0.5, settings.max_malformed) * tally.records:
            raise stop(at, f"{malformed[at]:,} of its {tally.records:,} records are malformed", way_out)
    if bad > settings.max_malformed * records:
        problem = f"{bad:,} of the run's {records:,} records are malformed ({bad / records:.1%})"
        problem += f", {malformed[worst]:,} of them in this file" if malformed[worst] < bad else ""
        raise stop(worst, f"{problem}, and the limit is {100 * settings.max_malformed:g}%", way_out)
