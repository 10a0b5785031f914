"""Writing one Parquet file of a table."""

import os
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq

from persuasion_core.storage import temporary_name

REPETITIVE = (
    *("category", "cascade_status", "curve", "series", "source", "reason", "change", "cause"),
    *("ratings.list.element", "counts.list.element"),
)


def parquet_bytes(rows: pa.Table, row_group_rows: int) -> pa.Buffer:
    """The file's content. Dictionaries and statistics are kept for the columns on which they pay."""
    leaves = [
        f"{field.name}.list.element" if pa.types.is_list(field.type) else field.name for field in rows.schema
    ]
    sink = pa.BufferOutputStream()
    pq.write_table(
        rows,
        sink,
        row_group_size=row_group_rows,
        compression="none" if "data" in leaves else "snappy",  # packets are compressed already
        use_dictionary=[name for name in leaves if name in REPETITIVE],
        write_statistics=[name for name in leaves if name in {"item_id", "category", "n_ratings", "key"}],
    )
    return sink.getvalue()


def write_local(path: str, content: pa.Buffer, sync: bool = True) -> None:
    """Write a whole file under its name. A retried task writes the same bytes, so replacing is safe."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    temporary = temporary_name(path)
    try:
        with open(temporary, "wb") as file:
            file.write(content)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        os.replace(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
