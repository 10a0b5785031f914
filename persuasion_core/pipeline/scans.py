"""Getting the inputs' bytes to the parser: the first of the two steps that differ from store to store.

Executors open files on a disk themselves. Only Spark can reach other URIs, so it hands over lines or columns.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial, reduce
from itertools import groupby
from typing import NamedTuple
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from persuasion_core.errors import InputError, PersuasionError
from persuasion_core.hadoop import escape_glob
from persuasion_core.ingest.local import cut_local
from persuasion_core.ingest.parse import Cut, cut_batches, cut_text, parse
from persuasion_core.ingest.rows import Records
from persuasion_core.ingest.source import Source
from persuasion_core.pipeline.blocks import Batches, from_rows
from persuasion_core.pipeline.cluster import SHARED_DISK, Cluster
from persuasion_core.pipeline.session import FOR_SHORT_ROWS, FOR_SINGLE_VALUES
from persuasion_core.pipeline.tasks import Piece, share_out
from persuasion_core.stages.buckets import SLICES
from persuasion_core.stages.frames import STAGED, joined
from persuasion_core.stages.read import read

Sources = Mapping[int, Source]  # by origin
Cutter = Callable[[Batches], Iterable[Cut]]

_FILE, _START = "_persuasion_file", "_persuasion_start"
_PARSED_ROWS = 100_000


class Scan(NamedTuple):
    """A frame of STAGED, and the settings of Spark under which it must run."""

    frame: DataFrame
    settings: dict[str, str]


def scans(cluster: Cluster, sources: Sources, salt: bytes) -> list[Scan]:
    """The scans that parse these sources."""
    spark, frames = cluster.spark, []
    if local := {origin: source for origin, source in sources.items() if source.is_on_disk}:
        tasks = share_out(local, cluster.cores)
        numbers = spark.range(len(tasks), numPartitions=len(tasks))
        frames.append(_staged(numbers, partial(_cut_pieces, tasks=tasks, sources=local), salt))
    whole: dict[int, Source] = {}
    alike: dict[object, dict[int, Source]] = defaultdict(dict)
    for origin, source in sources.items():
        if source.kind == "table":
            frames.append(scan_frame(open_table(spark, source.name), origin, source, salt))
        elif source.kind == "text" and origin not in local and not source.splittable:
            whole[origin] = source
        elif origin not in local:
            alike[source.columns, source.types][origin] = source
    frames += [_scan_files(spark, files, salt) for files in alike.values()]

    short = all(source.role == "ratings" for source in sources.values())  # only metadata has long lines
    batches = FOR_SHORT_ROWS if short else {"spark.sql.execution.arrow.maxBytesPerBatch": str(64 << 20)}
    settings = batches | FOR_SINGLE_VALUES if len(local) < len(sources) else {}
    found = [Scan(reduce(DataFrame.union, frames), settings)] if frames else []
    if whole:
        size = str(max(128 << 20, *(source.size + 1 for source in whole.values())))
        # Spark cuts a file that is larger than either of these.
        uncut = {f"spark.sql.files.{key}": size for key in ("maxPartitionBytes", "openCostInBytes")}
        found.append(Scan(_scan_files(spark, whole, salt), settings | uncut))
    return found


def open_table(spark: SparkSession, name: str) -> DataFrame:
    """A table of the session's catalog."""
    try:
        table = spark.table(name)
        _ = table.columns  # Spark Connect looks the name up only now
    except AnalysisException:
        raise InputError(
            f"Spark has no table {name!r}. For a Hive metastore, submit with "
            "--conf spark.sql.catalogImplementation=hive."
        ) from None
    return table


def scan_frame(frame: DataFrame, origin: int, source: Source, salt: bytes) -> DataFrame:
    """STAGED, from a table or a user's frame."""

    def cut(batches: Batches) -> list[Cut]:
        return [(origin, source, cut_batches(source, joined(batches, _PARSED_ROWS)))]

    return _staged(frame.select(*_named(source.columns)), cut, salt)


def _staged(frame: DataFrame, cut: Cutter, salt: bytes) -> DataFrame:
    return from_rows(frame, lambda batches: read(parse(cut(batches), salt), SLICES), STAGED)


def _cut_pieces(numbers: Batches, tasks: list[list[Piece]], sources: Sources) -> Iterator[Cut]:
    def cut(source: Source, start: int, stop: int) -> Iterator[Records]:
        try:
            yield from cut_local(source, start, stop)
        except FileNotFoundError as error:
            raise PersuasionError(f"An executor did not find an input ({error}). {SHARED_DISK}") from None

    pieces = (piece for batch in numbers for task in batch["id"].to_pylist() for piece in tasks[task])
    return ((origin, sources[origin], cut(sources[origin], start, stop)) for origin, start, stop in pieces)


def _scan_files(spark: SparkSession, sources: Sources, salt: bytes) -> DataFrame:
    """One scan of text files, or of Parquet files whose columns have the same types."""
    first, uris = next(iter(sources.values())), [escape_glob(source.uri) for source in sources.values()]
    reader = spark.read.option("recursiveFileLookup", "true")  # or Spark would add columns from the folders
    if first.kind == "parquet":
        frame, content = reader.parquet(*uris), _named(first.columns)
    else:
        frame, content = reader.text(uris, lineSep="\n"), [F.col("value").cast("binary")]
    # Every row carries its file's name, so that is cut down to the parts that tell the files apart.
    depth, origins = _endings(sources)
    file = F.substring_index(F.input_file_name(), "/", -depth).alias(_FILE)
    frame = frame.select(*content, file, F.input_file_block_start().alias(_START))
    return _staged(frame, partial(_cut_files, sources=sources, origins=origins), salt)


def _endings(sources: Sources) -> tuple[int, dict[str, int]]:
    """How many of their last parts it takes to tell the URIs apart, and the origin of each such ending."""
    # Hadoop writes a URI with no host as `viewfs:/x`, and Spark as `viewfs:///x`.
    paths = {at: re.sub(r"^([^/]+:)/(?!/)", r"\1///", one.uri).split("/") for at, one in sources.items()}
    for depth in range(1, 1 + max(map(len, paths.values()))):
        origins = {"/".join(parts[-depth:]): origin for origin, parts in paths.items()}
        if len(origins) == len(sources):
            break
    return depth, origins


def _cut_files(batches: Batches, sources: Sources, origins: Mapping[str, int]) -> Iterator[Cut]:
    for (ending, start), runs in groupby(_runs(batches), key=lambda run: run[0]):
        origin, parts = origins[unquote(ending)], (rows for _, rows in runs)
        if (source := sources[origin]).kind == "parquet":
            yield origin, source, cut_batches(source, joined(parts, _PARSED_ROWS))
        else:
            yield origin, source, cut_text(source, _text(parts), start == 0)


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


def _named(columns: Iterable[str]) -> list[Column]:
    return [F.col("`" + name.replace("`", "``") + "`") for name in columns]
