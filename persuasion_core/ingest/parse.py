"""A source's text or Arrow batches into rows, a bounded batch at a time."""

import codecs
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import add

import pyarrow as pa

from persuasion_core.errors import InputError
from persuasion_core.ingest import delimited, lines
from persuasion_core.ingest.check import check
from persuasion_core.ingest.files import too_long
from persuasion_core.ingest.rows import REJECTS, ROWS, Parsed, Records
from persuasion_core.ingest.settings import NO_SETTING
from persuasion_core.ingest.source import Source
from persuasion_core.ingest.tally import Tally
from persuasion_core.ingest.times import period_starts

# Work is done in blocks that stay near the processor's cache, and handed on in larger batches.
BLOCK_BYTES, BLOCK_ROWS = 2**22, 2**17
BATCH_BYTES, BATCH_ROWS = 2**26, 2**20 - BLOCK_ROWS

Chunks = Iterable[bytes | pa.Buffer]
_SPLITTERS = {
    "delimited": delimited.split,
    "json": lines.split_json,
    "document": lines.split_document,
    "sections": lines.split_sections,
    "literals": lines.split_literals,
    "blocks": lines.split_blocks,
}


def parse_text(source: Source, chunks: Chunks, at_start: bool, salt: bytes) -> Iterator[Parsed]:
    """Parse decompressed text that begins at a record, or with `at_start` at the top of the file."""
    return _batched(parse_blocks(source, chunks, at_start, salt))


def parse_batches(source: Source, batches: Iterable[pa.RecordBatch], salt: bytes) -> Iterator[Parsed]:
    """Parse the `source.columns` of a Parquet file, table or frame."""
    blocks = (
        batch.slice(start, BLOCK_ROWS) for batch in batches for start in range(0, batch.num_rows, BLOCK_ROWS)
    )
    return _batched((_parse_columns(source, block, salt), 0) for block in blocks)


def _parse_columns(source: Source, batch: pa.RecordBatch, salt: bytes) -> Parsed:
    names = batch.schema.names
    fields = {role: batch.column(names.index(column.name)) for role, column in source.layout.columns.items()}
    for role, column in source.layout.columns.items():
        if column.period:
            fields[role] = period_starts(fields[role], column.period)
    try:
        return check(source, Records(fields, []), salt)
    except pa.ArrowNotImplementedError:
        types = ", ".join(f"{role}: {values.type}" for role, values in fields.items())
        raise InputError(
            f"{source.name}: a column has a type that cannot be read ({types}). "
            f"Convert it to text, a number or a timestamp. {NO_SETTING}"
        ) from None


def parse_blocks(source: Source, chunks: Chunks, at_start: bool, salt: bytes) -> Iterator[tuple[Parsed, int]]:
    """Each block of the text, with the number of bytes that it took."""
    split, limit = _SPLITTERS[source.dialect.syntax], source.layout.max_record_bytes
    header = source.dialect.header_lines if at_start else 0
    rest, line = b"", 1 + header
    for pieces, last in _blocks(_utf8(source, chunks)):
        data = b"".join([rest, *pieces, b"\n" * last])
        if at_start and (last or data.count(b"\n") > header):
            data, at_start = data.removeprefix(codecs.BOM_UTF8).split(b"\n", header)[-1], False
        end = 0 if at_start else data.rfind(b"\n") + 1
        records = Records({}, [])
        try:
            if end:
                records = split(source, data[:end], last)
        except delimited.QuoteError as error:
            if not source.splittable:
                raise _unclosed(source, line + data.count(b"\n", 0, error.position)) from None
            yield _nothing(Tally(needs_whole_file=True)), 0
            return
        rest = data[records.consumed :]
        if max(records.longest, len(rest)) > limit:
            raise too_long(source.name, limit)
        line += records.lines
        if records.fields:
            yield check(source, records, salt), records.consumed


def _unclosed(source: Source, line: int) -> InputError:
    return InputError(
        f"{source.name}: unclosed quote in the record at line {line:,}, which would swallow the rows after "
        'it. Mend that record. If quotes in this file are escaped as \\", pass --set input.quoting=backslash '
        "or, if they are plain text, --set input.quoting=none"
    )


def _utf8(source: Source, chunks: Chunks) -> Iterator[bytes | pa.Buffer]:
    """Bytes that the encoding lacks stay invalid, and so matter only in the fields that are used."""
    encoding = source.dialect.encoding
    if encoding != "utf-8":
        texts = codecs.iterdecode(map(bytes, chunks), encoding, "surrogateescape")
        chunks = (text.encode(errors="surrogatepass") for text in texts)
    try:
        for chunk in chunks:
            yield bytes(chunk).replace(b"\r", b"\n") if source.dialect.carriage_returns else chunk
    except UnicodeError:
        way_out = "Name its encoding with --set input.encoding=NAME"
        raise InputError(f"{source.name}: it is cut off, or not in {encoding}. {way_out}") from None


def _blocks(chunks: Chunks) -> Iterator[tuple[list[memoryview], bool]]:
    """Regroup chunks of any size into blocks, and say which block is the last."""
    pieces: list[memoryview] = []
    size = 0
    for chunk in chunks:
        view = memoryview(chunk)
        for start in range(0, len(view), BLOCK_BYTES):
            if size >= BLOCK_BYTES:
                yield pieces, False
                pieces, size = [], 0
            pieces.append(view[start : start + BLOCK_BYTES])
            size += len(pieces[-1])
    yield pieces, True


def _batched(blocks: Iterable[tuple[Parsed, int]]) -> Iterator[Parsed]:
    parts: list[Parsed] = []
    size = records = 0
    for parsed, consumed in blocks:
        if size >= BATCH_BYTES or records >= BATCH_ROWS:
            yield _joined(parts)
            parts, size, records = [], 0, 0
        parts.append(parsed)
        size += max(consumed, parsed.rows.nbytes)
        records += parsed.tally.records
    yield _joined(parts) if parts else _nothing(Tally())


def _joined(parts: list[Parsed]) -> Parsed:
    tables, rejects, tallies = zip(*parts, strict=True)
    return Parsed(
        pa.concat_tables(tables).unify_dictionaries(), pa.concat_tables(rejects), reduce(add, tallies)
    )


def _nothing(tally: Tally) -> Parsed:
    return Parsed(ROWS.empty_table(), REJECTS.empty_table(), tally)
