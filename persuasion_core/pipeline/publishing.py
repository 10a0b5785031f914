"""From written tables to a checked commit."""

from dataclasses import asdict

import pyarrow.compute as pc

from persuasion_core.environment import versions
from persuasion_core.errors import PersuasionError
from persuasion_core.lake.commit import Commit
from persuasion_core.lake.log import now
from persuasion_core.lake.parquet import parquet_bytes
from persuasion_core.lake.tables import TABLES
from persuasion_core.pipeline.run import Files, Run, Written, part_path


def checked_commit(run: Run, written: Written, engine_versions: dict[str, str]) -> Commit:
    """Write `categories` and the empty tables, check all of them, and sync them to the disk."""
    log, previous, (scale, counts, notes, categories) = run.log, run.previous, written.findings
    tables = dict(written.tables)
    for name in (name for name in TABLES if name not in tables or not tables[name].sizes):
        table = categories if name == "categories" else TABLES[name].schema.empty_table()
        path, content = part_path(run.run_id, name, 0), parquet_bytes(table, name)
        log.storage.write(f"{log.root}/{path}", content)
        tables[name] = Files(len(table), {path: len(content)})
    rows = {name: tables[name].rows for name in TABLES}
    files = {name: tables[name].sizes for name in TABLES}

    items, ratings = (pc.sum(categories[name]).as_py() for name in ("n_items", "n_ratings"))
    found = (rows["items"], rows["sequences"], rows["rejects"], ratings)
    if found != (wanted := (items, items, counts.n_rejected, counts.kept)):
        raise PersuasionError(f"The tables hold {found} items, sequences, rejects and ratings, not {wanted}.")
    if previous and not run.earlier["items"]:
        notes += (f"The items of run {previous.run_id} are missing, so no changes are listed.",)
    if lost := [name for name in TABLES if not log.is_intact(files[name])]:
        raise PersuasionError(f"Files of the table {lost[0]} were removed while the run was at work.")
    staged = {} if run.as_of else written.staged.batches
    log.sync([path for part in (*files.values(), *staged.values()) for path in part])
    return Commit(
        run_id=run.run_id,
        published_at=now(),
        previous_run=previous.run_id if previous else None,
        as_of=run.as_of.isoformat() if run.as_of else None,
        scale=scale,
        counts=counts,
        rows=rows,
        files=files,
        staged=staged,
        inputs=written.staged.inputs,
        skipped=dict(run.plan.skipped),
        notes=notes,
        settings=asdict(run.settings),
        versions=versions() | engine_versions,
        timings=run.clock.timings,
    )
