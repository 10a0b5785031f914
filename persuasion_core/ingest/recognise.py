"""From a head and a path to a `Source`: the format, the role of each column, and what the path adds."""

import hashlib
from dataclasses import replace
from urllib.parse import unquote

from persuasion_core.errors import InputError
from persuasion_core.ingest import columns, hints
from persuasion_core.ingest.formats import FORMATS, PLAIN, Format
from persuasion_core.ingest.metadata import holds_ratings
from persuasion_core.ingest.numbering import may_be_numbered, numbering
from persuasion_core.ingest.settings import InputSettings
from persuasion_core.ingest.sniff import Head
from persuasion_core.ingest.source import Column, Dialect, Kind, Layout, Source
from persuasion_core.storage import FileInfo, is_local

Positions = dict[str, int]  # by role


def recognise(
    file: FileInfo, name: str, kind: Kind, head: Head, settings: InputSettings, is_metadata: bool = False
) -> Source:
    """Decide how to read one input. `is_metadata` is the user's word that it describes items."""
    key = head.declaration or _declaration(head, kind, settings)
    declared, path = FORMATS[key], "" if kind == "table" else file.uri
    found, constants = _roles(head, path, declared, settings, metadata=False)
    if is_metadata or declared.metadata or not {"rating", "time"} & {*found, *constants}:
        described, in_path = _roles(head, path, declared, settings, metadata=True)
        labelled = len({*described.values(), *in_path}) > 1 or "none" in (settings.category, settings.title)
        if (
            "item" in described
            and labelled
            and (
                is_metadata
                or declared.metadata
                or not holds_ratings(head, described["item"], described.values())
            )
        ):
            found, constants, is_metadata = described, in_path, True
        elif is_metadata:
            raise InputError(
                f"{name}: metadata needs a column of item ids and one of categories or titles, and it has "
                f"{_listed(head)}. Name them with --set input.item=COLUMN --set input.category=COLUMN."
            )
    named = declared.from_name(path.rpartition("/")[2]) if declared.from_name and not is_metadata else {}
    named = {
        role: value
        for role, value in named.items()
        if role not in {*found, *constants} and getattr(settings, role) != "none"
    }
    if not is_metadata:
        _require(name, head, found, constants | named, declared, settings)
        found = _refined(head, found, declared, settings)
    layout = _layout(name, head, found, settings)
    layout = replace(layout, declaration=key, constants=constants | named, weak_category="category" in named)
    dialect = _dialect(head, found, declared, settings)
    decisions = (file, head.checksum, is_metadata, dialect, layout)
    selected = () if kind == "text" else tuple(dict.fromkeys(head.names[at] for at in found.values()))
    return Source(
        uri=file.uri,
        size=file.size,
        name=name,
        kind=kind,
        role="metadata" if is_metadata else "ratings",
        format=declared.name,
        columns=selected,
        types=tuple(head.types.get(name, "") for name in selected),
        splittable=_splittable(file, head, dialect),
        fingerprint=hashlib.sha256(ascii(decisions).encode()).hexdigest()[:32],
        dialect=dialect,
        layout=layout,
        scales=declared.scales,
        numbering=numbering(head, layout.columns),
        may_be_numbered=may_be_numbered(head, layout.columns, file.size),
        item_columns=_item_columns(head, settings) if is_metadata else (),
    )


def _declaration(head: Head, kind: Kind, settings: InputSettings) -> str:
    names = {name.casefold() for name in head.names}
    # Ratings that were joined to their metadata have its columns too.
    rated = {"rating", "time"} <= columns.choose(head.names, {}, settings).keys()
    for key, declared in FORMATS.items():
        eligible = not rated if declared.metadata else not settings.format
        if eligible and declared.signature and all(name.casefold() in names for name in declared.signature):
            return key
    for key, declared in FORMATS.items():
        if declared.name == settings.format and declared.signature and not declared.metadata:
            return key
    if kind != "text":
        return kind
    if head.dialect.syntax != "delimited":
        return "jsonl"
    return "tsv" if head.dialect.delimiter == "\t" else "csv"


def _roles(
    head: Head, path: str, declared: Format, settings: InputSettings, metadata: bool
) -> tuple[Positions, dict[str, str]]:
    """The roles that columns fill, and those that only folders such as `category=Books/` do."""
    found = columns.choose(head.names, declared.columns, settings, metadata)
    folders = [part.partition("=") for part in reversed(path.split("/")[:-1]) if "=" in part]
    keys = [unquote(key) for key, _, _ in folders]
    constants = {}
    for role, at in columns.choose(keys, declared.columns, settings, metadata).items() if keys else ():
        stand_in = role == "item" and found.get("item") == found.get("title")
        wanted = role not in found or stand_in or getattr(settings, role, None) == keys[at]
        # A folder such as `user=alice` says whose export this is, not who wrote the reviews.
        if wanted and role in (*columns.REQUIRED, "category", "title"):
            found.pop(role, None)
            constants[role] = unquote(folders[at][2]).replace("__HIVE_DEFAULT_PARTITION__", "")
    return found, constants


def _require(
    name: str,
    head: Head,
    found: Positions,
    constants: dict[str, str],
    declared: Format,
    settings: InputSettings,
) -> None:
    if settings.format and settings.format not in (declared.name, *PLAIN):
        raise InputError(f"{name}: it looks like {declared.name}, and cannot be read as {settings.format}.")
    missing = [
        role for role in columns.REQUIRED if role not in found and (role not in constants or not found)
    ]
    for role in missing:
        if asked := getattr(settings, role):
            raise InputError(f"{name}: no column {asked!r} (input.{role}). It has {_listed(head)}.")
    if missing:
        options = " ".join(f"--set input.{role}=COLUMN" for role in missing)
        describes = "item" in found and len(columns.choose(head.names, {}, settings, metadata=True)) > 1
        raise InputError(
            f"{name}: no {' or '.join(missing)} column was recognised. It has {_listed(head)}. "
            f"Name {'it' if len(missing) == 1 else 'them'} with {options}."
            + (" If the file only describes items, give it as input.metadata." if describes else "")
        )


def _item_columns(head: Head, settings: InputSettings) -> tuple[str, ...]:
    if settings.item and columns.position(head.names, settings.item) is not None:
        return ()
    return tuple(head.names[at] for at in columns.item_columns(head.names))


def _listed(head: Head) -> str:
    names = [repr(name[:40]) for name in head.names if name]
    return "the columns " + ", ".join(names[:30]) + (" and more" if len(names) > 30 else "")


def _refined(head: Head, found: Positions, declared: Format, settings: InputSettings) -> Positions:
    """The roles that names alone do not show: a time of day beside a date, and a bare `id`."""
    found = dict(found)
    if hints.all_match(r"\d\d?:\d\d[^/-]*(-\d\d:?\d\d)?", hints.texts(head, found.get("time"))):
        others = ["" if at == found["time"] else name for at, name in enumerate(head.names)]
        if (date := columns.choose(others, declared.columns, settings).get("time")) is not None:
            found |= {"time": date, "clock": found["time"]}
    at = columns.position(head.names, "id")
    free = at not in found.values() and "review_id" not in found and settings.review_id != "none"
    if (
        at is not None
        and free
        and hints.names_reviews(hints.texts(head, at), hints.texts(head, found.get("item")))
    ):
        found["review_id"] = at
    return {role: at for role, at in found.items() if role != "version" or "review_id" in found}


def _layout(name: str, head: Head, found: Positions, settings: InputSettings) -> Layout:
    items, times, versions = (hints.texts(head, found.get(role)) for role in ("item", "time", "version"))
    if rounded := [item for item in items if "E+" in item and hints.all_match(hints.ROUNDED, [item])]:
        raise InputError(
            f"{name}: a spreadsheet has rounded its item ids, as in {rounded[0]!r}, so different items would "
            "merge. Export it again with that column formatted as text."
        )
    typed = head.dialect.syntax == "columns" and "time" in found
    return Layout(
        columns={
            role: Column(
                head.names[at],
                at,
                hints.json_type(head, at),
                head.paths[at] if head.paths else (),
                head.periods.get(head.names[at], ""),
            )
            for role, at in found.items()
        },
        ignored=tuple(role for role in columns.SETTABLE if getattr(settings, role) == "none"),
        decimal_ids=head.dialect.syntax == "delimited" and hints.all_match(r"\d+\.0", items),
        ids_from_zero=hints.whole_numbers(hints.texts(head, found.get("review_id"))[:3]) == [0, 1, 2],
        small_times="seconds" if typed else hints.small_times(times),
        versions_day_first=bool(versions) and hints.day_first(times + versions, settings.day_first),
        max_record_bytes=settings.max_record_mb << 20,
    )


def _dialect(head: Head, found: Positions, declared: Format, settings: InputSettings) -> Dialect:
    dialect = head.dialect
    if dialect.syntax != "delimited":
        return dialect
    if declared.quoting and dialect.delimiter == "\t" and not (settings.quoting or head.needs_quotes):
        dialect = replace(dialect, quoting=declared.quoting)
    # Some programs leave out a row's last fields when they are empty. Elsewhere a short row is damage.
    needed = 1 + max(found.get(role, 0) for role in columns.REQUIRED)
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
