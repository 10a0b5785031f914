"""One input, with everything that was decided about how to read it."""

from dataclasses import dataclass, field
from typing import Literal

from persuasion_core.scale import Scale
from persuasion_core.storage import is_local

Kind = Literal["text", "parquet", "table"]
Syntax = Literal["delimited", "json", "literals", "blocks", "columns"]
SmallTimes = Literal["refused", "seconds", "days"]


@dataclass(frozen=True)
class Dialect:
    """How a file's bytes divide into records and fields."""

    syntax: Syntax = "columns"
    compression: str | None = None
    encoding: str = "utf-8"
    carriage_returns: bool = False  # lines end in CR alone
    header_lines: int = 0  # the header, and any title above it
    delimiter: str = ""
    quoting: str = "none"
    widths: tuple[int, int] = (0, 0)  # the fewest and most fields of a sound record


@dataclass(frozen=True)
class Column:
    """Where a record holds one fact."""

    name: str
    position: int
    json_type: str = "text"
    path: tuple[str, ...] = ()  # the keys that lead to it in a nested object
    period: str = ""  # the frequency, where the values are the numbers of pandas periods


@dataclass(frozen=True)
class Layout:
    """Where each role (item, rating, time and so on) is found, and how its values are read."""

    declaration: str = "csv"  # a key of `formats.FORMATS`
    columns: dict[str, Column] = field(default_factory=dict)
    constants: dict[str, str] = field(default_factory=dict)  # roles that the file's path fills
    ignored: tuple[str, ...] = ()  # roles that the user set to `none`
    weak_category: bool = False  # the constant category comes from the file's name
    decimal_ids: bool = False  # item ids were saved as floats, as in 7003.0
    ids_from_zero: bool = False  # review ids run 0, 1, 2, so 0 is no placeholder
    small_times: SmallTimes = "seconds"  # what a number too small for a Unix time means
    versions_day_first: bool = False  # from the head, since edit times are staged as final
    max_record_bytes: int = 16 * 2**20


@dataclass(frozen=True)
class Source:
    """A file or table. Executors need nothing else to parse it."""

    uri: str
    size: int
    name: str  # short, for messages
    kind: Kind
    role: Literal["ratings", "metadata"]
    format: str
    columns: tuple[str, ...]  # the columns to select from a Parquet file or table
    splittable: bool  # text that may be cut at line ends
    fingerprint: str
    dialect: Dialect = field(default_factory=Dialect)
    layout: Layout = field(default_factory=Layout)
    scales: tuple[Scale, ...] = ()  # the scales that the format allows; empty for any
    numbering: tuple[int, ...] = ()  # see `numbering.numbering`
    may_be_numbered: bool = False  # only more of the file can show its `numbering`
    types: tuple[str, ...] = ()  # how a Parquet file stores its `columns`
    item_columns: tuple[str, ...] = ()  # of metadata: those that could hold the ids, if none was named

    @property
    def is_on_disk(self) -> bool:
        """Whether executors can open it without Spark."""
        return self.kind != "table" and is_local(self.uri)

    @property
    def description(self) -> str:
        """What recognition chose, such as `csv (item: sku, rating: stars, time: date)`."""
        found = dict.fromkeys(self.layout.constants, "from the path") | {
            role: f"column {column.name}" if column.name.isdigit() else column.name.rstrip(":")
            for role, column in self.layout.columns.items()
        }
        roles = ("item", "rating", "time", "category", "title", "user", "review_id", "version")
        return f"{self.format} ({', '.join(f'{role}: {found[role]}' for role in roles if role in found)})"


@dataclass(frozen=True)
class Plan:
    """The sources to read, and the files left out as (name, reason)."""

    sources: tuple[Source, ...]
    skipped: tuple[tuple[str, str], ...]
