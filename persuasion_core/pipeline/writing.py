"""Putting a table's Parquet files in the lake: the second of the two steps that differ from store to store.

Arrow encodes the files on the executors in both cases, so every store gets the same Parquet.
"""

from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from persuasion_core.errors import PersuasionError
from persuasion_core.hadoop import read_parquet
from persuasion_core.lake.parquet import parquet_bytes, part_name, write_part
from persuasion_core.pipeline.blocks import Stage, to_rows
from persuasion_core.pipeline.cluster import SHARED_DISK
from persuasion_core.pipeline.run import Run
from persuasion_core.storage import at_once, is_local

_RECEIPT = pa.schema([("name", pa.string()), ("size", pa.int64()), ("rows", pa.int64())])
_FILE = pa.schema([("content", pa.binary())])
_FILE_BYTES = 64 << 20  # of rows in memory. The JVM copies a file several times
_PARQUET_ENDING = "PAR1"


class Output(NamedTuple):
    """A published table, as a frame and the stage that turns each key's blocks into its rows."""

    frame: DataFrame
    stage: Stage


def write(run: Run, table: str, output: Output) -> int:
    """Write one of the run's tables, and return its number of rows."""
    return (_to_disk if is_local(run.log.root) else _to_uri)(run, table, *output)


def _to_disk(run: Run, table: str, frame: DataFrame, stage: Stage) -> int:
    """Each task writes a file for each of its keys, and gives a receipt."""
    folder = f"{run.log.root}/{run.folder(table)}"

    def save(*one: pa.Table, **several: pa.Table) -> pa.Table:
        key = next(iter(one or several.values())).column(0)[0].as_py()
        if not len(rows := stage(*one, **several)):
            return _RECEIPT.empty_table()
        name, size = write_part(folder, key, rows, table)
        return pa.table([[name], [size], [len(rows)]], schema=_RECEIPT)

    receipts = to_rows(frame, save, _RECEIPT).collect()
    if not run.log.is_intact({f"{run.folder(table)}/{row['name']}": row["size"] for row in receipts}):
        raise PersuasionError(f"The driver cannot see what the executors wrote to {folder}. {SHARED_DISK}")
    return sum(row["rows"] for row in receipts)


def _to_uri(run: Run, table: str, frame: DataFrame, stage: Stage) -> int:
    """Only Spark reaches the store, and its own Parquet writer takes several times as long as Arrow's.

    Its text writer copies a row's bytes as they are and adds a separator. So a row is a whole file less its
    ending, and the separator is that ending. Spark then counts the rows, which shows that it can read them.
    """
    log, folder = run.log, run.folder(table)

    def encode(*one: pa.Table, **several: pa.Table) -> pa.Table:
        rows = stage(*one, **several)
        step = max(1, len(rows) * _FILE_BYTES // max(rows.nbytes, 1))
        files = (parquet_bytes(rows.slice(start, step), table) for start in range(0, len(rows), step))
        return pa.table([[file.removesuffix(_PARQUET_ENDING.encode()) for file in files]], schema=_FILE)

    writer = to_rows(frame, encode, _FILE).select(F.col("content").cast("string")).write
    writer.option("maxRecordsPerFile", 1).text(f"{log.root}/{folder}", "none", lineSep=_PARQUET_ENDING)

    def rename(file: tuple[int, tuple[str, int]]) -> None:
        number, (path, size) = file
        if size:
            log.storage.rename(f"{log.root}/{path}", f"{log.root}/{folder}/{part_name(number)}")
        else:  # Spark's first task writes a file even with no rows
            log.storage.delete(f"{log.root}/{path}")

    at_once(rename, enumerate(log.parts(folder).items()))
    files = log.parts(folder)
    return read_parquet(frame.sparkSession, log.root, files, StructType()).count() if files else 0
