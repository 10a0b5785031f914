"""A table as one CSV, JSON lines or Parquet file."""

import json
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

Batches = Iterable[pa.RecordBatch]


def write_csv(schema: pa.Schema, batches: Batches, file: BinaryIO) -> None:
    """Lists become JSON text. Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def cells(column: pa.Array) -> pa.Array:
        if pa.types.is_list(column.type):
            return _json(column)
        # The regular expression is slow, and every mark that it looks for sorts before the letters.
        if pa.types.is_string(column.type) and pc.any(pc.less(column, "A")).as_py():
            formula = pc.match_substring_regex(column, r"^(\s*[=+\-@]|[\t\r])")
            return pc.if_else(formula, _joined("'", column), column)
        return column

    def text(batch: pa.RecordBatch) -> pa.Buffer:
        sink, flat = pa.BufferOutputStream(), pa.table(list(map(cells, batch.columns)), schema.names)
        pyarrow.csv.write_csv(flat, sink, pyarrow.csv.WriteOptions(include_header=False))
        return sink.getvalue()

    file.write(",".join(schema.names).encode() + b"\n")
    _write_each(text, batches, file)


def write_json_lines(schema: pa.Schema, batches: Batches, file: BinaryIO) -> None:
    """One object to a line, with times in ISO 8601."""

    def text(batch: pa.RecordBatch) -> pa.Buffer:
        pieces: list[str | pa.Array] = []
        for name, column in zip(schema.names, batch.columns, strict=True):
            pieces += [f'{"," if pieces else "{"}"{name}":', _json(column).fill_null("null")]
        lines = pa.ListArray.from_arrays([0, len(batch)], _joined(*pieces, "}\n"))
        return pc.binary_join(lines, "")[0].as_buffer()

    _write_each(text, batches, file)


def write_parquet(schema: pa.Schema, batches: Batches, file: BinaryIO) -> None:
    """The same columns and types as in the lake."""
    with pq.ParquetWriter(file, schema, use_dictionary=["category", "source", "reason"]) as writer:
        for batch in batches:
            writer.write_batch(batch)


WRITERS: dict[str, Callable[[pa.Schema, Batches, BinaryIO], None]] = {
    ".csv": write_csv,
    ".jsonl": write_json_lines,
    ".parquet": write_parquet,
}


def _write_each(text: Callable[[pa.RecordBatch], pa.Buffer], batches: Batches, file: BinaryIO) -> None:
    """Turning numbers into text is most of the work, so every core does it, a few batches ahead."""
    ahead: deque[Future[pa.Buffer]] = deque()
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        for batch in filter(len, batches):
            ahead.append(pool.submit(text, batch))
            if len(ahead) > pa.cpu_count():
                file.write(ahead.popleft().result())
        for last in ahead:
            file.write(last.result())


def _json(column: pa.Array) -> pa.Array:
    """Each value as JSON text, a column at a time. A row at a time takes minutes on two million items."""
    if pa.types.is_list(column.type):
        offsets = pc.subtract(column.offsets, column.offsets[0])
        values = pa.ListArray.from_arrays(
            offsets, _json(column.flatten()).fill_null("null"), mask=column.is_null()
        )
        return _joined("[", pc.binary_join(values, ","), "]")
    if pa.types.is_timestamp(column.type):
        text = column.cast(pa.timestamp("us")).cast(pa.string())
        return _joined('"', pc.replace_substring(text, " ", "T"), 'Z"')
    if pa.types.is_string(column.type):
        if not pc.any(pc.match_substring_regex(column, r'["\\\x00-\x1f]')).as_py():
            return _joined('"', column, '"')
        distinct = column.dictionary_encode()
        quoted = [json.dumps(text, ensure_ascii=False) for text in distinct.dictionary.to_pylist()]
        return pa.array(quoted, pa.string()).take(distinct.indices)
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_finite(column), column, None)
    return column.cast(pa.string())


def _joined(*pieces: str | pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, "")
