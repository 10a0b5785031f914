"""Applying a stage to a Spark frame.

A frame has the columns of its schema in `stages/frames.py`, but a Spark row holds a block of that frame's
rows: their key, and each other column as compressed Arrow. Spark then shuffles, caches and selects columns
without touching single values, which would cost as much as the models do.
"""

import gc
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from persuasion_core.pipeline.failures import carried_to_driver
from persuasion_core.stages.frames import split

Batches = Iterable[pa.RecordBatch]
Stage = Callable[..., pa.Table]

FRAME = "frame"  # where several frames are regrouped together, this column names each block's own
_BLOCK_BYTES = 16 << 20  # the JVM copies a row several times, so a large one would fill its heap
# zstd takes longer than LZ4, and the JVM saves as much on the fifth fewer bytes.
_WRITE = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
_READ = pa.ipc.IpcReadOptions(use_threads=False)
_NO_CELL = pa.nulls(1, pa.binary())


def each(frame: DataFrame, stage: Stage, gives: pa.Schema) -> DataFrame:
    """Apply `stage` to each key's rows in each partition: to all of a key's rows, if they were regrouped."""
    return from_rows(frame, lambda batches: _applied(stage, batches), gives)


def each_in_pandas(frame: DataFrame, stage: Stage, gives: pa.Schema) -> DataFrame:
    """Apply `stage` to all rows of each key, through `applyInPandas`."""

    def apply(group: pd.DataFrame) -> pd.DataFrame:
        with _on_executor():
            blocks = pack(_called(stage, group.to_dict("records")), gives)
            return pa.Table.from_batches(blocks, _packed(gives)).to_pandas()

    return frame.groupBy(frame.columns[0]).applyInPandas(apply, spark_schema(gives))


def from_rows(frame: DataFrame, read: Callable[[Batches], Iterable[pa.Table]], gives: pa.Schema) -> DataFrame:
    """A frame of blocks, from the tables that `read` makes of each partition of a frame."""

    def apply(batches: Batches) -> Iterator[pa.RecordBatch]:
        with _on_executor():
            for rows in read(batches):
                yield from pack(rows, gives)

    return frame.mapInArrow(apply, spark_schema(gives))


def to_rows(frame: DataFrame, stage: Stage, gives: pa.Schema) -> DataFrame:
    """As `each`, but the result is an ordinary frame, with a Spark row for each row."""

    def apply(batches: Batches) -> Iterator[pa.RecordBatch]:
        with _on_executor():
            for rows in _applied(stage, batches):
                yield from filter(len, rows.to_batches(max_chunksize=16_384))

    return frame.mapInArrow(apply, from_arrow_schema(gives))


def collect(frame: DataFrame, schema: pa.Schema) -> pa.Table:
    """A small frame's rows, on the driver."""
    blocks = [row.asDict() for row in frame.collect()]
    return unpack(blocks) if blocks else schema.empty_table()


def spark_schema(schema: pa.Schema) -> StructType:
    """The Spark schema of a frame's blocks."""
    return from_arrow_schema(_packed(schema))


def pack(rows: pa.Table, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """Each key's blocks. A column that `rows` lacks is null in them."""
    if not set(rows.schema) <= set(schema):
        raise TypeError(f"A stage gave columns that its frame lacks: {set(rows.schema) - set(schema)}")
    packed, step = _packed(schema), max(1, len(rows) * _BLOCK_BYTES // max(rows.nbytes, 1))
    for key, part in split(rows):
        for start in range(0, len(part), step):
            cells = dict.fromkeys(schema.names, _NO_CELL) | {schema.names[0]: pa.array([key], pa.int32())}
            cells |= {name: _encode(part[name].slice(start, step)) for name in rows.column_names[1:]}
            yield pa.record_batch(cells, schema=packed)


def unpack(blocks: Iterable[Mapping[str, Any]]) -> pa.Table:
    """The rows in these blocks."""
    tables = []
    for block in blocks:
        (key_name, key), *cells = block.items()
        columns = {name: _decode(cell) for name, cell in cells if cell is not None and name != FRAME}
        keys = pa.repeat(pa.scalar(key, pa.int32()), len(next(iter(columns.values()))))
        tables.append(pa.table({key_name: keys} | columns))
    return pa.concat_tables(tables, promote_options="default")


@contextmanager
def _on_executor() -> Iterator[None]:
    with carried_to_driver():
        yield
    # Spark collects garbage after every task, and would search all of numba's objects each time.
    gc.collect()
    gc.freeze()


def _applied(stage: Stage, batches: Batches) -> Iterator[pa.Table]:
    """Sorting the blocks here spares the JVM a copy of every byte."""
    by_key = defaultdict(list)
    for block in chain.from_iterable(map(_blocks_in, batches)):
        by_key[next(iter(block.values()))].append(block)
    for key in sorted(by_key):
        yield _called(stage, by_key.pop(key))


def _called(stage: Stage, blocks: Iterable[Mapping[Any, Any]]) -> pa.Table:
    by_frame: dict[Any, list[Mapping[Any, Any]]] = defaultdict(list)
    for block in blocks:
        by_frame[block.get(FRAME)].append(block)
    frames = {name: unpack(part) for name, part in by_frame.items()}
    return stage(frames[None]) if None in frames else stage(**frames)


def _blocks_in(batch: pa.RecordBatch) -> Iterator[dict[str, Any]]:
    """As `to_pylist`, without copying the cells."""
    columns = [
        [cell.as_buffer() for cell in column] if pa.types.is_binary(column.type) else column.to_pylist()
        for column in batch.columns
    ]
    return (dict(zip(batch.schema.names, row, strict=True)) for row in zip(*columns, strict=True))


def _packed(schema: pa.Schema) -> pa.Schema:
    return pa.schema([schema.field(0), *((name, pa.binary()) for name in schema.names[1:])])


def _encode(column: pa.ChunkedArray) -> pa.Array:
    """A column as one cell, which holds the compressed bytes without a copy."""
    values = column.combine_chunks() if column.num_chunks != 1 else column.chunk(0)
    if pa.types.is_dictionary(values.type) and values.dictionary.nbytes > 1024:
        # Every block carries its dictionary, so a large one is cut down to what the block uses.
        used = values.indices.dictionary_encode()
        values = pa.DictionaryArray.from_arrays(used.indices, values.dictionary.take(used.dictionary))
    batch, sink = pa.record_batch([values], [""]), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema, options=_WRITE) as writer:
        writer.write_batch(batch)
    content = sink.getvalue()
    ends = pa.array([0, content.size], pa.int32()).buffers()[1]
    return pa.Array.from_buffers(pa.binary(), 1, [None, ends, content])


def _decode(cell: bytes | bytearray) -> pa.Array:
    return pa.ipc.open_stream(cell, options=_READ).read_next_batch().column(0)
