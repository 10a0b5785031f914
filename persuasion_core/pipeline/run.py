"""One run, from its sources to a checked commit that is ready to publish."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from functools import partial
from importlib import metadata
from typing import TYPE_CHECKING, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.environment import versions
from persuasion_core.errors import PersuasionError
from persuasion_core.ingest.review import Reading, review
from persuasion_core.ingest.source import Plan
from persuasion_core.ingest.tally import Tally
from persuasion_core.lake.commit import Commit, Counts, Input
from persuasion_core.lake.log import Log, now
from persuasion_core.lake.parquet import parquet_bytes
from persuasion_core.lake.tables import REJECTS, TABLES
from persuasion_core.pipeline.blocks import SLICES, bucket_count, by_item
from persuasion_core.pipeline.changes import COMPARED, compare
from persuasion_core.pipeline.clock import Clock
from persuasion_core.pipeline.flow import Engine, Flow, Packet
from persuasion_core.pipeline.guard import check_size
from persuasion_core.pipeline.reading import SHARED_DISK, Read, read_sources
from persuasion_core.pipeline.sample import window
from persuasion_core.pipeline.sequences import NEVER, Sequencer
from persuasion_core.pipeline.stages import Tables, count_records, fit_and_score, notes_on
from persuasion_core.pipeline.store import DiskStore, Store, receipts_in
from persuasion_core.settings import Settings
from persuasion_core.storage import is_local

if TYPE_CHECKING:
    from persuasion_core.pipeline.spark_flow import SparkEngine

_DAY = 86_400_000_000


@dataclass(frozen=True)
class Run:
    """What stays fixed while a run works. `parent` was current when it began."""

    run_id: str
    log: Log
    engine: Engine
    settings: Settings
    clock: Clock
    parent: Commit | None
    as_of: date | None
    allow_size_change: bool

    def execute(self, plan: Plan) -> Commit:
        """Write every table under `runs/<id>/`, and check them."""
        store, settings, folder = self._store(), self.settings, f"runs/{self.run_id}"
        previous, shelf = None if self.as_of else self.parent, store.shelf(f"{folder}/scratch")
        with self.clock.stage("reading"):
            read = read_sources(plan.sources, self.parent, self.run_id, self.log, store, self.engine)
            tallies = [Tally.from_json(entry.tally) for entry in read.inputs]
            reading = review(plan.sources, tallies, settings.input, settings.scale)
        with self.clock.stage("ordering"):
            buckets = bucket_count(sum(tally.rows for tally in tallies), self.engine.cores)
            ordered = store.write(self._order(read, reading, buckets, store).map(shelf.put), folder).keep()
            reports = ordered.only("counts", "sizes", "written").collect()
            counts, notes = count_records(reading, reports), notes_on(reading, reports)
            if previous and not self.allow_size_change:
                check_size(previous.counts.kept, counts.kept)
        tables = fit_and_score(
            ordered, reports, buckets, self.engine.cores, reading.scale, settings, self.clock, shelf
        )
        with self.clock.stage("writing"):
            reports += store.write_table(tables.items, "items", folder)
            if previous and self.log.is_intact(previous.files["items"]):
                reports += store.write_table(
                    self._changes(previous, tables, buckets, store), "changes", folder
                )
            elif previous:
                notes += (f"The items of run {previous.run_id} are missing, so no changes are listed.",)
            self.log.storage.delete(f"{self.log.root}/{folder}/scratch")
            rows, files = self._complete(folder, tables, counts, reports)
        return Commit(
            run_id=self.run_id,
            published_at=now(),
            previous_run=previous.run_id if previous else None,
            as_of=self.as_of.isoformat() if self.as_of else None,
            scale=reading.scale,
            counts=counts,
            rows=rows,
            files=files,
            staged={} if self.as_of else read.staged,
            inputs=read.inputs,
            skipped=dict(plan.skipped),
            notes=notes,
            settings=asdict(settings),
            versions=versions() | {"pyspark": metadata.version("pyspark")},
            timings=self.clock.timings,
        )

    def _store(self) -> Store:
        if is_local(self.log.root):
            return DiskStore(self.engine, self.log.root)
        from persuasion_core.pipeline.spark_store import SparkStore

        return SparkStore(cast("SparkEngine", self.engine), self.log)

    def _order(self, read: Read, reading: Reading, buckets: int, store: Store) -> Flow:
        names = pa.array([entry.name for entry in read.inputs], pa.string())
        sequencer = Sequencer(
            reading=reading,
            row_sources=_sources_by_slot(read.inputs, reading.used),
            reject_sources=_sources_by_slot(read.inputs, [entry.role == "ratings" for entry in read.inputs]),
            names=names,
            slices_per_bucket=SLICES // buckets,
            window=window(self.settings),
            seed=self.settings.seed,
            cutoff=((self.as_of - date(1970, 1, 1)).days + 1) * _DAY if self.as_of else NEVER,
        )
        flow = store.buckets([path for files in read.staged.values() for path in files], sequencer, buckets)
        if late := reading.late:
            flow = flow.union(self.engine.spread(partial(_late_rejects, late=late, names=names), 1))
        return flow

    def _changes(self, previous: Commit, tables: Tables, buckets: int, store: Store) -> Flow:
        before = store.read(
            list(previous.files["items"]), COMPARED, partial(by_item, kind="previous", parts=buckets)
        )
        return before.union(tables.current).group(
            partial(compare, threshold=self.settings.lake.change), buckets
        )

    def _complete(
        self, folder: str, tables: Tables, counts: Counts, packets: Iterable[Packet]
    ) -> tuple[dict[str, int], dict[str, dict[str, int]]]:
        """Write the small and the empty tables, and check the executors' receipts. Return rows and files."""
        receipts = receipts_in(packets)
        rows: Counter[str] = Counter()
        for row in receipts:
            rows[row["table"]] += row["rows"]
        small = {name: table.schema.empty_table() for name, table in TABLES.items() if not rows[name]}
        for name, table in (small | {"categories": tables.categories, "curves": tables.curves}).items():
            content = parquet_bytes(table, TABLES[name].row_group_rows).to_pybytes()
            self.log.storage.write(f"{self.log.root}/{folder}/{name}/part-00000.parquet", content)
            rows[name] = len(table)

        files = {name: self.log.parts(f"{folder}/{name}") for name in TABLES}
        if any(files[row["table"]].get(row["path"]) != row["size"] for row in receipts if row["path"]):
            raise PersuasionError(
                f"The driver cannot see what the executors wrote to {self.log.root}. {SHARED_DISK}"
            )
        items, ratings = (pc.sum(tables.categories[name]).as_py() for name in ("n_items", "n_ratings"))
        found = (rows["items"], rows["sequences"], rows["rejects"], ratings)
        if found != (wanted := (items, items, counts.n_rejected, counts.kept)) or not all(files.values()):
            raise PersuasionError(
                f"The tables hold {found} items, sequences, rejects and ratings, not {wanted}."
            )
        return {name: rows[name] for name in TABLES}, files


def _sources_by_slot(inputs: Sequence[Input], wanted: Sequence[bool]) -> dict[str, NDArray[np.int32]]:
    """For each batch, the index of the source in each slot. The last entry stands for all later slots."""
    size = max(entry.slot for entry in inputs) + 2
    sources = {batch: np.full(size, -1, np.int32) for batch in {entry.batch for entry in inputs}}
    for index, (entry, is_wanted) in enumerate(zip(inputs, wanted, strict=True)):
        sources[entry.batch][entry.slot] = index if is_wanted else -1
    return sources


def _late_rejects(_: int, late: Sequence[tuple[int, str, str, int]], names: pa.Array) -> Iterator[Packet]:
    """A row for each rating that the run's scale or its file's date order refused."""
    sources, reasons, values, counts = zip(*late, strict=True)
    which = np.repeat(np.arange(len(late)), counts)
    columns = {
        "source": names.take(list(sources)),
        "reason": pa.array(reasons),
        "value": pa.array(values, pa.string()),
    }
    yield Packet("rejects", SLICES, REJECTS.build(columns).take(which))
