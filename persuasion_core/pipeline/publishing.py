"""From written tables to a checked commit."""

from collections.abc import Sequence
from dataclasses import asdict

import pyarrow as pa
import pyarrow.compute as pc

from persuasion_core.environment import versions
from persuasion_core.errors import PersuasionError
from persuasion_core.lake.commit import Commit, Input, StoredInputs
from persuasion_core.lake.damage import checksums_of
from persuasion_core.lake.log import now
from persuasion_core.lake.parquet import parquet_bytes
from persuasion_core.lake.tables import TABLES
from persuasion_core.pipeline.run import Files, Run, Written, part_path

_MOST_LISTED = 100  # inputs in the commit itself, which every command reads


def checked_commit(run: Run, written: Written, engine_versions: dict[str, str]) -> Commit:
    """Write `categories` and the empty tables, check all of them, and sync them to the disk."""
    scale, counts, notes, categories = written.findings
    run.guard_categories(categories)
    tables = _every_table(run, written)
    _check_rows(tables, written)
    files = {name: table.sizes for name, table in tables.items()}
    staged = {} if run.as_of else written.staged.batches

    sizes = {path: size for part in (*files.values(), *staged.values()) for path, size in part.items()}
    earlier = run.parent.checksums if run.parent else {}
    reused = {path: earlier[path] for path in sizes if path in earlier}
    fresh = checksums_of(run.log, {path: size for path, size in sizes.items() if path not in reused})
    run.log.sync(fresh)
    return Commit(
        run_id=run.run_id,
        published_at=now(),
        previous_run=run.previous.run_id if run.previous else None,
        as_of=run.as_of.isoformat() if run.as_of else None,
        scale=scale,
        counts=counts,
        rows={name: table.rows for name, table in tables.items()},
        files=files,
        staged=staged,
        inputs=_recorded(run, written.staged.inputs),
        skipped=dict(run.plan.skipped),
        notes=notes + run.notes,
        settings=asdict(run.settings),
        versions=versions() | engine_versions,
        timings=run.clock.timings,
        checksums=reused | fresh,
        most_kept=max(counts.kept, run.most_kept),
        decisions=run.decisions,
    )


def _every_table(run: Run, written: Written) -> dict[str, Files]:
    def write(name: str, rows: pa.Table) -> Files:
        path, content = part_path(run.run_id, name, 0), parquet_bytes(rows, name)
        run.log.storage.write(f"{run.log.root}/{path}", content)
        return Files(len(rows), {path: len(content)})

    done = {name: files for name, files in written.tables.items() if files.sizes}
    done["categories"] = write("categories", written.findings.categories)
    return {name: done.get(name) or write(name, table.schema.empty_table()) for name, table in TABLES.items()}


def _check_rows(tables: dict[str, Files], written: Written) -> None:
    _, counts, _, categories = written.findings
    items, ratings = (pc.sum(categories[name]).as_py() for name in ("n_items", "n_ratings"))
    found = (*(tables[name].rows for name in ("items", "sequences", "rejects")), ratings)
    if found != (wanted := (items, items, counts.n_rejected, counts.kept)):
        raise PersuasionError(f"The tables hold {found} items, sequences, rejects and ratings, not {wanted}.")


def _recorded(run: Run, inputs: Sequence[Input]) -> Sequence[Input]:
    if len(inputs) <= _MOST_LISTED:
        return inputs
    path = f"runs/{run.run_id}/inputs-{run.run_id}.json.gz"
    run.log.storage.write(f"{run.log.root}/{path}", StoredInputs.content_of(inputs))
    run.log.sync([path])
    return StoredInputs(path, run.log.read)
