"""One input, with everything that was decided about how to read it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pyarrow as pa

from persuasion_core.scale import Scale
from persuasion_core.storage import is_local

Kind = Literal["text", "parquet", "table"]
Syntax = Literal["delimited", "json", "literals", "document", "blocks", "sections", "columns"]
HEAD_ROWS = 200


@dataclass(frozen=True)
class Dialect:
    """How a file's bytes divide into records and fields."""

    syntax: Syntax = "columns"
    compression: str | None = None  # a codec, or `xlsx`
    sheet: str | None = None
    array: tuple[str, ...] = ()  # the keys that lead to a JSON document's records
    encoding: str = "utf-8"
    carriage_returns: bool = False  # lines end in CR alone
    header_lines: int = 0  # the header, and any title above it
    delimiter: str = ""
    quoting: str = "none"
    widths: tuple[int, int] = (0, 0)  # the fewest and most fields of a sound record


@dataclass(frozen=True)
class Head:
    """The columns of a file or table, and their first values."""

    names: Sequence[str]
    values: Callable[[int], Sequence[Any]] = lambda position: ()  # None where a record lacks the column
    dialect: Dialect = field(default_factory=Dialect)
    declaration: str | None = None  # where the syntax itself tells the format
    paths: Sequence[tuple[str, ...]] = ()  # for JSON, the keys that lead to each column
    quoted_breaks: bool = False
    needs_quotes: bool = False  # the rows cannot be read with quotes as plain text
    checksum: int = 0
    periods: dict[str, str] = field(default_factory=dict)  # the frequency of each column of pandas periods
    types: dict[str, str] = field(default_factory=dict)  # how Parquet stores each column

    def texts(self, position: int) -> list[str]:
        """A column's first values that are not empty."""
        return [str(value).strip() for value in self.values(position) if value not in (None, "")]


@dataclass(frozen=True)
class Column:
    """Where a record holds one fact."""

    name: str
    position: int
    json_type: str = "str"
    path: tuple[str, ...] = ()  # the keys that lead to it in a nested object
    period: str = ""  # the frequency, where the values are the numbers of pandas periods


@dataclass(frozen=True)
class Layout:
    """Where each role (item, rating, time and so on) is found, and how its values are read.

    Where a role's column is empty, those under `role+01`, `role+02` and so on stand in for it.
    """

    declaration: str = "csv"  # a key of `formats.FORMATS`
    columns: dict[str, Column] = field(default_factory=dict)
    constants: dict[str, str] = field(default_factory=dict)  # roles that the file's path fills
    ignored: tuple[str, ...] = ()  # roles that the user set to `none`
    weak_category: bool = False  # the constant category comes from the file's name
    time_format: str | None = None
    only: tuple[str, ...] = ()  # the values to keep of the role `only`
    excluded: dict[str, pa.Array] = field(default_factory=dict, repr=False)  # the ids to leave out, by role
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
    types: tuple[str, ...] = ()  # how a Parquet file stores its `columns`
    item_columns: tuple[str, ...] = ()  # of metadata: those that could hold the ids, if there are several

    @property
    def is_on_disk(self) -> bool:
        """Whether executors can open it without Spark."""
        return self.kind != "table" and is_local(self.uri)

    def names(self, role: str) -> list[str]:
        """The columns of a role."""
        parts = sorted(self.layout.columns.items())
        return [column.name for part, column in parts if part.partition("+")[0] == role]

    @property
    def description(self) -> str:
        """What recognition chose, such as `csv (item: sku, rating: stars, time: date)`."""
        found = []
        for role in ("item", "rating", "time", "category", "title", "user", "review_id", "version"):
            names = [f"column {name}" if name.isdigit() else name.rstrip(":") for name in self.names(role)]
            if names or role in self.layout.constants:
                found.append(f"{role}: {' or '.join(names[:3]) or 'from the path'}")
        return f"{self.format} ({', '.join(found)})"


@dataclass(frozen=True)
class Plan:
    """The sources to read, and the files left out as (name, reason)."""

    sources: tuple[Source, ...]
    skipped: tuple[tuple[str, str], ...]
