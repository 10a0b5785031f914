"""Cutting parsed rows into blocks by the hash of their item, so that packets are shuffled and not rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from persuasion_core.errors import InputError
from persuasion_core.histories import offsets_of
from persuasion_core.ingest.fingerprint import fingerprint
from persuasion_core.ingest.rows import Parsed
from persuasion_core.ingest.tally import Tally
from persuasion_core.pipeline.flow import Packet

# Staged blocks have one of this many keys. A run's buckets are ranges of them, so any run can reuse them.
SLICES = 256
BUCKET_RATINGS = 1_000_000
MAX_ROWS = 2_000_000_000  # eight million to a slice
_SMALLEST_BUCKET = 250_000  # a smaller one is done before another Python worker has started
_FLUSH_BYTES = 64 << 20


def item_hashes(ids: pa.Array | pa.ChunkedArray) -> NDArray[np.uint64]:
    """The hash that places an item, samples it and shuffles its ties. It is the same in every lake."""
    return fingerprint(ids, b"persuasion items")


def bucket_count(rows: int, cores: int) -> int:
    """A power of two: enough to bound a task's memory, and to give every core work if there is enough."""
    if rows > MAX_ROWS:
        raise InputError(
            f"The inputs hold {rows:,} rows, and a run takes up to {MAX_ROWS:,}. Split them by category."
        )
    wanted = max(-(-rows // BUCKET_RATINGS), min(cores, rows // _SMALLEST_BUCKET), 1)
    return min(1 << (wanted - 1).bit_length(), SLICES)


def by_item(rows: pa.Table, kind: str, parts: int) -> Iterator[Packet]:
    """Cut `rows` by the top bits of their item's hash into up to `parts` packets."""
    top = (item_hashes(rows["item_id"]) >> np.uint64(56)).astype(np.uint8)
    part = top // np.uint8(SLICES // parts) if parts > 1 else np.zeros_like(top)
    rows = rows.combine_chunks().take(np.argsort(part, kind="stable"))
    offsets = offsets_of(np.bincount(part, minlength=parts))
    for key in np.flatnonzero(np.diff(offsets)).tolist():
        yield Packet(kind, key, rows.slice(offsets[key], offsets[key + 1] - offsets[key]))


def blocks(parsed: Iterable[tuple[int, Parsed]], batch: str, slices: int = SLICES) -> Iterator[Packet]:
    """Packets of `rows`, `refused` records and one `tally`, from the batches of sources in numbered slots."""
    tallies: dict[int, Tally] = defaultdict(Tally)
    waiting: list[pa.Table] = []
    size = 0
    for count, (slot, (rows, rejects, tally)) in enumerate(parsed):
        tallies[slot] += tally
        if rejects.num_rows:
            yield Packet("refused", (slot + count) * 157 % slices, _tagged(rejects, slot, batch))
        if rows.num_rows:
            waiting.append(_tagged(rows, slot, batch))
            size += rows.nbytes
        if size > _FLUSH_BYTES:
            yield from _flush(waiting, slices)
            size = 0
    yield from _flush(waiting, slices)
    if tallies:
        texts = [tally.to_json() for tally in tallies.values()]
        yield Packet("tally", 0, pa.table({"slot": list(tallies), "tally": texts}))


def tallies_by_slot(packets: Iterable[Packet]) -> dict[int, Tally]:
    """Add up the `tally` packets of all tasks."""
    total: dict[int, Tally] = defaultdict(Tally)
    for packet in packets:
        for row in packet.rows.to_pylist():
            total[row["slot"]] += Tally.from_json(row["tally"])
    return total


def _tagged(rows: pa.Table, slot: int, batch: str) -> pa.Table:
    slots = pa.array(np.full(rows.num_rows, slot, np.int32))
    return rows.append_column("slot", slots).replace_schema_metadata({"batch": batch})


def _flush(waiting: list[pa.Table], slices: int) -> Iterator[Packet]:
    if not waiting:
        return
    rows = pa.concat_tables(waiting).combine_chunks()
    waiting.clear()
    # Columns that say nothing would be a quarter of the bytes to move.
    labels = [name for name in ("category", "title") if rows[name].null_count < len(rows)]
    unedited = ["version"] if rows["version"].equals(rows["time"]) else []
    rows = rows.drop_columns([*unedited, *{"category", "title"}.difference(labels)])
    # Every block carries its labels' dictionary, so a large one is cut down to what the block uses.
    large = [name for name in labels if rows[name].chunk(0).dictionary.nbytes > 1024]
    for kind, key, block in by_item(rows, "rows", slices):
        for name in large:
            column = block[name].chunk(0)
            used = column.indices.dictionary_encode()
            column = pa.DictionaryArray.from_arrays(used.indices, column.dictionary.take(used.dictionary))
            block = block.set_column(block.schema.get_field_index(name), name, column)
        yield Packet(kind, key, block)
