"""A session's executors: whether they can do the work, and how it is spread over them."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial, reduce
from typing import Any

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StringType, StructType

from persuasion_core.environment import versions
from persuasion_core.errors import PersuasionError
from persuasion_core.models import MODELS, steps_of
from persuasion_core.pipeline.blocks import FRAME, Batches
from persuasion_core.pipeline.failures import root_cause

SHARED_DISK = (
    "A local path must be on a disk that the driver and every executor mount at the same place. "
    "Otherwise use a URI such as hdfs:// or s3a://."
)
_PACK = (
    "Pack one environment with `make pack`, pass it with --archives, and point spark.pyspark.python "
    "at its Python (see docs/operations.md). --py-files cannot carry numba."
)
_MOST_CORES = 1 << 15
_FOUND = StructType().add("found", StringType())


class Cluster:
    """Making one runs a first task on every core. `folder` is a local one that they must write to."""

    def __init__(self, spark: SparkSession, folder: str | None = None) -> None:
        self.spark = spark
        self.kept: list[DataFrame] = []
        try:
            # Spark Connect does not tell the number of cores, but a range has a partition for each.
            rows = spark.range(_MOST_CORES).mapInArrow(partial(_describe, folder=folder), _FOUND)
            found = [json.loads(row.found) for row in rows.collect()]
        except Exception as error:
            cause = root_cause(str(error))
            raise PersuasionError(f"The executors cannot run persuasion ({cause}). {_PACK}") from error
        _check(found, folder)
        self.cores = len(found)

    def regroup(self, keys: int, frame: DataFrame | None = None, **frames: DataFrame) -> DataFrame:
        """Bring each key's blocks together. A stage gets named frames as arguments of those names."""
        if frame is None:
            named = (blocks.withColumn(FRAME, F.lit(name)) for name, blocks in frames.items())
            frame = reduce(partial(DataFrame.unionByName, allowMissingColumns=True), named)
        # Starting a Python task costs as much as a small bucket, so a task takes up to four keys.
        return frame.repartitionById(min(keys, max(2 * self.cores, keys // 4)), frame.columns[0])

    def keep(self, frame: DataFrame) -> DataFrame:
        """Compute a frame once, however often it is used."""
        self.kept.append(frame.persist(StorageLevel.MEMORY_AND_DISK_DESER))
        return self.kept[-1]

    def release(self, but: Sequence[DataFrame] = ()) -> None:
        """Free the kept frames."""
        freed = [frame for frame in self.kept if not any(frame is wanted for wanted in but)]
        self.kept = list(but)
        with suppress(Exception):  # Spark itself may be what failed
            for frame in reversed(freed):
                frame.unpersist()


def _describe(batches: Batches, folder: str | None) -> Iterator[pa.RecordBatch]:
    for _ in batches:
        pass
    for model in MODELS:
        steps_of(model)  # this shows a broken library now, and saves loading it later
    access = {"sees": not folder or os.path.isdir(folder), "writes": not folder or os.access(folder, os.W_OK)}
    yield pa.record_batch({"found": [json.dumps(versions() | access | {"user": os.getuid()})]})


def _check(found: list[dict[str, Any]], folder: str | None) -> None:
    differences = [
        f"{name} {other} against the driver's {ours}"
        for name, ours in versions().items()
        for other in sorted({executor[name] for executor in found} - {ours})
    ]
    if differences:
        raise PersuasionError(f"The executors have {', '.join(differences)}. {_PACK}")
    for executor in found:
        if not executor["sees"]:
            raise PersuasionError(f"An executor cannot see {folder}. {SHARED_DISK}")
        if not executor["writes"]:
            raise PersuasionError(
                f"The executors run as user {executor['user']}, who cannot write to {folder}. Submit the job "
                "as that user, or give the lake as a URI such as hdfs:// or s3a://."
            )
