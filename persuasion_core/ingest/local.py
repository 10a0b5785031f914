"""Reading a file from a disk that the executor has mounted, which spares its bytes a trip through the JVM."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

import pyarrow as pa

from persuasion_core.errors import InputError
from persuasion_core.ingest import files
from persuasion_core.ingest.formats import FORMATS
from persuasion_core.ingest.heads import open_parquet
from persuasion_core.ingest.parse import BLOCK_BYTES, BLOCK_ROWS, cut_batches, cut_text
from persuasion_core.ingest.rows import Records
from persuasion_core.ingest.source import Source
from persuasion_core.storage import ArrowStorage


def cut_local(source: Source, start: int, stop: int) -> Iterator[Records]:
    """The records, or Parquet row groups, that start in this range of bytes."""
    path = ArrowStorage().resolve(source.uri)
    if source.kind == "parquet":
        return cut_batches(source, _row_groups(source, path, start, stop))
    if start == 0 and stop >= source.size:
        source = replace(source, splittable=False)
    return cut_text(source, _text(source, path, start, stop), start == 0)


def _row_groups(source: Source, path: str, start: int, stop: int) -> Iterator[pa.RecordBatch]:
    with files.reading(source.name, "Parquet"):
        _check_size(source, path)
        with open_parquet(path) as file:
            for group in range(file.num_row_groups):
                first = file.metadata.row_group(group).column(0)
                if start <= (first.dictionary_page_offset or first.data_page_offset) < stop:
                    yield from file.iter_batches(BLOCK_ROWS, [group], source.columns, use_threads=False)


def _text(source: Source, path: str, start: int, stop: int) -> Iterator[bytes]:
    with files.reading(source.name, source.dialect.compression), open(path, "rb") as file:
        _check_size(source, path)
        if source.dialect.compression:
            stream = files.unpacked(file, source.name, source.dialect.compression, source.dialect.sheet)
            yield from iter(lambda: stream.read(BLOCK_BYTES), b"")
            return
        start, stop = _next_record(source, file, start), _next_record(source, file, stop)
        file.seek(start)
        for position in range(start, stop, BLOCK_BYTES):
            yield file.read(min(BLOCK_BYTES, stop - position))


def _check_size(source: Source, path: str) -> None:
    if os.path.getsize(path) != source.size:
        raise InputError(f"{source.name}: it changed during the run. Run again when it is fully written.")


def _next_record(source: Source, file: BinaryIO, position: int) -> int:
    """The first place from `position` on where a record starts. The header stays with byte 0."""
    if position == 0 or position >= source.size:
        return min(position, source.size)
    limit, keys = source.layout.max_record_bytes, FORMATS[source.layout.declaration].keys
    opening = keys[0].encode() if keys else b""
    file.seek(0)
    for _ in range(source.dialect.header_lines):
        file.readline(limit)
    file.seek(max(position, file.tell()) - 1)
    found = file.tell() + len(file.readline(limit + 1))
    while opening and found - position <= limit and (line := file.readline(limit + 1)):
        if line.startswith(opening):
            break
        found += len(line)
    if found - max(position, 1) >= limit:
        raise files.too_long(source.name, limit)
    return found
