"""From the user's paths to the sources to read. Runs on the driver, and reads only each file's head."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from persuasion_core.errors import InputError
from persuasion_core.ingest import columns, files
from persuasion_core.ingest.file_set import FileSet
from persuasion_core.ingest.formats import NAMES, OWN_EXPORT, SIDE_FILES
from persuasion_core.ingest.recognise import recognise
from persuasion_core.ingest.settings import InputSettings
from persuasion_core.ingest.sniff import QUOTINGS, Head
from persuasion_core.ingest.source import Plan, Source
from persuasion_core.ingest.table_folders import refuse_table_files
from persuasion_core.storage import FileInfo, Storage, at_once, is_local, outside_lakes

TABLE_PREFIX = "table:"


def plan_inputs(inputs: Sequence[str], settings: InputSettings, storage: Storage) -> Plan:
    """Recognise every file in these files, folders and globs, except a lake's own.

    Inputs of the form `table:NAME` are left to `table_source`. They spare the files from holding ratings.
    """
    _check(settings)
    paths = [path for path in inputs if not path.startswith(TABLE_PREFIX)]
    given = [(settings.metadata, True)] if settings.metadata else []
    given += [(path, False) for path in paths]
    listed: dict[str, tuple[FileInfo, str, bool]] = {}
    skipped = []
    for path, is_metadata in given:
        for file, below in _expand(path, storage):
            identity = os.path.realpath(file.uri) if is_local(file.uri) else file.uri
            if identity not in listed or not below:
                listed[identity] = (file, below, is_metadata or (identity in listed and listed[identity][2]))
    names = _short_names([file.uri for file, _, _ in listed.values()])
    file_set = FileSet({file.uri: file for file, _, _ in listed.values()}, settings, storage)

    def recognised(entry: tuple[FileInfo, str, bool]) -> tuple[Source | None, str | None]:
        """The file as a source, or else why it is skipped."""
        file, below, is_metadata = entry
        reason = _side_file(below or file.uri.rpartition("/")[2])
        # A file given by its own name is tried, yet a shell's `*` also names READMEs.
        try:
            return None if reason and below else file_set.source(
                file.uri, names[file.uri], is_metadata
            ), reason
        except InputError:
            if not reason or len(listed) == 1:
                raise
            return None, reason

    entries, sources = sorted(listed.values()), []
    for (file, below, is_metadata), (source, reason) in zip(
        entries, at_once(recognised, entries), strict=True
    ):
        name = names[file.uri]
        if source and below and not is_metadata and source.format == OWN_EXPORT:
            skipped.append((name, "an export of persuasion's own results"))
        elif source:
            sources.append(source)
        else:
            skipped.append((name, reason or "empty"))
    sources = file_set.with_matching_items(file_set.without_row_numbers(sources))
    if inputs and len(paths) == len(inputs):
        _check_found(sources, skipped, settings)
    return Plan(tuple(sources), tuple(skipped))


def table_source(name: str, names: Sequence[str], settings: InputSettings) -> Source:
    """Recognise a table or frame from its columns."""
    _check(settings)
    source = recognise(FileInfo(TABLE_PREFIX + name, 0, 0), name, "table", Head(list(names)), settings)
    if source.role == "ratings":
        # The columns of categories and titles may be those of the metadata.
        _check_columns(
            [source], replace(settings, category=None, title=None) if settings.metadata else settings
        )
    return source


def _check(settings: InputSettings) -> None:
    for key, allowed in (("format", NAMES), ("quoting", tuple(QUOTINGS))):
        if (value := getattr(settings, key)) and value not in allowed:
            raise InputError(f"Unknown {key} {value!r}. Choose one of: {', '.join(allowed)}.")
    try:
        "".encode(settings.encoding or "utf-8")
    except (LookupError, UnicodeError):
        raise InputError(
            f"Unknown encoding {settings.encoding!r} in input.encoding. Use a name such as utf-8 or cp1252."
        ) from None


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


def _side_file(path: str) -> str | None:
    *folders, name = path.lower().split("/")
    if any(folder.startswith(("_", ".")) and "=" not in folder for folder in folders):
        return "in a hidden folder"
    name = re.sub(r"\.(gz|bz2|zst|xz)$", "", name)
    return next((reason for reason, pattern in SIDE_FILES.items() if re.fullmatch(pattern, name)), None)


def _check_found(sources: list[Source], skipped: list[tuple[str, str]], settings: InputSettings) -> None:
    if not sources:
        name, reason = skipped[0]
        others = ", and the other files are left out too" if len(skipped) > 1 else ""
        raise InputError(f"There are no ratings to read: {name} is {reason}{others}.")
    if all(source.role == "metadata" for source in sources):
        raise InputError(
            f"{sources[0].name}: it has no rating or time column, so it only describes items. Add the file "
            "of ratings, or name the columns with --set input.rating=COLUMN --set input.time=COLUMN."
        )
    _check_columns(sources, settings)


def _check_columns(sources: list[Source], settings: InputSettings) -> None:
    """A named column may be absent from some inputs. Absent from all, it is a slip."""
    for role in columns.SETTABLE:
        asked = getattr(settings, role)
        if not asked or (asked == "none" and role not in columns.REQUIRED):
            continue
        used = [source.layout.columns[role].name for source in sources if role in source.layout.columns]
        folders = [
            unit.partition("=")[0] for s in sources if role in s.layout.constants for unit in s.uri.split("/")
        ]
        if columns.position([*used, *folders], asked) is None:
            raise InputError(
                f"{sources[0].name}: no column {asked!r} (input.{role}) here or in any other input. "
                f"Without it, the file reads as {sources[0].description}."
            )
