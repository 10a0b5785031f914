"""Packets as rows of bytes: the form in which Spark moves them and the lake stages them."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from persuasion_core.pipeline.flow import Packet

WIRE = pa.schema([("kind", pa.string()), ("key", pa.int32()), ("data", pa.binary())])
WIRE_DDL = "kind string, key int, data binary"

_OPTIONS = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)


def to_wire(packets: Iterable[Packet]) -> pa.RecordBatch:
    """One row for each packet."""
    rows = [{"kind": kind, "key": key, "data": encode(table).to_pybytes()} for kind, key, table in packets]
    return pa.RecordBatch.from_pylist(rows, WIRE)


def from_wire(batch: pa.RecordBatch | pa.Table) -> Iterator[Packet]:
    """The inverse of `to_wire`."""
    for kind, key, data in zip(
        batch["kind"].to_pylist(), batch["key"].to_pylist(), batch["data"], strict=True
    ):
        yield Packet(kind, key, decode(data.as_buffer()))


def decode(data: bytes | bytearray | pa.Buffer) -> pa.Table:
    """The rows of one packet."""
    return pa.ipc.open_stream(data, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()


def encode(table: pa.Table) -> pa.Buffer:
    """The inverse of `decode`."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=_OPTIONS) as writer:
        writer.write_table(table)
    return sink.getvalue()
