"""Reading a lake's tables."""

import os
from collections.abc import Sequence
from typing import Any, overload

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
lazy import pandas as pd
lazy from pyspark.sql import DataFrame, SparkSession
lazy from pyspark.sql.pandas.types import from_arrow_schema

from persuasion_core.errors import InputError
from persuasion_core.hadoop import RoutedStorage, read_parquet
from persuasion_core.lake.commit import Commit
from persuasion_core.lake.damage import check_table
from persuasion_core.lake.log import Log
from persuasion_core.lake.tables import TABLES
from persuasion_core.storage import ArrowStorage, is_local

# A look at one item must not wait for all of a large table, so its pages are checked only as they are read.
_MOST_CHECKED_ON_DISK, _MOST_CHECKED_AT_URI = 512 << 20, 32 << 20
_PARQUET = ds.ParquetFileFormat(
    default_fragment_scan_options=ds.ParquetFragmentScanOptions(page_checksum_verification=True)
)


class Lake:
    """The tables of one run: the current one when first read, or the one with the id `run`.

    A `Lake` stays with that run, so that its tables agree even if another run is published meanwhile.
    Only `spark` starts or needs a JVM.
    """

    def __init__(self, path: str | os.PathLike[str], run: str | None = None) -> None:
        self.path, self._run = os.fspath(path), run
        self._commit: Commit | None = None
        self._checked: set[str] = set()  # the tables that were found sound

    def __repr__(self) -> str:
        return f"Lake({self.path!r}, run={self._run!r})"

    @property
    def commit(self) -> Commit:
        """What the lake records about the run: its counts, scale, inputs, settings and timings."""
        return self._pin(self._log())

    def runs(self) -> list[Commit]:
        """Every commit, oldest first, and then every as-of run."""
        return self._log().runs()

    @overload
    def read(
        self, table: str, *, run: str | None = ..., columns: Sequence[str] | None = ...
    ) -> pd.DataFrame: ...

    @overload
    def read(
        self, table: str, *, run: str | None = ..., columns: Sequence[str] | None = ..., spark: SparkSession
    ) -> DataFrame: ...

    def read(
        self,
        table: str,
        *,
        run: str | None = None,
        columns: Sequence[str] | None = None,
        spark: SparkSession | None = None,
    ) -> Any:
        """A table as a pandas frame, or as a Spark frame when given a session."""
        lake = self if run is None else Lake(self.path, run)
        columns = [columns] if isinstance(columns, str) else columns
        if spark is None:
            return lake.arrow(table, columns).to_pandas()
        log = Log(RoutedStorage(lambda: spark), self.path)
        files = lake._files(log, table)
        schema = from_arrow_schema(TABLES[table].schema)
        frame = read_parquet(spark, log.root, files, schema) if files else spark.createDataFrame([], schema)
        return frame.select(*(columns or ["*"]))

    def arrow(
        self, table: str, columns: Sequence[str] | None = None, where: pc.Expression | None = None
    ) -> pa.Table:
        """A table, or some of its columns and rows, in Arrow."""
        dataset = self.dataset(table)
        if unknown := [name for name in columns or () if name not in dataset.schema.names]:
            raise InputError(
                f"{table} has no column {unknown[0]!r}. It has {', '.join(dataset.schema.names)}."
            )
        try:
            return dataset.to_table(columns=list(columns) if columns else None, filter=where)
        except OSError, pa.ArrowException:
            check_table(self._log(), self.commit, table)  # Arrow does not name the file
            raise

    def dataset(self, table: str) -> ds.Dataset:
        """A table as an Arrow dataset, to scan in batches."""
        log = self._log()
        files = self._files(log, table)
        system, root = ArrowStorage().open(log.root)
        paths = [f"{root}/{path}" for path in files]
        return ds.dataset(paths, TABLES[table].schema, format=_PARQUET, filesystem=system)

    def _log(self) -> Log:
        return Log(ArrowStorage(), self.path)

    def _pin(self, log: Log) -> Commit:
        self._commit = self._commit or log.find(self._run)
        return self._commit

    def _files(self, log: Log, table: str) -> dict[str, int]:
        """A table's files, checked against the commit."""
        if table not in TABLES:
            raise InputError(f"There is no table {table!r}. The tables are {', '.join(TABLES)}.")
        commit = self._pin(log)
        files = commit.files.get(table, {})  # a run may be older than the table
        most = _MOST_CHECKED_ON_DISK if is_local(log.root) else _MOST_CHECKED_AT_URI
        check_table(log, commit, table, every_byte=table not in self._checked and sum(files.values()) <= most)
        self._checked.add(table)
        return files
