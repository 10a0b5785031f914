"""Keeping parsed rows in the lake, so that a run parses only the inputs that no earlier one has."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import IntegerType

from persuasion_core.errors import InputError
from persuasion_core.hadoop import read_parquet, spark_uri
from persuasion_core.ingest.source import Source
from persuasion_core.ingest.tally import Tally
from persuasion_core.lake.commit import Input
from persuasion_core.lake.draft import batches_of
from persuasion_core.pipeline.blocks import collect, each, spark_schema
from persuasion_core.pipeline.cluster import Cluster
from persuasion_core.pipeline.failures import plain_errors
from persuasion_core.pipeline.run import Run, Staged, input_entry, tag_of
from persuasion_core.pipeline.scans import scans
from persuasion_core.pipeline.session import settings_of
from persuasion_core.stages.buckets import SLICES, by_item
from persuasion_core.stages.frames import RATINGS, REFUSED, STAGED, TALLIES
from persuasion_core.stages.read import tallies_by_origin
from persuasion_core.stages.rules import origin_of
from persuasion_core.storage import is_local

_BLOCK_OPTIONS = {
    "compression": "none",  # blocks are compressed already
    "parquet.enable.dictionary": "false",
    "parquet.column.statistics.enabled": "false",
    "parquet.block.size": str(32 << 20),
}


def stage_inputs(cluster: Cluster, run: Run) -> Staged:
    """Stage every source that the current commit does not have. A table is always read."""
    parent, sources, salt = run.parent, run.plan.sources, run.log.salt()
    batches = dict(parent.staged) if parent else {}
    known = {entry.tag: entry for entry in (parent.inputs if parent else ()) if entry.batch in batches}
    inputs: dict[int, Input] = {
        slot: replace(known[tag], name=source.name, reused=True)
        for slot, source in enumerate(sources)
        if source.kind != "table" and (tag := tag_of(source, salt)) in known
    }
    waiting = {slot: source for slot, source in enumerate(sources) if slot not in inputs}
    for batch in batches_of(run.run_id):
        if waiting:
            batches[batch], tallies = _stage(cluster, run, waiting, salt, batch)
            inputs |= {slot: input_entry(sources[slot], salt, tallies[slot], batch, slot) for slot in waiting}
            cut_badly = [slot for slot in waiting if tallies[slot].needs_whole_file]
            waiting = {slot: replace(sources[slot], splittable=False) for slot in cut_badly}
    used = sorted({entry.batch for entry in inputs.values()})
    return Staged(tuple(inputs[slot] for slot in sorted(inputs)), {batch: batches[batch] for batch in used})


def staged_frame(cluster: Cluster, run: Run, files: Iterable[str]) -> DataFrame:
    """STAGED, from these files of the lake."""
    return read_parquet(cluster.spark, run.log.root, files, spark_schema(STAGED))


def ratings_in(staged: DataFrame, buckets: int) -> DataFrame:
    """RATINGS, keyed by bucket."""
    ratings = _by_bucket(staged.where(F.isnotnull("item_id")), buckets).select(RATINGS.names)
    return ratings if buckets <= SLICES else each(ratings, lambda rows: by_item(rows, buckets), RATINGS)


def refused_in(staged: DataFrame, buckets: int) -> DataFrame:
    """REFUSED, keyed by bucket."""
    return _by_bucket(staged.where(F.isnotnull("reason")), buckets).select(REFUSED.names)


def tallies_in(staged: DataFrame) -> dict[int, Tally]:
    """Each origin's tally, on the driver."""
    return tallies_by_origin(collect(staged.where(F.isnotnull("tally")).select(TALLIES.names), TALLIES))


def _by_bucket(staged: DataFrame, buckets: int) -> DataFrame:
    return staged.withColumn("bucket", (F.col("slice") * buckets / SLICES).cast(IntegerType()))


def _stage(
    cluster: Cluster, run: Run, sources: Mapping[int, Source], salt: bytes, batch: str
) -> tuple[dict[str, int], dict[int, Tally]]:
    """Parse the sources in these slots into one batch. Return its files, and each slot's tally."""
    folder, origins = f"staged/{batch}", {slot: origin_of(batch, slot) for slot in sources}
    if is_local(run.log.root):
        os.makedirs(f"{run.log.root}/{folder}")  # Spark would pay no heed to the user's umask
    # Spark would list many files with a task for each.
    listing = {"spark.sql.sources.parallelPartitionDiscovery.parallelism": str(4 * cluster.cores)}
    with plain_errors(), settings_of(cluster.spark, listing):
        for scan in scans(cluster, {origins[slot]: sources[slot] for slot in sources}, salt):
            with settings_of(cluster.spark, scan.settings):
                writer = scan.frame.write.mode("append").options(**_BLOCK_OPTIONS)
                writer.parquet(spark_uri(f"{run.log.root}/{folder}"))
    files = run.log.parts(folder)
    tallies = tallies_in(staged_frame(cluster, run, files))
    for slot, source in sources.items():
        if origins[slot] not in tallies and source.kind == "text":
            raise InputError(
                f"Spark read nothing from {source.name}. It skips names that begin with _ or a dot."
            )
    return files, {slot: tallies[origins[slot]] for slot in sources}
