"""From a stored file to its `Head`: the container, the encoding and the first rows."""

import codecs
import json
import os
import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

import pyarrow as pa
import pyarrow.parquet as pq

from persuasion_core.errors import InputError
from persuasion_core.ingest import files
from persuasion_core.ingest.objects import DOCUMENT
from persuasion_core.ingest.settings import NO_SETTING, InputSettings
from persuasion_core.ingest.sniff import sniff
from persuasion_core.ingest.source import HEAD_ROWS, Head
from persuasion_core.ingest.strings import as_bytes
from persuasion_core.storage import FileInfo, Storage, is_local

_BYTE_ORDER_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


def head_of(file: FileInfo, name: str, settings: InputSettings, storage: Storage) -> Head | None:
    """None for a file with nothing in it."""
    if re.search(r"(?i)\.(zip|7z|rar|tgz|tar(\.\w+)?|xls|ods)$", name):
        raise InputError(f"{name}: unpack it first, or save it as CSV or .xlsx. {NO_SETTING}")
    if re.search(r"[\udc80-\udcff]", file.uri):
        raise InputError(f"{name!a}: its name is not UTF-8. Rename it. {NO_SETTING}")
    if is_local(file.uri) and not os.path.exists(file.uri):
        raise InputError(f"{name}: it is a link to a file that does not exist. {NO_SETTING}")
    with files.reading(name):
        stored = files.StoredFile(storage, file)
    if stored.start.startswith(b"PAR1"):
        return _parquet_head(stored, name)

    extension, limit = file.uri.rpartition(".")[2], settings.max_record_mb << 20
    packing = files.PACKINGS.get(extension.lower())
    with files.reading(name, packing):
        stream, wanted = files.unpacked(stored, name, packing, settings.sheet), files.HEAD_BYTES
        start = stream.read(wanted)
        marked = next((name for mark, name in _BYTE_ORDER_MARKS.items() if start.startswith(mark)), None)
        encoding = "utf-8" if packing == "xlsx" else marked or settings.encoding or "utf-8"
        encoding = codecs.lookup(encoding).name.removesuffix("-sig")
        # A head is a few whole lines however long they are, or all of a JSON document.
        while True:
            text, whole = start.decode(encoding, "replace").removeprefix("\ufeff"), len(start) < wanted
            if whole or (max(map(text.count, "\n\r")) >= 8 and not DOCUMENT.match(text)):
                break
            if wanted > limit:
                raise files.too_long(name, limit)
            wanted = min(4 * wanted, limit + 1)
            start += stream.read(wanted - len(start))
    if "\0" in text[:12]:
        raise InputError(
            f"{name}: this is not text in {encoding}. A compressed file's name must end in .gz, .bz2, .zst "
            "or .xz. If it is text in another encoding, name that, as in --set input.encoding=utf-16-le"
        )
    spark_reads = packing is None or extension in ("gz", "bz2", "zst")
    if not (is_local(file.uri) or (spark_reads and "\n".encode(encoding) == b"\n")):
        raise InputError(f"{name}: xz, xlsx and UTF-16 are read only from a local disk. {NO_SETTING}")

    carriage_returns = "\r" in text and "\n" not in text.partition("\r")[0] + text.partition("\r")[2][:2]
    text = text.replace("\r", "\n") if carriage_returns else text
    if whole and not text.strip():
        return None
    head = sniff(name, text if whole else text.rpartition("\n")[0], settings)
    if head is None:
        return None
    found = {"encoding": encoding, "carriage_returns": carriage_returns, "sheet": settings.sheet}
    dialect = replace(head.dialect, compression=packing, **found)  # type: ignore[arg-type]
    return replace(head, dialect=dialect, checksum=zlib.crc32(stored.start))


def open_parquet(file: files.StoredFile | str) -> pq.ParquetFile:
    """Arrow's threads must not touch a Python file, and Spark's old timestamps may not fit nanoseconds."""
    return pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False, coerce_int96_timestamp_unit="us")


def _parquet_head(stored: files.StoredFile, name: str) -> Head:
    with files.reading(name, "Parquet"):
        parquet = open_parquet(stored)
        schema = parquet.schema_arrow
    types: dict[str, str] = defaultdict(str)  # of each column's leaves, as Spark sees them
    for leaf in parquet.schema:
        column = leaf.name if leaf.path == leaf.name else leaf.path.partition(".")[0]
        types[column] += f"{leaf.path} {leaf.physical_type} {leaf.logical_type};"
    periods = {}
    for field in schema:
        # Arrow knows the type of periods only once pandas has registered it, and leaves a note until then.
        note = field.metadata or {}
        if getattr(field.type, "extension_name", "") == "pandas.period":
            periods[field.name] = field.type.freq
        elif note.get(b"ARROW:extension:name") == b"pandas.period":
            periods[field.name] = json.loads(note[b"ARROW:extension:metadata"])["freq"]
    return Head(schema.names, cache(partial(_first_values, parquet, name)), periods=periods, types=types)


def _first_values(parquet: pq.ParquetFile, name: str, position: int) -> Sequence[str]:
    column = parquet.schema_arrow.names[position]
    with files.reading(name, "Parquet"), suppress(pa.ArrowNotImplementedError):  # a type that has no text
        for batch in parquet.iter_batches(HEAD_ROWS, columns=[column], use_threads=False):
            return [value.decode(errors="replace") for value in as_bytes(batch[column]).to_pylist()]
    return []
