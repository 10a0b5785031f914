"""Putting a table's Parquet files in the lake: the second of the two steps that differ from store to store.

Arrow encodes the files on the executors in both cases, so every store gets the same Parquet.
"""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from persuasion_core.errors import PersuasionError
from persuasion_core.hadoop import read_parquet
from persuasion_core.lake.parquet import parquet_bytes, write_part
from persuasion_core.pipeline.blocks import Batches, Stage, each, from_rows, to_rows
from persuasion_core.pipeline.cluster import SHARED_DISK, Cluster
from persuasion_core.pipeline.failures import earlier_files
from persuasion_core.pipeline.run import Files, Run, part_path
from persuasion_core.pipeline.session import FOR_SHORT_ROWS, FOR_SINGLE_VALUES, settings_of
from persuasion_core.stages.buckets import by_item
from persuasion_core.stages.changes import COMPARED, changes_table
from persuasion_core.stages.frames import joined
from persuasion_core.stages.incident_ids import FOUND, KNOWN, with_known_ids
from persuasion_core.storage import at_once, is_local

_RECEIPT = pa.schema([("path", pa.string()), ("size", pa.int64()), ("rows", pa.int64())])
_FILE = pa.schema([("content", pa.binary())])
_FILE_BYTES = 64 << 20  # of rows in memory. The JVM copies a file several times
_PARQUET_ENDING = "PAR1"


class Output(NamedTuple):
    """A published table, as a frame and the stage that turns each key's blocks into its rows."""

    frame: DataFrame
    stage: Stage


def write_all(
    cluster: Cluster, run: Run, outputs: dict[str, Output], compared: DataFrame, buckets: int
) -> dict[str, Files]:
    """Write these tables, and what comes of comparing them with the previous run's."""

    read = partial(_read_earlier, cluster, run, buckets)
    outputs = dict(outputs)
    with earlier_files(f"{run.log.root}/runs"):
        if paths := run.earlier["incidents"]:
            frame, stage = outputs["incidents"]
            found = each(frame, lambda *one, **several: by_item(stage(*one, **several), buckets), FOUND)
            both = cluster.regroup(buckets, found=found, known=read(paths, KNOWN))
            outputs["incidents"] = Output(both, with_known_ids)
        files = {name: _write(run, name, output) for name, output in outputs.items()}
        if paths := run.earlier["items"]:
            compare = partial(changes_table, threshold=run.settings.lake.change)
            both = cluster.regroup(buckets, before=read(paths, COMPARED), after=compared)
            files["changes"] = _write(run, "changes", Output(both, compare))
    return files


def _read_earlier(cluster: Cluster, run: Run, buckets: int, paths: list[str], frame: pa.Schema) -> DataFrame:
    """Some columns of a published table, as blocks. Spark reads it now, under settings for short rows."""
    columns = frame.remove(0)

    def keyed(batches: Batches) -> Iterable[pa.Table]:
        return (by_item(pa.table(batch).cast(columns), buckets) for batch in joined(batches, 250_000))

    with settings_of(cluster.spark, FOR_SINGLE_VALUES | FOR_SHORT_ROWS):
        rows = read_parquet(cluster.spark, run.log.root, paths, from_arrow_schema(columns))
        blocks = cluster.keep(from_rows(rows, keyed, frame))
        blocks.write.format("noop").mode("overwrite").save()
    return blocks


def _write(run: Run, table: str, output: Output) -> Files:
    return (_to_disk if is_local(run.log.root) else _to_uri)(run, table, *output)


def _to_disk(run: Run, table: str, frame: DataFrame, stage: Stage) -> Files:
    """Each task writes a file for each of its keys, and gives a receipt."""
    root, run_id = run.log.root, run.run_id

    def save(*one: pa.Table, **several: pa.Table) -> pa.Table:
        key = next(iter(one or several.values())).column(0)[0].as_py()
        if not len(rows := stage(*one, **several)):
            return _RECEIPT.empty_table()
        path = part_path(run_id, table, key)
        return pa.table([[path], [write_part(f"{root}/{path}", rows, table)], [len(rows)]], schema=_RECEIPT)

    receipts = to_rows(frame, save, _RECEIPT).collect()
    sizes = dict(sorted((row["path"], row["size"]) for row in receipts))
    if not run.log.is_intact(sizes):
        raise PersuasionError(f"The driver cannot see what the executors wrote to {root}. {SHARED_DISK}")
    return Files(sum(row["rows"] for row in receipts), sizes)


def _to_uri(run: Run, table: str, frame: DataFrame, stage: Stage) -> Files:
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

    written = log.parts(folder)
    # Spark's first task writes a file even with no rows.
    at_once(log.storage.delete, (f"{log.root}/{path}" for path, size in written.items() if not size))
    names = {old: part_path(run.run_id, table, number) for number, old in enumerate(written) if written[old]}
    at_once(lambda old: log.storage.rename(f"{log.root}/{old}", f"{log.root}/{names[old]}"), names)
    sizes = {new: written[old] for old, new in names.items()}
    with settings_of(spark := frame.sparkSession, FOR_SINGLE_VALUES):
        return Files(read_parquet(spark, log.root, sizes, StructType()).count() if sizes else 0, sizes)
