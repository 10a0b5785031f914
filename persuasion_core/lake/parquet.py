"""Writing one Parquet file of a table."""

import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from persuasion_core.lake.tables import TABLES
from persuasion_core.storage import temporary_name

_REPETITIVE = (
    *("category", "cascade_status", "curve", "series", "source", "reason", "change", "cause"),
    *("ratings.list.element", "counts.list.element"),
)


def parquet_bytes(rows: pa.Table, table: str) -> bytes:
    """The content of a file of this table. Dictionaries and statistics are kept where they pay."""
    leaves = [
        f"{field.name}.list.element" if pa.types.is_list(field.type) else field.name for field in rows.schema
    ]
    sink = pa.BufferOutputStream()
    pq.write_table(
        rows,
        sink,
        write_page_checksum=True,
        row_group_size=TABLES[table].row_group_rows,
        use_dictionary=[name for name in leaves if name in _REPETITIVE],
        write_statistics=[name for name in leaves if name in {"item_id", "category", "n_ratings"}],
    )
    return bytes(sink.getvalue().to_pybytes())


def write_part(path: str, rows: pa.Table, table: str) -> int:
    """Write a whole file on a disk, and return its size. A retried task safely replaces it."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    temporary, content = Path(temporary_name(path)), parquet_bytes(rows, table)
    try:
        temporary.write_bytes(content)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
    return len(content)
