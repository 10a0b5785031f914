"""From the user's paths to the sources to read. Runs on the driver, and reads only each file's head."""

import codecs
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile
from operator import eq

import pyarrow.parquet as pq

from persuasion_core.errors import InputError
from persuasion_core.ingest import columns, files
from persuasion_core.ingest.formats import NAMES, OWN_EXPORT, SIDE_FILES
from persuasion_core.ingest.recognise import recognise
from persuasion_core.ingest.settings import InputSettings
from persuasion_core.ingest.sniff import QUOTINGS, Head, sniff
from persuasion_core.ingest.source import Plan, Source
from persuasion_core.storage import LAKE_FILE, FileInfo, Storage, is_local

TABLE_PREFIX = "table:"

_BYTE_ORDER_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
# Spark goes by a file's extension.
_SPARK_CODECS = {"gz": "gzip", "bz2": "bz2", "zst": "zstd"}
_ARCHIVES = {
    rb"PK\x03\x04": "a zip archive or a spreadsheet. Unpack it, or save it as CSV",
    rb"(?s).{257}ustar": "a tar archive. Unpack it first",
    rb"\xd0\xcf\x11\xe0": "a spreadsheet. Save it as CSV",
}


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
    sources = []
    for file, below, is_metadata in sorted(listed.values()):
        name, reason = names[file.uri], _side_file(below or file.uri.rpartition("/")[2])
        source = None
        # A file given by its own name is tried, yet a shell's `*` also names READMEs.
        if not (reason and below):
            try:
                source = _file_source(file, name, settings, storage, is_metadata)
            except InputError:
                if not reason or len(listed) == 1:
                    raise
        if source and below and not is_metadata and source.format == OWN_EXPORT:
            skipped.append((name, "an export of persuasion's own results"))
        elif source:
            sources.append(source)
        else:
            skipped.append((name, reason or "empty"))
    if not settings.review_id and _renumbered(sources):
        without = replace(settings, review_id="none")
        known = {file.uri: file for file, _, _ in listed.values()}
        again = {
            s.uri: _file_source(known[s.uri], s.name, without, storage, False) for s in sources if s.numbering
        }
        sources = [again.get(source.uri) or source for source in sources]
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


def _renumbered(sources: list[Source]) -> bool:
    """Whether files give the review ids 1, 2, ... to different reviews, which makes them row numbers."""
    numberings = [source.numbering for source in sources if source.numbering]
    for one, other in pairwise(numberings):
        if 2 * sum(map(eq, one, other)) < min(len(one), len(other)):
            return True
    return False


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
    found = [file for file in found if not re.search(LAKE_FILE, file.uri)]
    if not found:
        raise InputError(f"{path}: no such file, or no files in it but a lake's. Check the path.")
    if not found[0].uri.startswith(root):
        root = re.split(r"[*?\[{]", root)[0].rpartition("/")[0]
    for file in found:
        below = file.uri.removeprefix(root).lstrip("/")
        if re.search(r"(^|/)(_delta_log|\.hoodie)/", below):
            raise InputError(
                f"{path}: a Delta or Hudi table, whose folder also keeps deleted rows. Read it as table:NAME."
            )
        yield file, below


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


def _file_source(
    file: FileInfo, name: str, settings: InputSettings, storage: Storage, is_metadata: bool
) -> Source | None:
    """None for a file with nothing in it."""
    if re.search(r"[\udc80-\udcff]", file.uri):
        raise InputError(f"{name!a}: its name is not UTF-8. Rename it.")
    if is_local(file.uri) and not os.path.exists(file.uri):
        raise InputError(f"{name}: it is a link to a file that does not exist.")
    with files.reading(name):
        stored = files.StoredFile(storage, file)
    if stored.start.startswith(b"PAR1"):
        with files.reading(name, "Parquet"):
            names = pq.read_schema(stored).names
        return recognise(file, name, "parquet", Head(names), settings, is_metadata)
    compression, limit = files.compression_of(stored.start), settings.max_record_mb << 20
    with files.reading(name, compression):
        start, whole = files.read_head(files.decompressed(stored, compression), limit)
    for magic, advice in _ARCHIVES.items():
        if re.match(magic, start):
            raise InputError(f"{name}: this is {advice}.")
    marked = next((name for mark, name in _BYTE_ORDER_MARKS.items() if start.startswith(mark)), None)
    encoding = codecs.lookup(marked or settings.encoding or "utf-8").name.removesuffix("-sig")
    text = start.decode(encoding, "replace").removeprefix("\ufeff")
    if text[:400].count("\0") > len(text[:400]) / 10:
        raise InputError(
            f"{name}: this is not text in {encoding}. If it is in another encoding, name that, "
            "as in --set input.encoding=utf-16-le."
        )
    spark_reads = (
        compression == _SPARK_CODECS.get(file.uri.rpartition(".")[2]) and "\n".encode(encoding) == b"\n"
    )
    if not (spark_reads or is_local(file.uri)):
        raise InputError(
            f"{name}: Spark reads neither xz nor UTF-16, and needs .gz, .bz2 or .zst to match a file's "
            "compression. Convert or rename it, or copy it to a local disk."
        )
    carriage_returns = "\r" in text and "\n" not in text.partition("\r")[0] + text.partition("\r")[2][:2]
    text = text.replace("\r", "\n") if carriage_returns else text
    if not whole and "\n" not in text:
        raise files.too_long(name, limit)
    text = text if whole else text.rpartition("\n")[0]
    if not text.strip():
        if whole:
            return None
        raise InputError(f"{name}: its first {len(start):,} bytes are blank. Remove the empty lines.")
    head = sniff(name, text, settings)
    dialect = replace(
        head.dialect, compression=compression, encoding=encoding, carriage_returns=carriage_returns
    )
    return recognise(
        file,
        name,
        "text",
        replace(head, dialect=dialect, checksum=zlib.crc32(stored.start)),
        settings,
        is_metadata,
    )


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
