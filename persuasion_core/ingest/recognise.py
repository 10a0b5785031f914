"""From a head and a path to a `Source`: the format, the role of each column, and what the path adds."""

import hashlib
from collections import Counter
from dataclasses import replace
from functools import lru_cache

from persuasion_core.errors import InputError
from persuasion_core.ingest import columns, roles, rows
from persuasion_core.ingest.columns import Found
from persuasion_core.ingest.dates import read_date
from persuasion_core.ingest.exclusions import Exclusions
from persuasion_core.ingest.formats import FORMATS, PLAIN, Format
from persuasion_core.ingest.settings import InputSettings
from persuasion_core.ingest.source import Column, Dialect, Head, Kind, Layout, Source
from persuasion_core.storage import FileInfo, is_local


def recognise(
    file: FileInfo,
    name: str,
    head: Head,
    settings: InputSettings,
    excluded: Exclusions,
    is_metadata: bool = False,
) -> Source:
    """Decide how to read one input. `is_metadata` is the user's word that it describes items."""
    kind: Kind = "text" if head.dialect.syntax != "columns" else "parquet" if file.size else "table"
    key = head.declaration or _declaration(tuple(head.names), settings) or _plain(head.dialect, kind)
    declared, path = FORMATS[key], "" if kind == "table" else file.uri
    chosen = roles.assign(name, head, path, declared, settings, is_metadata)
    found, rated = chosen.found, not chosen.metadata
    if rated and settings.format not in (None, declared.name, *PLAIN):
        raise InputError(f"{name}: it cannot be read as {settings.format}. Pass --format {declared.name}")
    layout = Layout(
        declaration=key,
        columns={
            f"{role}+{number:02}" if number else role: _column(head, at)
            for role, places in found.items()
            for number, at in enumerate(places)
        },
        constants=chosen.constants,
        ignored=tuple(role for role in columns.SETTABLE if getattr(settings, role) == "none"),
        weak_category=chosen.weak_category,
        time_format=settings.time_format,
        only=tuple(map(str.strip, (settings.only or "").partition("=")[2].casefold().split(","))),
        excluded=excluded.ids if rated else {},
        versions_day_first=kind == "text" and "version" in found and _day_first(head, found, settings),
        max_record_bytes=settings.max_record_mb << 20,
    )
    dialect = _dialect(head, found, declared, settings)
    decisions = (file, head.checksum, rated and excluded.digest, dialect, layout)
    selected = () if kind == "text" else tuple(dict.fromkeys(c.name for c in layout.columns.values()))
    return Source(
        uri=file.uri,
        size=file.size,
        name=name,
        kind=kind,
        role="ratings" if rated else "metadata",
        format=declared.name,
        columns=selected,
        types=tuple(head.types.get(name, "") for name in selected),
        splittable=_splittable(file, head, dialect),
        fingerprint=hashlib.sha256(ascii(decisions).encode()).hexdigest()[:32],
        dialect=dialect,
        layout=layout,
        scales=declared.scales,
        item_columns=chosen.item_columns,
    )


@lru_cache(maxsize=256)
def _declaration(header: tuple[str, ...], settings: InputSettings) -> str | None:
    names = {name.casefold() for name in header}
    # Ratings that were joined to their metadata have its columns too.
    rated = {"rating", "time"} <= columns.choose(header, {}, settings)[0].keys()
    signed = {key: declared for key, declared in FORMATS.items() if declared.signature}
    for key, declared in signed.items():
        eligible = not rated if declared.metadata else not settings.format
        if eligible and all(names & set(name.casefold().split("|")) for name in declared.signature):
            return key
    return next((key for key, d in signed.items() if d.name == settings.format and not d.metadata), None)


def _plain(dialect: Dialect, kind: Kind) -> str:
    if dialect.syntax == "delimited":
        return "xlsx" if dialect.compression == "xlsx" else "tsv" if dialect.delimiter == "\t" else "csv"
    return kind if kind != "text" else "json" if dialect.syntax == "document" else "jsonl"


def _column(head: Head, at: int) -> Column:
    name, values = head.names[at], head.values(at) if head.dialect.syntax == "json" else []
    kinds = Counter(type(value).__name__ for value in values if value not in (None, ""))
    kind = max(kinds, key=lambda kind: kinds[kind], default="str")
    if any(isinstance(value, list) and value and isinstance(value[0], list) for value in values):
        kind = "lists"
    kind = "float" if kind == "int" and kinds["float"] else kind
    return Column(name, at, kind, head.paths[at] if head.paths else (), head.periods.get(name, ""))


def _day_first(head: Head, found: Found, settings: InputSettings) -> bool:
    forms = [
        read_date(text.encode(errors="replace"))[2]
        for role in ("time", "version")
        for at in found.get(role, ())
        for text in head.texts(at)
    ]
    votes = sum(bool(form & rows.DAY_FIRST_ONLY) - bool(form & rows.MONTH_FIRST_ONLY) for form in forms)
    return votes > 0 if votes else any(forms) and bool(settings.day_first)


def _dialect(head: Head, found: Found, declared: Format, settings: InputSettings) -> Dialect:
    dialect = head.dialect
    if dialect.syntax != "delimited":
        return dialect
    if declared.quoting and dialect.delimiter == "\t" and not (settings.quoting or head.needs_quotes):
        dialect = replace(dialect, quoting=declared.quoting)
    # Some programs leave out a row's last fields when they are empty. Elsewhere a short row is damage.
    needed = max(found.get(role, [0])[0] for role in columns.REQUIRED)
    last = head.values(dialect.widths[0] - 1)
    short = last.count(None) - head.values(needed).count(None)
    is_habit = short > max(2, len(last) / 10)
    return replace(dialect, widths=(needed + 1, dialect.widths[1])) if is_habit else dialect


def _splittable(file: FileInfo, head: Head, dialect: Dialect) -> bool:
    if dialect.syntax in ("columns", "document", "sections") or dialect.compression:
        return False
    odd_line_ends = dialect.carriage_returns or "\n".encode(dialect.encoding) != b"\n"
    if odd_line_ends or (head.quoted_breaks and dialect.quoting != "none"):
        return False
    # Only the local reader knows to cut between blocks.
    return dialect.syntax != "blocks" or is_local(file.uri)
