"""From a stored file to its `Head`: the container, the encoding and the first rows."""

import codecs
import json
import os
import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq

from persuasion_core.errors import InputError
from persuasion_core.ingest import files
from persuasion_core.ingest.settings import InputSettings
from persuasion_core.ingest.sniff import Head, last_rows, sniff
from persuasion_core.ingest.strings import as_bytes
from persuasion_core.storage import FileInfo, Storage, is_local

_ROWS = 200
_BYTE_ORDER_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
# Spark goes by a file's extension.
_SPARK_CODECS = {"gz": "gzip", "bz2": "bz2", "zst": "zstd"}
_ARCHIVES = {
    rb"PK\x03\x04": "a zip archive or a spreadsheet. Unpack it, or save it as CSV",
    rb"(?s).{257}ustar": "a tar archive. Unpack it first",
    rb"\xd0\xcf\x11\xe0": "a spreadsheet. Save it as CSV",
}


def head_of(file: FileInfo, name: str, settings: InputSettings, storage: Storage) -> Head | None:
    """None for a file with nothing in it. A Parquet file's head has no rows."""
    if re.search(r"[\udc80-\udcff]", file.uri):
        raise InputError(f"{name!a}: its name is not UTF-8. Rename it.")
    if is_local(file.uri) and not os.path.exists(file.uri):
        raise InputError(f"{name}: it is a link to a file that does not exist.")
    with files.reading(name):
        stored = files.StoredFile(storage, file)
    if stored.start.startswith(b"PAR1"):
        with files.reading(name, "Parquet"):
            footer = pq.ParquetFile(stored)
            schema = footer.schema_arrow
        return Head(
            schema.names,
            periods=_periods(schema),
            types=_types(footer.schema),
            from_one=_from_one(footer.metadata),
        )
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
    return replace(head, dialect=dialect, checksum=zlib.crc32(stored.start))


def tail_of(file: FileInfo, name: str, head: Head, storage: Storage) -> Head:
    """A text file's head with its last rows. A compressed file is read through for them."""
    dialect = head.dialect
    with files.reading(name, dialect.compression):
        stored = files.StoredFile(storage, file)
        end = files.read_tail(stored, dialect.compression)
        # The byte-order mark tells the decoder which UTF-16 this is.
        start = files.decompressed(files.StoredFile(storage, file), dialect.compression).read(4)
    text = (start + end).decode(dialect.encoding, "replace")
    return last_rows(name, text.replace("\r", "\n") if dialect.carriage_returns else text, head)


def parquet_rows(
    file: FileInfo, name: str, names: Sequence[str], storage: Storage, last: bool = False
) -> Head:
    """The first or last rows of these columns as text, which is empty where a type has none."""
    names = list(dict.fromkeys(names))
    with files.reading(name, "Parquet"):
        stored = files.StoredFile(storage, file)
        parquet = pq.ParquetFile(
            stored, buffer_size=2**20, pre_buffer=False, coerce_int96_timestamp_unit="us"
        )
        if last or not parquet.metadata.num_rows:
            table = parquet.read_row_groups(range(parquet.num_row_groups)[-2:], names)[-_ROWS:]
        else:
            table = pa.table(next(parquet.iter_batches(_ROWS, columns=names)))
    return Head(table.column_names, rows=list(zip(*map(_as_text, table.columns), strict=True)))


def _as_text(column: pa.ChunkedArray) -> list[str]:
    try:
        return [value.decode(errors="replace") for value in as_bytes(column.combine_chunks()).to_pylist()]
    except pa.ArrowException:
        return [""] * len(column)


def _from_one(footer: pq.FileMetaData) -> frozenset[str]:
    ends = {0, footer.num_row_groups - 1} if footer.num_row_groups else ()
    chunks = (footer.row_group(group).column(at) for group in ends for at in range(footer.num_columns))
    return frozenset(
        chunk.path_in_schema
        for chunk in chunks
        if chunk.is_stats_set and chunk.statistics.min_raw in (0, 1, b"0", b"1")
    )


def _types(schema: pq.ParquetSchema) -> dict[str, str]:
    """The types of each column's leaves, as Spark sees them."""
    types: dict[str, str] = defaultdict(str)
    for leaf in schema:
        name = leaf.name if leaf.path == leaf.name else leaf.path.partition(".")[0]
        types[name] += f"{leaf.path} {leaf.physical_type} {leaf.logical_type};"
    return types


def _periods(schema: pa.Schema) -> dict[str, str]:
    """Arrow knows the type of periods only once pandas has registered it, and leaves a note until then."""
    periods = {}
    for column in schema:
        note = column.metadata or {}
        if getattr(column.type, "extension_name", "") == "pandas.period":
            periods[column.name] = column.type.freq
        elif note.get(b"ARROW:extension:name") == b"pandas.period":
            periods[column.name] = json.loads(note[b"ARROW:extension:metadata"])["freq"]
    return periods
