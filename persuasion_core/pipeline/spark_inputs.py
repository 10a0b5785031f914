"""Inputs that only Spark can reach: files at other URIs, tables and frames."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import partial, reduce
from itertools import groupby
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from persuasion_core.errors import InputError
from persuasion_core.hadoop import escape_glob
from persuasion_core.ingest.parse import parse_batches, parse_text
from persuasion_core.ingest.rows import Parsed
from persuasion_core.ingest.source import Source
from persuasion_core.pipeline.blocks import blocks
from persuasion_core.pipeline.flow import Packet
from persuasion_core.pipeline.spark_flow import Batches, SparkEngine, SparkFlow

_FILE, _START = "_persuasion_file", "_persuasion_start"
_TABLE_ROWS = 250_000


def open_table(spark: SparkSession, name: str) -> DataFrame:
    """A table of the session's catalog."""
    try:
        return spark.table(name)
    except AnalysisException:
        raise InputError(
            f"Spark has no table {name!r}. For a Hive metastore, submit with "
            "--conf spark.sql.catalogImplementation=hive."
        ) from None


def frame_blocks(
    engine: SparkEngine, frame: DataFrame, slot: int, source: Source, salt: bytes, batch: str
) -> SparkFlow:
    """The blocks of a table or a user's frame."""

    def read(batches: Batches) -> Iterator[Packet]:
        return blocks(((slot, parsed) for parsed in parse_batches(source, batches, salt)), batch)

    return SparkFlow(engine, frame.select(*_named(source.columns)), read)


def remote_blocks(engine: SparkEngine, sources: Mapping[int, Source], salt: bytes, batch: str) -> SparkFlow:
    """The blocks of the sources in these slots. Files of one layout share one scan."""
    flows, alike = [], defaultdict(dict)  # type: list[SparkFlow], dict[object, dict[str, tuple[int, Source]]]
    for slot, source in sources.items():
        if source.kind == "table":
            flows.append(
                frame_blocks(engine, open_table(engine.spark, source.name), slot, source, salt, batch)
            )
        else:
            folder = source.uri.rpartition("/")[0]
            layout = source.splittable if source.kind == "text" else (source.columns, folder)
            alike[layout][source.uri] = (slot, source)
    for files in alike.values():
        frame = _scan(engine.spark, [source for _, source in files.values()])
        flows.append(SparkFlow(engine, frame, partial(_read_files, files=files, salt=salt, batch=batch)))
    return reduce(SparkFlow.union, flows)


def in_tables(batches: Batches) -> Iterator[pa.Table]:
    """Spark's small batches, joined into tables that are worth a packet each."""
    waiting: list[pa.RecordBatch] = []
    for batch in batches:
        waiting.append(batch)
        if sum(map(len, waiting)) >= _TABLE_ROWS:
            yield pa.Table.from_batches(waiting)
            waiting = []
    if waiting:
        yield pa.Table.from_batches(waiting)


def _named(columns: Iterable[str]) -> list[Column]:
    return [F.col("`" + name.replace("`", "``") + "`") for name in columns]


def _scan(spark: SparkSession, sources: list[Source]) -> DataFrame:
    # A scan takes these settings from its own session when it runs, so they reach no other scan.
    spark, first, uris = spark.newSession(), sources[0], [escape_glob(source.uri) for source in sources]
    place = [F.input_file_name().alias(_FILE), F.input_file_block_start().alias(_START)]
    if all(source.role == "ratings" for source in sources):
        # Spark 4 weighs the batch after every row, unless it has no limit. Only metadata has long lines.
        spark.conf.set("spark.sql.execution.arrow.maxBytesPerBatch", str(2**31 - 1))
    if first.kind == "parquet":
        spark.conf.set("spark.sql.legacy.parquet.nanosAsLong", "true")
        return (
            spark.read.option("recursiveFileLookup", "true")
            .parquet(*uris)
            .select(*_named(first.columns), *place)
        )
    if not first.splittable:
        for key in ("maxPartitionBytes", "openCostInBytes"):
            spark.conf.set(f"spark.sql.files.{key}", str(max(source.size for source in sources) + 1))
    lines = spark.read.option("recursiveFileLookup", "true").text(uris, lineSep="\n")
    return lines.select(F.col("value").cast("binary"), *place)


def _read_files(
    batches: Batches, files: Mapping[str, tuple[int, Source]], salt: bytes, batch: str
) -> Iterator[Packet]:
    def parsed() -> Iterator[tuple[int, Parsed]]:
        for (uri, start), runs in groupby(_runs(batches), key=lambda run: run[0]):
            slot, source = files.get(unquote(uri)) or files[uri]
            parts = (rows for _, rows in runs)
            if source.kind == "parquet":
                yield from ((slot, part) for part in parse_batches(source, parts, salt))
            else:
                yield from ((slot, part) for part in parse_text(source, _text(parts), start == 0, salt))

    return blocks(parsed(), batch)


def _runs(batches: Batches) -> Iterator[tuple[tuple[str, int], pa.RecordBatch]]:
    """Cut the batches where the file or the split changes."""
    for batch in filter(len, batches):
        ends = [pc.run_end_encode(batch[name]).run_ends.to_pylist() for name in (_FILE, _START)]
        begin = 0
        for end in sorted({*ends[0], *ends[1]}):
            place = (batch[_FILE][begin].as_py(), batch[_START][begin].as_py())
            yield place, batch.slice(begin, end - begin).drop_columns([_FILE, _START])
            begin = end


def _text(parts: Batches) -> Iterator[bytes]:
    for count, part in enumerate(parts):
        lines = pa.ListArray.from_arrays([0, len(part)], part["value"].cast(pa.binary()))
        yield (b"\n" if count else b"") + pc.binary_join(lines, pa.scalar(b"\n"))[0].as_py()
