"""Flows on Spark: `applyInPandas` for groups and `mapInArrow` for the rest."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from persuasion_core.pipeline.failures import carried_to_driver
from persuasion_core.pipeline.flow import Packet, Step
from persuasion_core.pipeline.wire import WIRE_DDL, decode, from_wire, to_wire

Batches = Iterable[pa.RecordBatch]
Reader = Callable[[Batches], Iterable[Packet]]


class SparkEngine:
    """Runs flows on a session's executors."""

    def __init__(self, spark: SparkSession) -> None:
        self.spark = spark
        self.kept: list[DataFrame] = []

    @property
    def cores(self) -> int:
        return self.spark.sparkContext.defaultParallelism

    def tasks_for(self, count: int) -> int:
        """Starting a Python task costs as much as a small bucket, so a task takes up to four."""
        return max(1, min(count, max(2 * self.cores, count // 4)))

    def spread(
        self, produce: Callable[[int], Iterable[Packet]], count: int, tasks: int | None = None
    ) -> "SparkFlow":
        def read(batches: Batches) -> Iterator[Packet]:
            for batch in batches:
                yield from chain.from_iterable(map(produce, batch["id"].to_pylist()))

        return SparkFlow(self, self.spark.range(count, numPartitions=tasks or self.tasks_for(count)), read)

    def release(self, but: int = 0) -> None:
        """Free what the flows have kept, but for the last `but`."""
        while len(self.kept) > but:
            self.kept.pop(0).unpersist()


@dataclass(frozen=True)
class SparkFlow:
    """A frame and the steps that wait to be applied to it.

    Consecutive steps become one function, because Spark would give each its own Python process.
    """

    engine: SparkEngine
    source: DataFrame
    reader: Reader | None = None  # makes packets of a frame that does not hold them
    grouped: bool = False  # the first step takes the packets of one `group` value at a time
    steps: tuple[Step, ...] = ()

    @property
    def _is_plain(self) -> bool:
        return not (self.reader or self.steps)

    def only(self, *kinds: str) -> "SparkFlow":
        if self._is_plain:
            return replace(self, source=self.source.where(F.col("kind").isin(*kinds)))
        return self.map(lambda packets: (packet for packet in packets if packet.kind in kinds))

    def map(self, step: Step) -> "SparkFlow":
        return replace(self, steps=(*self.steps, step))

    def group(self, step: Step, groups: int, keys: int | None = None) -> "SparkFlow":
        group = F.expr(f"cast(cast(key as long) * {groups} div {keys or groups} as int)")
        frame: Any = self.frame().withColumn("group", group)
        tasks = self.engine.tasks_for(groups)
        if hasattr(DataFrame, "repartitionById"):
            frame = frame.repartitionById(tasks, "group")
        else:  # before Spark 4.1, hashing leaves some partitions empty and doubles others, so use more
            frame = frame.repartition(groups if groups == 1 else 2 * groups, "group")
        return SparkFlow(self.engine, frame, grouped=True, steps=(step,))

    def union(self, other: "SparkFlow") -> "SparkFlow":
        return SparkFlow(self.engine, self.frame().union(other.frame()))

    def keep(self) -> "SparkFlow":
        conf = self.engine.spark.conf
        # A cached batch is read whole. With one packet in each, `only` skips the others unread.
        key = "spark.sql.inMemoryColumnarStorage.batchSize"
        users = conf.get(key)
        conf.set(key, "1")
        try:
            frame = self.frame().persist(StorageLevel.DISK_ONLY)
        finally:
            conf.set(key, str(users))
        self.engine.kept.append(frame)
        return SparkFlow(self.engine, frame)

    def collect(self) -> list[Packet]:
        return [Packet(kind, key, decode(data)) for kind, key, data in self.frame().collect()]

    def frame(self) -> DataFrame:
        """The packets, one to a row."""
        if self._is_plain:
            return self.source
        if not self.grouped:
            return self._map_in_arrow(lambda packet: [to_wire([packet])], WIRE_DDL)
        steps = self.steps

        def apply(group: pd.DataFrame) -> pd.DataFrame:
            with carried_to_driver():
                packets = map(Packet, group["kind"], group["key"].tolist(), map(decode, group["data"]))
                return to_wire(_through(steps, packets)).to_pandas()

        return self.source.groupBy("group").applyInPandas(apply, WIRE_DDL)

    def rows(self, schema: pa.Schema) -> DataFrame:
        """The rows inside the packets, which all have this schema."""
        flow = SparkFlow(self.engine, self.frame()) if self.grouped else self
        return flow._map_in_arrow(lambda packet: _batches(packet.rows), from_arrow_schema(schema))

    def _map_in_arrow(self, write: Callable[[Packet], Batches], schema: Any) -> DataFrame:
        reader, steps = self.reader, self.steps

        def apply(batches: Batches) -> Iterator[pa.RecordBatch]:
            with carried_to_driver():
                packets = reader(batches) if reader else chain.from_iterable(map(from_wire, batches))
                for packet in _through(steps, packets):
                    yield from write(packet)

        return self.source.mapInArrow(apply, schema)


def _through(steps: Iterable[Step], packets: Iterable[Packet]) -> Iterable[Packet]:
    for step in steps:
        packets = step(packets)
    return packets


def _batches(rows: pa.Table) -> Batches:
    return [batch for batch in rows.to_batches(max_chunksize=16_384) if batch.num_rows]
