"""A lake at any URI that Spark can reach, written and read by Spark's own Parquet code."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import cast

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from persuasion_core.hadoop import escape_glob
from persuasion_core.lake.log import Log
from persuasion_core.lake.parquet import REPETITIVE
from persuasion_core.lake.tables import TABLES
from persuasion_core.pipeline.blocks import SLICES
from persuasion_core.pipeline.flow import Flow, Packet, Step
from persuasion_core.pipeline.spark_flow import SparkEngine, SparkFlow
from persuasion_core.pipeline.spark_inputs import in_tables
from persuasion_core.pipeline.store import IN_FLOW, Shelf, Staged, receipt, receipts_in
from persuasion_core.pipeline.wire import WIRE_DDL

_STAGED_OPTIONS = {
    "compression": "none",
    "parquet.enable.dictionary": "false",
    "parquet.block.size": str(32 << 20),
}
_TABLE_OPTIONS = {"parquet.block.size": str(8 << 20), "parquet.enable.dictionary": "false"} | {
    f"parquet.enable.dictionary#{column}": "true" for column in REPETITIVE
}


class SparkStore:
    """See `Store`."""

    def __init__(self, engine: SparkEngine, log: Log) -> None:
        self.engine, self.log = engine, log

    def stage(self, blocks: Flow, folder: str) -> Staged:
        # In a column of their own, the tallies can be read back without the rows.
        uri, tally = f"{self.log.root}/{folder}", F.when(F.col("kind") == "tally", F.col("data"))
        frame = cast(SparkFlow, blocks).frame().withColumn("tally", tally)
        frame.write.options(**_STAGED_OPTIONS).parquet(uri)
        files = self.log.parts(folder)
        tallies = self._parquet(files, "kind string, key int, tally binary").where("tally is not null")
        return Staged(files, SparkFlow(self.engine, tallies).collect())

    def buckets(self, files: Sequence[str], step: Step, count: int) -> Flow:
        frame = self._parquet(files, WIRE_DDL).where("kind != 'tally'")
        return SparkFlow(self.engine, frame).group(step, count, SLICES)

    def write(self, flow: Flow, folder: str) -> Flow:
        def with_receipts(packets: Iterable[Packet]) -> Iterator[Packet]:
            for packet in packets:
                yield packet
                if packet.kind in TABLES:
                    yield receipt(packet.kind, len(packet.rows))

        kept = cast(SparkFlow, flow).map(with_receipts).keep()
        receipts = receipts_in(kept.only("written").collect())
        for name in sorted({row["table"] for row in receipts if row["rows"]}):
            self._save(kept.only(name), name, folder)
        return SparkFlow(self.engine, kept.frame().where(~F.col("kind").isin(*TABLES)))

    def write_table(self, flow: Flow, name: str, folder: str) -> list[Packet]:
        self._save(cast(SparkFlow, flow), name, folder)
        return [receipt(name, self._parquet(self.log.parts(f"{folder}/{name}"), "item_id string").count())]

    def read(
        self, files: Sequence[str], columns: list[str], step: Callable[[pa.Table], Iterable[Packet]]
    ) -> Flow:
        frame = self.engine.spark.read.parquet(*self._uris(files)).select(*columns)
        return SparkFlow(
            self.engine, frame, lambda batches: (p for rows in in_tables(batches) for p in step(rows))
        )

    def shelf(self, folder: str) -> Shelf:
        return IN_FLOW

    def _save(self, flow: SparkFlow, name: str, folder: str) -> None:
        frame = flow.rows(TABLES[name].schema)
        if "item_id" in frame.columns:
            frame = frame.sortWithinPartitions("item_id")
        frame.write.options(**_TABLE_OPTIONS).parquet(f"{self.log.root}/{folder}/{name}")

    def _parquet(self, files: Iterable[str], schema: str) -> DataFrame:
        return self.engine.spark.read.schema(schema).parquet(*self._uris(files))

    def _uris(self, files: Iterable[str]) -> list[str]:
        return [escape_glob(f"{self.log.root}/{path}") for path in files]
