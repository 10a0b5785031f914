"""`lake.catalog`: a view in Spark's catalog for each table, which follows the current run."""

from urllib.parse import quote, unquote

lazy from pyspark.sql import SparkSession
lazy from pyspark.sql.pandas.types import from_arrow_schema

from persuasion_core.errors import InputError
from persuasion_core.hadoop import escape_glob, spark_uri
from persuasion_core.lake.commit import Commit
from persuasion_core.lake.tables import TABLES

_LAKE, _RUN = "persuasion.lake", "persuasion.run"  # the properties that mark a view as ours


class Catalog:
    """The views of the lake at `root`, in a database that exists."""

    def __init__(self, spark: SparkSession, database: str, root: str) -> None:
        self.spark, self.database, self.root = spark, database, root
        self._mark = quote(root, safe=":/")  # nothing in it can end a string of SQL
        self._prefix = ".".join(map(_identifier, database.split(".")))
        if not spark.catalog.databaseExists(self._prefix):
            raise InputError(
                f"Spark's catalog has no database {database!r} (lake.catalog). Create it, and see that Spark "
                "reaches your metastore, as with spark.sql.catalogImplementation=hive in spark-defaults.conf."
            )

    def check(self) -> None:
        """Refuse names that are taken by anything but this lake's views."""
        for table in TABLES:
            if (owner := self._properties(table).get(_LAKE)) != self._mark:
                whose = f"follows the lake at {unquote(owner)}" if owner else "is not a view of this lake"
                raise InputError(
                    f"{self.database}.{table} {whose}. Drop it, or name another database in lake.catalog."
                )

    def point_at(self, commit: Commit) -> None:
        """Replace each view in turn. Those of another lake, such as a copy's original, stay."""
        for table in TABLES:
            found = self._properties(table)
            if found.get(_LAKE) == self._mark and found.get(_RUN) != commit.run_id:
                self.spark.sql(
                    f"CREATE OR REPLACE VIEW {self._prefix}.{table} "
                    f"TBLPROPERTIES ('{_LAKE}' = '{self._mark}', '{_RUN}' = '{commit.run_id}') "
                    f"AS {self._query(commit, table)}"
                )

    def _properties(self, table: str) -> dict[str, str]:
        """A name that is free counts as ours."""
        if not self.spark.catalog.tableExists(f"{self._prefix}.{table}"):
            return {_LAKE: self._mark}
        rows = self.spark.sql(f"SHOW TBLPROPERTIES {self._prefix}.{table}").collect()
        return {row["key"]: row["value"] for row in rows}

    def _query(self, commit: Commit, table: str) -> str:
        """Every column of the table. A run that is older than a column, or than the table, gives nulls."""
        source, present = "range(0)", []
        if table in commit.files:
            folder = escape_glob(spark_uri(f"{self.root}/runs/{commit.run_id}/{table}"))
            source, present = f"parquet.{_identifier(folder)}", self.spark.read.parquet(folder).columns
        columns = (
            f"`{field.name}`"
            if field.name in present
            else f"CAST(NULL AS {field.dataType.simpleString()}) AS `{field.name}`"
            for field in from_arrow_schema(TABLES[table].schema)
        )
        return f"SELECT {', '.join(columns)} FROM {source}"


def _identifier(text: str) -> str:
    return "`" + text.replace("`", "``") + "`"
