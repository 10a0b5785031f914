"""One input, with everything that was decided about how to read it."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Source:
    """A file or table. Executors need nothing else to parse it."""

    uri: str
    size: int
    name: str  # short, for messages
    kind: Literal["text", "parquet", "table"]
    role: Literal["ratings", "metadata"]
    format: str
    columns: tuple[str, ...]  # the columns to select from a Parquet file or table
    splittable: bool  # text that may be cut at line ends
    fingerprint: str


@dataclass(frozen=True)
class Plan:
    """The sources to read, and the files left out as (name, reason)."""

    sources: tuple[Source, ...]
    skipped: tuple[tuple[str, str], ...]
