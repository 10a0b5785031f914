"""Sources' text or Arrow batches into records, and records into rows, a block at a time."""

import codecs
from collections.abc import Iterable, Iterator

import pyarrow as pa

from persuasion_core.errors import InputError
from persuasion_core.ingest import delimited, lines
from persuasion_core.ingest.check import check
from persuasion_core.ingest.files import too_long
from persuasion_core.ingest.rows import Block, Parsed, Records
from persuasion_core.ingest.source import Source
from persuasion_core.ingest.times import period_starts

# Work is done in blocks that stay near the processor's cache.
BLOCK_BYTES, BLOCK_ROWS = 2**22, 2**17
_MOST_TOGETHER = 1024

Chunks = Iterable[bytes | pa.Buffer]
Cut = tuple[int, Source, Iterable[Records]]  # a source's origin, the source, and its records
_SPLITTERS = {
    "delimited": delimited.split,
    "json": lines.split_json,
    "document": lines.split_document,
    "sections": lines.split_sections,
    "literals": lines.split_literals,
    "blocks": lines.split_blocks,
}


def parse(cuts: Iterable[Cut], salt: bytes) -> Iterator[Parsed]:
    """Check every block. Small ones of one layout go together, which costs far less for each."""
    blocks: list[Block] = []
    kind, size = None, 0.0
    for origin, source, cut in cuts:
        layout = vars(source.layout) | {"role": source.role, "constants": source.layout.constants.keys()}
        for records in cut:
            alike = (layout, [values.type for values in records.fields.values()])
            share = max(records.consumed / BLOCK_BYTES, records.rows / BLOCK_ROWS, 1 / _MOST_TOGETHER)
            if blocks and (alike != kind or size + share > 1):
                yield check(blocks, salt)
                blocks, size = [], 0.0
            blocks.append(Block(origin, source, records))
            kind, size = alike, size + share
    if blocks:
        yield check(blocks, salt)


def cut_batches(source: Source, batches: Iterable[pa.RecordBatch]) -> Iterator[Records]:
    """The `source.columns` of a Parquet file, table or frame."""
    for batch in batches:
        for start in range(0, batch.num_rows, BLOCK_ROWS):
            fields = {}
            for role, column in source.layout.columns.items():
                values = batch.column(batch.schema.names.index(column.name)).slice(start, BLOCK_ROWS)
                fields[role] = period_starts(values, column.period) if column.period else values
            yield Records(fields, [])


def cut_text(source: Source, chunks: Chunks, at_start: bool) -> Iterator[Records]:
    """Decompressed text that begins at a record, or with `at_start` at the top of the file."""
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
            yield Records({}, [], cut_badly=True)
            return
        rest = data[records.consumed :]
        if max(records.longest, len(rest)) > limit:
            raise too_long(source.name, limit)
        line += records.lines
        if records.fields or last:
            yield records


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
