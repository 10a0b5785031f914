"""From a bucket's staged rows to its items' ordered ratings."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.histories import offsets_of
from persuasion_core.ingest.ordering import order_ratings
from persuasion_core.ingest.repeats import find_repeats, name_ranks
from persuasion_core.ingest.review import Reading, settle
from persuasion_core.ingest.rows import HAS_REVIEW_ID, METADATA, ROWS, WEAK_CATEGORY
from persuasion_core.lake.tables import REJECTS, SEQUENCES, TIME
from persuasion_core.pipeline import labels
from persuasion_core.pipeline.blocks import item_hashes
from persuasion_core.pipeline.columns import ragged
from persuasion_core.pipeline.flow import Packet
from persuasion_core.pipeline.sample import candidates, sizes_of

NEVER = 2**63 - 1


@dataclass(frozen=True)
class Sequencer:
    """A step that takes all blocks of one bucket.

    It yields `histories` to score, `candidates` for the samples with their `sizes`, the tables `sequences`
    and `rejects`, and `counts`.
    """

    reading: Reading
    row_sources: Mapping[str, NDArray[np.int32]]  # by batch and slot: the source's index, or -1 to leave out
    reject_sources: Mapping[str, NDArray[np.int32]]
    names: pa.Array  # by source
    slices_per_bucket: int
    window: int  # the most ratings that one item gives to a sample
    seed: int
    cutoff: int = NEVER  # ratings from this moment on are left out

    def __call__(self, packets: Iterable[Packet]) -> Iterator[Packet]:
        parts: dict[str, list[pa.Table]] = {"rows": [], "refused": []}
        for kind, key, block in packets:
            bucket = key // self.slices_per_bucket
            sources = (self.row_sources if kind == "rows" else self.reject_sources)[_batch_of(block)]
            source = sources.take(block["slot"].to_numpy(), mode="clip")
            block = block.append_column("source", pa.array(source))
            parts[kind].append(block if source.min() >= 0 else block.filter(source >= 0))
        if parts["refused"]:
            refused = pa.concat_tables(parts["refused"])
            columns = {"reason": refused["reason"], "value": refused["value"]}
            yield Packet(
                "rejects", bucket, REJECTS.build(columns | {"source": self.names.take(refused["source"])})
            )
        if sum(map(len, parts["rows"])):
            # Columns that a block left out come back as nulls.
            rows = pa.concat_tables([*parts["rows"], ROWS.empty_table()], promote_options="default")
            yield from self._ordered(rows, bucket)

    def _ordered(self, rows: pa.Table, bucket: int) -> Iterator[Packet]:
        ids, item = labels.coded(rows["item_id"])
        category, title = labels.coded(rows["category"]), labels.coded(rows["title"])
        hashes = item_hashes(ids)
        source, value, flags, key = (rows[name].to_numpy() for name in ("source", "value", "flags", "key"))
        staged_time, version = rows["time"].to_numpy(), pc.coalesce(rows["version"], rows["time"]).to_numpy()
        level, time = settle(self.reading, source, value, staged_time, flags)
        is_metadata = flags & METADATA != 0
        usable = (level >= 0) & ~is_metadata
        kept = usable & (time < self.cutoff)
        later = int(usable.sum() - kept.sum())

        version = np.where(version == staged_time, time, version)
        # As of a past day, a version written by then wins. Failing that, the first one after it.
        version = np.where(version < self.cutoff, version, -(2**62) - version)
        repeats = find_repeats(
            hashes[item], key * kept, flags & HAS_REVIEW_ID != 0, time, level,
            version, name_ranks(self.names.to_pylist())[source], [category.codes, title.codes, flags],
        )  # fmt: skip
        kept[repeats.rows] = False
        lengths = np.bincount(item[kept], minlength=len(ids))
        rated = np.flatnonzero(lengths)
        counts = {
            "kept": kept.sum(),
            "repeats": len(repeats.rows),
            "later": later,
            "disputed": repeats.disputed,
        }
        counts |= {"items": len(rated), "metadata": is_metadata.sum()}
        counts["described"] = np.count_nonzero(lengths[np.unique(item[is_metadata])])
        yield Packet("counts", bucket, pa.table({name: [int(count)] for name, count in counts.items()}))
        if not kept.any():
            return

        origin = np.where(is_metadata, np.uint8(labels.FROM_METADATA), np.uint8(labels.FROM_COLUMN))
        for coded in (category, title):
            coded.codes[~(kept | is_metadata)] = -1
        titles = labels.choose_label(item, len(ids), title, origin).take(rated)
        origin[flags & WEAK_CATEGORY != 0] = labels.FROM_FILE_NAME
        categories = labels.choose_label(item, len(ids), category, origin).take(rated)
        items = {"item_id": ids.take(rated), "category": categories.fill_null(labels.UNCATEGORISED)}

        levels, times = order_ratings(item[kept], hashes, time[kept], level[kept], self.seed)
        offsets = offsets_of(lengths[rated])
        ratings = self.reading.scale.values.astype(np.float32)[levels]
        lists = {"ratings": ragged(ratings, offsets), "times": ragged(pa.array(times, TIME), offsets)}
        yield Packet("sequences", bucket, SEQUENCES.build(items | lists))
        details = {
            "title": titles,
            "hash": hashes[rated],
            "first_time": pa.array(times[offsets[:-1]], TIME),
            "last_time": pa.array(times[offsets[1:] - 1], TIME),
            "levels": ragged(levels, offsets),
        }
        yield Packet("histories", bucket, histories := pa.table(items | details))
        offered = candidates(histories, lengths[rated], levels, times, self.window)
        yield Packet("candidates", bucket, offered)
        yield Packet("sizes", bucket, sizes_of(offered))


def _batch_of(block: pa.Table) -> str:
    return str(block.schema.metadata[b"batch"].decode())
