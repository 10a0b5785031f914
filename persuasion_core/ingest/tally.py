"""Counts of what a source held, from which the driver decides the scale, date order and limits."""

import json
from collections import Counter
from dataclasses import dataclass, field

# Ratings are counted by value up to this many distinct ones, the smallest. No star scale comes near it.
MAX_VALUES = 1024

# How many reviews are sampled to see whether they appear under several items.
SAMPLE_SIZE = 256

# How a row's date may be read, as the second part of a key of `Tally.values`.
EITHER, DAY_FIRST, MONTH_FIRST = 0, 1, 2


@dataclass(frozen=True)
class Tally:
    """Adding the tallies of a file's parts gives the same result however the file was cut."""

    records: int = 0
    rejected: Counter[str] = field(default_factory=Counter)  # by reason
    examples: dict[str, str] = field(default_factory=dict)  # an offending value for each reason
    values: Counter[tuple[float, int]] = field(default_factory=Counter)  # rows by rating and date order
    highest: float = float("-inf")  # the largest rating, which a full `values` may have left out
    signs: Counter[str] = field(default_factory=Counter)  # rows that show something, by name
    digest: int = 0  # the sum of the hashes of each row's item, time and rating
    details: dict[str, int] = field(default_factory=dict)  # such sums for the ids and category, if it has any
    needs_whole_file: bool = False  # cutting this file at line ends was unsafe
    sample: tuple[tuple[int, int], ...] = ()  # the smallest (hash of a review, hash of its item)
    short_dates: tuple[tuple[int, int], ...] = ()  # see `dates.ShortDates`

    @property
    def rows(self) -> int:
        """How many records the parser kept."""
        return self.records - self.rejected.total()

    def __add__(self, other: "Tally") -> "Tally":
        examples = sorted([*self.examples.items(), *other.examples.items()], reverse=True)
        return Tally(
            records=self.records + other.records,
            rejected=self.rejected + other.rejected,
            examples=dict(examples),
            values=bounded(self.values + other.values),
            highest=max(self.highest, other.highest),
            signs=self.signs + other.signs,
            digest=(self.digest + other.digest) % 2**64,
            details={
                role: (self.details.get(role, 0) + other.details.get(role, 0)) % 2**64
                for role in self.details | other.details
            },
            needs_whole_file=self.needs_whole_file or other.needs_whole_file,
            sample=tuple(sorted({*self.sample, *other.sample})[:SAMPLE_SIZE]),
            short_dates=tuple(sorted({*self.short_dates, *other.short_dates})),
        )

    def to_json(self) -> str:
        """The tally as text, for the lake."""
        values = [[*key, count] for key, count in sorted(self.values.items())]
        highest = self.highest if self.highest > float("-inf") else None
        return json.dumps({**vars(self), "values": values, "highest": highest}, sort_keys=True)

    @classmethod
    def from_json(cls, text: str) -> "Tally":
        """The inverse of `to_json`."""
        fields = json.loads(text)
        fields["values"] = Counter({(value, order): count for value, order, count in fields["values"]})
        fields |= {name: tuple(map(tuple, fields.get(name, ()))) for name in ("sample", "short_dates")}
        if fields["highest"] is None:
            del fields["highest"]
        return cls(**fields | {name: Counter(fields[name]) for name in ("rejected", "signs")})


def bounded(values: Counter[tuple[float, int]]) -> Counter[tuple[float, int]]:
    """Keep the smallest keys, which does not depend on the order in which parts are added."""
    return values if len(values) <= MAX_VALUES else Counter(dict(sorted(values.items())[:MAX_VALUES]))
