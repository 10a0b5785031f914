"""Counts of what a source held, from which the driver decides the scale, the form of times and limits."""

import json
from collections import Counter
from dataclasses import dataclass, field

# Ratings are counted by value up to this many distinct ones, the smallest. No star scale comes near it.
MAX_VALUES = 1024

# How many reviews are sampled to see whether they appear under several items.
SAMPLE_SIZE = 256

# Days are counted in periods so long that there are at most this many.
MAX_PERIODS = 48

Span = tuple[int, int]  # the first and last day of some ratings


@dataclass(frozen=True)
class Tally:
    """Adding the tallies of a file's parts gives the same result however the file was cut."""

    records: int = 0
    rejected: Counter[str] = field(default_factory=Counter)  # by reason
    examples: dict[str, str] = field(default_factory=dict)  # an offending value for each reason
    values: Counter[tuple[float, int]] = field(default_factory=Counter)  # rows by rating and time flags
    forms: Counter[int] = field(default_factory=Counter)  # rows by time flags
    highest: float = float("-inf")  # the largest rating, which a full `values` may have left out
    spans: dict[float, Span] = field(default_factory=dict)  # by rating, rounded, of rows whose day is sure
    periods: Counter[tuple[int, int]] = field(default_factory=Counter)  # the same, by day >> shift and kinds
    shift: int = 0
    signs: Counter[str] = field(default_factory=Counter)  # rows that show something, by name
    digest: int = 0  # the sum of the hashes of each row's item, time and rating
    details: dict[str, int] = field(default_factory=dict)  # such sums for the ids and category, if it has any
    needs_whole_file: bool = False  # cutting this file at line ends was unsafe
    sample: tuple[tuple[int, int], ...] = ()  # the smallest (hash of a review, hash of its item)

    @property
    def rows(self) -> int:
        """How many records the parser kept."""
        return self.records - self.rejected.total()

    def flagged(self, flags: int) -> int:
        """How many rows have any of these flags."""
        return sum(count for form, count in self.forms.items() if form & flags)

    def __add__(self, other: Tally) -> Tally:
        if not (self.records or self.rejected or self.needs_whole_file):
            return other
        spans = self.spans | other.spans
        for value in self.spans.keys() & other.spans.keys():
            days = (*self.spans[value], *other.spans[value])
            spans[value] = (min(days), max(days))
        shift, periods = max(self.shift, other.shift) - 1, None
        while periods is None or len({period for period, _ in periods}) > MAX_PERIODS:
            shift, periods = shift + 1, Counter[tuple[int, int]]()
            for tally in (self, other):
                for (period, kinds), count in tally.periods.items():
                    periods[period >> shift - tally.shift, kinds] += count
        values, roles = self.values + other.values, self.details | other.details
        return Tally(
            records=self.records + other.records,
            rejected=self.rejected + other.rejected,
            examples=dict(sorted([*self.examples.items(), *other.examples.items()], reverse=True)),
            values=Counter(dict(sorted(values.items())[:MAX_VALUES])),
            forms=self.forms + other.forms,
            highest=max(self.highest, other.highest),
            spans=spans,
            periods=periods,
            shift=shift,
            signs=self.signs + other.signs,
            digest=(self.digest + other.digest) % 2**64,
            details={
                role: (self.details.get(role, 0) + other.details.get(role, 0)) % 2**64 for role in roles
            },
            needs_whole_file=self.needs_whole_file or other.needs_whole_file,
            sample=tuple(sorted({*self.sample, *other.sample})[:SAMPLE_SIZE]),
        )

    def to_json(self) -> str:
        """The tally as text, for the lake."""
        fields = {name: sorted(v.items()) if isinstance(v, dict) else v for name, v in vars(self).items()}
        return json.dumps(fields, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Tally:
        """The inverse of `to_json`."""
        fields = json.loads(text)
        for name in ("values", "periods"):
            fields[name] = Counter({tuple(key): count for key, count in fields[name]})
        for name in ("rejected", "forms", "signs"):
            fields[name] = Counter(dict(fields[name]))
        for name in ("examples", "details"):
            fields[name] = dict(fields[name])
        fields["spans"] = {value: tuple(span) for value, span in fields["spans"]}
        return cls(**fields | {"sample": tuple(map(tuple, fields["sample"]))})
