"""From a head and a path to a `Source`: the format, the role of each column, and what the path adds."""

import hashlib
import re
from collections import Counter
from dataclasses import replace
from typing import Any, Literal
from urllib.parse import unquote

from persuasion_core.errors import InputError
from persuasion_core.ingest import columns
from persuasion_core.ingest.formats import FORMATS, Format
from persuasion_core.ingest.settings import InputSettings
from persuasion_core.ingest.sniff import Head
from persuasion_core.ingest.source import Column, Dialect, Layout, SmallTimes, Source
from persuasion_core.storage import FileInfo, is_local

# No review was written before this Unix time, in March 1973.
EARLIEST_SECONDS = 10**8

Kind = Literal["text", "parquet", "table"]


def recognise(
    file: FileInfo, name: str, kind: Kind, head: Head, settings: InputSettings, is_metadata: bool = False
) -> Source:
    """Decide how to read one input. `is_metadata` is the user's word that it describes items."""
    key = head.declaration or _declaration(head, kind, settings)
    declared = FORMATS[key]
    path = "" if kind == "table" else file.uri
    found, constants = _roles(head, path, declared, settings, metadata=False)
    has_neither = not {"rating", "time"} & {*found, *constants}
    if is_metadata or declared.metadata or has_neither:
        described = _roles(head, path, declared, settings, metadata=True)
        roles = {*described[0], *described[1]}
        if "item" in roles and len(roles) > 1:
            (found, constants), is_metadata = described, True
        elif is_metadata:
            raise InputError(
                f"{name}: metadata needs a column of item ids and one of categories or titles, and it has "
                f"{_listed(head)}. Name them with --set input.item=COLUMN --set input.category=COLUMN."
            )
    named = declared.from_name(path.rpartition("/")[2]) if declared.from_name else {}
    named = {role: value for role, value in named.items() if role not in {*found, *constants}}
    if settings.category == "none":
        named.pop("category", None)
    if not is_metadata:
        _require(name, head, {*found, *constants, *named}, settings)
        found = _with_review_id(head, found, settings)
    layout = Layout(
        declaration=key,
        columns={role: Column(head.names[at], at, _json_type(head, at)) for role, at in found.items()},
        constants=constants | named,
        weak_category="category" in named,
        small_times=_small_times(head, found, declared),
        versions_day_first=_versions_day_first(head, found, settings),
        max_record_bytes=settings.max_record_mb << 20,
    )
    dialect = _dialect(head, found, declared, settings)
    role: Any = "metadata" if is_metadata else "ratings"
    return Source(
        uri=file.uri,
        size=file.size,
        name=name,
        kind=kind,
        role=role,
        format=declared.name,
        columns=() if kind == "text" else tuple(dict.fromkeys(head.names[at] for at in found.values())),
        splittable=_splittable(file, head, dialect),
        fingerprint=hashlib.sha256(ascii((file, role, dialect, layout)).encode()).hexdigest()[:32],
        dialect=dialect,
        layout=layout,
        scales=declared.scales,
    )


def _declaration(head: Head, kind: Kind, settings: InputSettings) -> str:
    names = {name.casefold() for name in head.names}
    matches = [k for k, f in FORMATS.items() if f.signature and {s.casefold() for s in f.signature} <= names]
    asked = [key for key, f in FORMATS.items() if f.name == settings.format and not (f.shape or f.keys)]
    if asked and not (matches and FORMATS[matches[0]].metadata):
        matches = asked
    if matches:
        return matches[0]
    if kind != "text":
        return kind
    return (
        "jsonl" if head.dialect.syntax != "delimited" else "tsv" if head.dialect.delimiter == "\t" else "csv"
    )


def _roles(
    head: Head, path: str, declared: Format, settings: InputSettings, metadata: bool
) -> tuple[dict[str, int], dict[str, str]]:
    """The roles that columns fill, and those that only folders such as `category=Books/` do."""
    found = columns.choose(head.names, declared.columns, settings, metadata)
    folders = [part.partition("=") for part in reversed(path.split("/")[:-1]) if "=" in part]
    keys = [unquote(key) for key, _, _ in folders]
    values = [unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for _, _, value in folders]
    constants = {}
    for role, at in columns.choose(keys, declared.columns, settings, metadata).items() if keys else ():
        stand_in = role == "item" and found.get("item") == found.get("title")
        if role not in found or stand_in or getattr(settings, role, None) == keys[at]:
            found.pop(role, None)
            constants[role] = values[at]
    return found, constants


def _require(name: str, head: Head, roles: set[str], settings: InputSettings) -> None:
    missing = [role for role in columns.REQUIRED if role not in roles]
    for role in missing:
        if asked := getattr(settings, role):
            raise InputError(f"{name}: no column {asked!r} (input.{role}). It has {_listed(head)}.")
    if missing:
        options = " ".join(f"--set input.{role}=COLUMN" for role in missing)
        describes = " A file that describes items goes in input.metadata." if "item" in roles else ""
        raise InputError(
            f"{name}: no {' or '.join(missing)} column was recognised. It has {_listed(head)}. "
            f"Name {'it' if len(missing) == 1 else 'them'} with {options}.{describes}"
        )


def _listed(head: Head) -> str:
    names = [repr(name[:40]) for name in head.names if name]
    return "the columns " + ", ".join(names[:30]) + (" and more" if len(names) > 30 else "")


def _with_review_id(head: Head, found: dict[str, int], settings: InputSettings) -> dict[str, int]:
    """A bare `id` is a review id only if it cannot be a row number. Versions matter only with an id."""
    at = columns.position(head.names, "id")
    if at is not None and at not in found.values() and "review_id" not in found and not settings.review_id:
        ids = [str(value).strip() for value in head.values(at)]
        # An `id` that repeats along with the item is the product's.
        items = {str(value) for value in head.values(found["item"])} if "item" in found else {""}
        distinct = len(set(ids)) > len(items) or len(set(ids)) == len(ids) > 0
        if distinct and not any(re.fullmatch(r"\d{1,8}(\.0)?", value) for value in ids):
            found = found | {"review_id": at}
    return {role: at for role, at in found.items() if role != "version" or "review_id" in found}


def _json_type(head: Head, position: int) -> str:
    if head.dialect.syntax != "json":
        return "text"
    kinds = Counter(type(value).__name__ for value in head.values(position))
    kind = kinds.most_common(1)[0][0] if kinds else "text"
    if kind == "list":
        nested = any(v and isinstance(v, list) and isinstance(v[0], list) for v in head.values(position))
        return "lists" if nested else "list"
    return (
        "float" if kind == "int" and kinds["float"] else kind if kind in ("int", "float", "bool") else "text"
    )


def _small_times(head: Head, found: dict[str, int], declared: Format) -> SmallTimes:
    """Among real times, 0 or 12 is a fault. A file full of small numbers counts reviews, or days."""
    if declared.scales:
        return "refused"
    if not head.rows or "time" not in found:
        return "seconds"
    times = [str(value).strip().replace(",", ".") for value in head.values(found["time"])]
    numbers = [float(time) for time in times if re.fullmatch(r"\d{1,9}(\.\d*)?", time)]
    small = [n for n in numbers if 0 < n < EARLIEST_SECONDS and not 19000101 <= n <= 21001231]
    if 4 * len(small) <= len(times):
        return "refused"
    # Spreadsheets number days from 1900, so these are the years 1990 to 2050.
    return "days" if all(32874 <= number < 55154 for number in small) else "seconds"


def _versions_day_first(head: Head, found: dict[str, int], settings: InputSettings) -> bool:
    """Versions are compared as parsed, before the whole file's date order is known."""
    if "review_id" not in found:
        return False
    dates = [
        str(value) for role in ("time", "version") if role in found for value in head.values(found[role])
    ]
    pairs = [match.groups() for date in dates if (match := re.match(r"\s*(\d\d?)[-/.](\d\d?)[-/.]", date))]
    votes = sum((int(first) > 12) - (int(second) > 12) for first, second in pairs)
    return votes > 0 if votes else bool(pairs and settings.day_first)


def _dialect(head: Head, found: dict[str, int], declared: Format, settings: InputSettings) -> Dialect:
    dialect = head.dialect
    if dialect.encoding == "utf-8" and not settings.encoding:
        dialect = replace(dialect, encoding=declared.encoding)
    if dialect.syntax != "delimited":
        return dialect
    if declared.quoting and dialect.delimiter == "\t" and not settings.quoting:
        dialect = replace(dialect, quoting=declared.quoting)
    # Some programs leave out a row's last fields when they are empty. Elsewhere a short row is damage.
    needed = 1 + max((found[role] for role in columns.REQUIRED if role in found), default=0)
    short = sum(needed <= len(row) < dialect.widths[0] for row in head.rows)
    if short > 2 and 10 * short > len(head.rows):
        dialect = replace(dialect, widths=(needed, dialect.widths[1]))
    return dialect


def _splittable(file: FileInfo, head: Head, dialect: Dialect) -> bool:
    if dialect.syntax == "columns" or dialect.compression or dialect.carriage_returns:
        return False
    if "\n".encode(dialect.encoding) != b"\n" or (head.quoted_breaks and dialect.quoting != "none"):
        return False
    # Only the local reader knows to cut between blocks.
    return dialect.syntax != "blocks" or is_local(file.uri)
