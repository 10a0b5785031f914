"""Writing a run's tables from this process, as `writing.py` does from Spark."""

import pyarrow as pa
import pyarrow.dataset as ds

from persuasion_core.lake.parquet import write_part
from persuasion_core.pipeline.run import Files, Run, part_path
from persuasion_core.stages.buckets import by_item
from persuasion_core.stages.changes import COMPARED, changes_table
from persuasion_core.stages.incident_ids import KNOWN, with_known_ids


def write_all(run: Run, tables: dict[str, pa.Table]) -> dict[str, Files]:
    """Write these tables, and what comes of comparing them with the previous run's."""
    tables = dict(tables)
    if paths := run.earlier["incidents"]:
        tables["incidents"] = with_known_ids(found=tables["incidents"], known=_read(run, paths, KNOWN))
    if paths := run.earlier["items"]:
        before, after = _read(run, paths, COMPARED), by_item(tables["items"], 1).select(COMPARED.names)
        tables["changes"] = changes_table(before=before, after=after, threshold=run.settings.lake.change)
    return {name: _write(run, name, rows) for name, rows in tables.items()}


def _write(run: Run, table: str, rows: pa.Table) -> Files:
    path = part_path(run.run_id, table, 0)
    return Files(len(rows), {path: write_part(f"{run.log.root}/{path}", rows, table)})


def _read(run: Run, paths: list[str], frame: pa.Schema) -> pa.Table:
    return by_item(ds.dataset([f"{run.log.root}/{path}" for path in paths], frame.remove(0)).to_table(), 1)
