"""From the user's paths to the sources to read. Runs on the driver, and reads only each file's head."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from persuasion_core.errors import InputError
from persuasion_core.ingest import columns, files
from persuasion_core.ingest.exclusions import read_exclusions
from persuasion_core.ingest.formats import NAMES, OWN_EXPORT, SIDE_FILES
from persuasion_core.ingest.heads import head_of
from persuasion_core.ingest.recognise import recognise
from persuasion_core.ingest.settings import CHECKS, FROM_FILE, NO_SETTING, InputSettings, option
from persuasion_core.ingest.sniff import QUOTINGS
from persuasion_core.ingest.source import Head, Plan, Source
from persuasion_core.ingest.table_folders import refuse_table_files
from persuasion_core.storage import ArrowStorage, FileInfo, Storage, at_once, is_local, outside_lakes

TABLE_PREFIX = "table:"
_SIDE_FILES = {why: re.compile(rf"/({name})$") for why, name in SIDE_FILES.items()}


class _Listed(NamedTuple):
    file: FileInfo
    below: str  # its path below the folder or glob that gave it
    is_metadata: bool


def plan_inputs(inputs: Sequence[str], settings: InputSettings, storage: Storage) -> Plan:
    """Recognise every file in these files, folders and globs, except a lake's own.

    Inputs of the form `table:NAME` are left to `table_source`. They spare the files from holding ratings.
    """
    _check(settings)
    excluded = read_exclusions(settings, storage)
    paths = [path for path in inputs if not path.startswith(TABLE_PREFIX)]
    listed: dict[str, _Listed] = {}
    for path in [*filter(None, [settings.metadata]), *paths]:
        for file, below in _expand(path, storage):
            earlier = listed.get(identity := _identity(file.uri))
            if not earlier or not below:
                is_metadata = earlier.is_metadata if earlier else path == settings.metadata
                listed[identity] = _Listed(file, below, is_metadata)
    listed.pop(_identity(storage.resolve(settings.exclude)) if settings.exclude else "", None)
    entries = {entry.file.uri: entry for entry in sorted(listed.values())}
    names = _short_names(list(entries))

    def recognised(uri: str, settings: InputSettings = settings) -> Source | str:
        """The file as a source, or else why it is skipped."""
        file, below, is_metadata = entries[uri]
        if (reason := _side_file(uri, below)) and below:
            return reason
        try:
            head = head_of(file, names[uri], settings, storage)
            source = head and recognise(file, names[uri], head, settings, excluded, is_metadata)
        except InputError:
            if not reason or len(entries) == 1:  # a file given by name is tried, yet `*` also names READMEs
                raise
            return reason
        if source and below and not is_metadata and source.format == OWN_EXPORT:
            return "an export of persuasion's own results"
        return source or reason or "empty"

    found = dict(zip(entries, at_once(recognised, entries), strict=True))
    rated = {
        n for s in found.values() if isinstance(s, Source) and s.role == "ratings" for n in s.names("item")
    }
    for uri, source in found.items():
        if isinstance(source, Source) and source.item_columns:
            found[uri] = recognised(uri, replace(settings, metadata_item=_item_column(source, rated)))
    sources = [source for source in found.values() if isinstance(source, Source)]
    skipped = [(names[uri], reason) for uri, reason in found.items() if isinstance(reason, str)]
    if inputs and len(paths) == len(inputs):
        _check_found(sources, skipped, settings)
    return Plan(tuple(sources), tuple(skipped))


def table_source(
    name: str, names: Sequence[str], settings: InputSettings, storage: Storage | None = None
) -> Source:
    """Recognise a table or frame from its columns. `storage` holds the file of `input.exclude`."""
    _check(settings)
    excluded = read_exclusions(settings, storage or ArrowStorage())
    source = recognise(FileInfo(TABLE_PREFIX + name, 0, 0), name, Head(list(names)), settings, excluded)
    if source.role == "ratings":
        # The columns of categories and titles may be those of the metadata.
        _check_columns(
            [source], replace(settings, category=None, title=None) if settings.metadata else settings
        )
    return source


def _check(settings: InputSettings) -> None:
    choices = [("format", settings.format, NAMES), ("quoting", settings.quoting, tuple(QUOTINGS))]
    choices += [("accept", value.strip(), CHECKS) for value in settings.accept.split(",")]
    for key, value, allowed in choices:
        if value and value not in allowed:
            raise InputError(f"Unknown input.{key} {value!r}. Choose one of: {', '.join(allowed)}.")
    if settings.only and not re.fullmatch(r"[^=]+=.+", settings.only):
        raise InputError(f"input.only takes COLUMN=VALUE, such as verified=true, not {settings.only!r}.")
    if settings.time_format and not re.fullmatch(r"([^%]|%([aAbBdfHIjmMpSyYzZ%]))*", settings.time_format):
        raise InputError(f"Unknown code in input.time_format {settings.time_format!r}. Write as in %d.%m.%Y.")
    try:
        "".encode(settings.encoding or "utf-8")
    except LookupError, UnicodeError:
        raise InputError(
            f"Unknown input.encoding {settings.encoding!r}. Use a name such as cp1252."
        ) from None


def _identity(uri: str) -> str:
    return os.path.realpath(uri) if is_local(uri) else uri


def _item_column(metadata: Source, rated: Collection[str]) -> str:
    """Of several columns of ids, the one that is named as in the ratings."""
    alike = [name for name in metadata.item_columns if columns.positions(list(rated), name)]
    if len(alike) != 1:
        options = " or ".join(option("metadata_item", name) for name in metadata.item_columns)
        raise InputError(f"{metadata.name}: several columns could hold the ratings' item ids. Pass {options}")
    return alike[0]


def _expand(path: str, storage: Storage) -> Iterator[tuple[FileInfo, str]]:
    """Each file, with its path below the folder or glob that gave it."""
    with files.reading(path):
        root, found = storage.resolve(path), storage.list(path)
    found = outside_lakes(found)
    if not found:
        raise InputError(f"{path}: no such file, or no files in it but a lake's. Check the path.")
    if not found[0].uri.startswith(root):
        root = re.split(r"[*?\[{]", root)[0].rpartition("/")[0]
    refuse_table_files(path, [file.uri for file in found], storage)
    for file in found:
        yield file, file.uri.removeprefix(root).lstrip("/")


def _short_names(uris: list[str]) -> dict[str, str]:
    """Each path below the folder that all share."""
    folders = zip(*(uri.split("/")[:-1] for uri in uris), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, folders)))
    return {uri: uri.split("/", shared)[-1] for uri in uris}


def _side_file(uri: str, below: str) -> str | None:
    if any(folder.startswith(("_", ".")) and "=" not in folder for folder in below.split("/")[:-1]):
        return "in a hidden folder"
    path = re.sub(r"\.(gz|bz2|zst|xz)$", "", "/".join(["", *uri.lower().split("/")[-2:]]))
    return next((why for why, name in _SIDE_FILES.items() if name.search(path)), None)


def _check_found(sources: list[Source], skipped: list[tuple[str, str]], settings: InputSettings) -> None:
    if not sources:
        name, reason = skipped[0] if skipped else (str(settings.exclude), "the file of input.exclude")
        others = ", and the other files are left out too" if len(skipped) > 1 else ""
        raise InputError(f"There are no ratings to read: {name} is {reason}{others}. {NO_SETTING}")
    if all(source.role == "metadata" for source in sources):
        raise InputError(
            f"{sources[0].name}: it has no rating or time column, so it only describes items. Add the file "
            "of ratings, or name the columns with --set input.rating=COLUMN --set input.time=COLUMN"
        )
    _check_columns(sources, settings)


def _check_columns(sources: list[Source], settings: InputSettings) -> None:
    """A named column may be absent from some inputs. Absent from all, it is a slip."""
    kinds = {tuple(source.layout.columns.items()): source for source in sources}.values()
    for role in columns.SETTABLE:
        used = [name for source in kinds for name in source.names(role)]
        paths = [source.uri for source in sources if role in source.layout.constants]
        used += {folder.partition("=")[0] for path in paths for folder in path.split("/")}
        asked = getattr(settings, role) or "none"
        parts = [] if asked in ("none", FROM_FILE, *used) else asked.split(",")
        if not all(columns.positions(used, part) for part in parts):
            raise InputError(
                f"{sources[0].name}: no column {asked!r} (input.{role}) here or in any other input. Without "
                f"it, the file reads as {sources[0].description}. Correct {option(role, 'COLUMN')}"
            )
        if any(role in s.layout.excluded for s in sources) and not used:
            raise InputError(
                f"input.exclude lists a {role}, which no input has. Pass {option(role, 'COLUMN')}"
            )
