"""How executors write to the lake and read from it."""

import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from persuasion_core.errors import PersuasionError
from persuasion_core.lake.parquet import parquet_bytes, write_local
from persuasion_core.lake.tables import TABLES
from persuasion_core.pipeline.blocks import SLICES
from persuasion_core.pipeline.flow import Engine, Flow, Packet, Step, gathered
from persuasion_core.pipeline.wire import decode, encode, from_wire, to_wire

_FILE_BYTES = 32 << 20
_ROW_GROUPS = 32


class Staged(NamedTuple):
    """A batch's files with their sizes, and the `tally` packets of its sources."""

    files: dict[str, int]
    tallies: list[Packet]


class Shelf(NamedTuple):
    """Steps that put `candidates` and `scored` packets aside until a later stage, and take them back."""

    put: Step
    take: Step


IN_FLOW = Shelf(iter, iter)


class Store(Protocol):
    """Paths are relative to the lake."""

    def stage(self, blocks: Flow, folder: str) -> Staged:
        """Keep a batch of parsed blocks for this run and later ones."""

    def buckets(self, files: Sequence[str], step: Step, count: int) -> Flow:
        """Apply `step` to each of `count` buckets of staged blocks."""

    def write(self, flow: Flow, folder: str) -> Flow:
        """Write each packet whose kind is a table's name, and put a `written` receipt in its place."""

    def write_table(self, flow: Flow, name: str, folder: str) -> list[Packet]:
        """Write a flow that holds only this table of items, and return its receipts."""

    def read(
        self, files: Sequence[str], columns: list[str], step: Callable[[pa.Table], Iterable[Packet]]
    ) -> Flow:
        """Apply `step` to parts of a table."""

    def shelf(self, folder: str) -> Shelf:
        """A place for the largest packets, which may use `folder` until the caller deletes it."""


def receipt(table: str, rows: int, path: str = "", size: int = 0) -> Packet:
    """Word that some rows were written, and to which file if that is known."""
    return Packet("written", 0, pa.table({"table": [table], "rows": [rows], "path": [path], "size": [size]}))


def receipts_in(packets: Iterable[Packet]) -> list[dict[str, Any]]:
    """The fields of each `receipt` among these packets."""
    return [packet.rows.to_pylist()[0] for packet in packets if packet.kind == "written"]


class DiskStore:
    """A lake on a disk that every executor mounts. Arrow reads and writes it, so no row enters the JVM."""

    def __init__(self, engine: Engine, root: str) -> None:
        self.engine, self.root = engine, root

    def stage(self, blocks: Flow, folder: str) -> Staged:
        root = self.root

        def save(waiting: list[pa.RecordBatch]) -> Packet:
            # A retried task writes new files. Only those with a receipt count.
            path = f"{folder}/part-{uuid.uuid4().hex}.parquet"
            rows = pa.Table.from_batches(sorted(waiting, key=lambda row: row["key"][0].as_py()))
            content = parquet_bytes(rows, -(-len(rows) // _ROW_GROUPS))
            write_local(f"{root}/{path}", content)
            return receipt("staged", len(rows), path, content.size)

        def step(packets: Iterable[Packet]) -> Iterator[Packet]:
            waiting, size = [], 0
            for packet in packets:
                if packet.kind == "tally":
                    yield packet
                    continue
                waiting.append(to_wire([packet]))
                size += waiting[-1].nbytes
                if size > _FILE_BYTES:
                    yield save(waiting)
                    waiting, size = [], 0
            if waiting:
                yield save(waiting)

        packets = blocks.map(step).collect()
        files = {row["path"]: row["size"] for row in receipts_in(packets)}
        return Staged(files, [packet for packet in packets if packet.kind == "tally"])

    def buckets(self, files: Sequence[str], step: Step, count: int) -> Flow:
        # The staged files are sorted by key, so reading a range from each of them is the shuffle.
        paths, width = [f"{self.root}/{path}" for path in files], SLICES // count

        def produce(bucket: int) -> Iterable[Packet]:
            wanted = (pc.field("key") >= bucket * width) & (pc.field("key") < (bucket + 1) * width)
            # Spark's store, which may have written this lake, stages tallies too.
            return step(from_wire(_read(paths, filter=wanted & (pc.field("kind") != "tally"))))

        return self.engine.spread(produce, count)

    def write(self, flow: Flow, folder: str) -> Flow:
        root = self.root

        def step(packets: Iterable[Packet]) -> Iterator[Packet]:
            for packet in packets:
                if packet.kind not in TABLES:
                    yield packet
                elif len(packet.rows):
                    path = f"{folder}/{packet.kind}/part-{packet.key:05d}.parquet"
                    content = parquet_bytes(packet.rows, TABLES[packet.kind].row_group_rows)
                    write_local(f"{root}/{path}", content)
                    yield receipt(packet.kind, len(packet.rows), path, content.size)

        return flow.map(step)

    def write_table(self, flow: Flow, name: str, folder: str) -> list[Packet]:
        return self.write(flow, folder).collect()

    def read(
        self, files: Sequence[str], columns: list[str], step: Callable[[pa.Table], Iterable[Packet]]
    ) -> Flow:
        paths = [f"{self.root}/{path}" for path in files]
        return self.engine.spread(lambda part: step(_read([paths[part]], columns=columns)), len(paths))

    def shelf(self, folder: str) -> Shelf:
        # These are a run's largest packets, and the JVM would copy each of them a dozen times.
        pattern = f"{self.root}/{folder}/part"

        def put(packets: Iterable[Packet]) -> Iterator[Packet]:
            for (kind, key), alike in groupby(packets, key=lambda packet: packet[:2]):
                if kind in ("candidates", "scored"):
                    write_local(f"{pattern}-{kind}-{key}", encode(gathered(alike, kind)), sync=False)
                    yield Packet(kind, key, pa.table({}))
                else:
                    yield from alike

        def take(packets: Iterable[Packet]) -> Iterator[Packet]:
            for kind, key, _ in packets:
                yield Packet(kind, key, decode(Path(f"{pattern}-{kind}-{key}").read_bytes()))

        return Shelf(put, take)


def _read(paths: list[str], **selection: Any) -> pa.Table:
    try:
        return ds.dataset(paths).to_table(use_threads=False, **selection)
    except (pa.ArrowException, OSError) as error:
        raise PersuasionError(
            f"A file that an earlier run wrote cannot be read ({str(error).partition('. ')[0]}). "
            f"Delete {os.path.commonpath(paths)} and run again."
        ) from None
