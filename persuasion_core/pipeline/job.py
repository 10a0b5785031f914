"""The job's outline: plan the inputs, see whether anything changed, and otherwise run and publish."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from datetime import date
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from persuasion_core.environment import versions
from persuasion_core.hadoop import RoutedStorage, is_submitted
from persuasion_core.ingest.plan import TABLE_PREFIX, plan_inputs, table_source
from persuasion_core.ingest.source import Plan
from persuasion_core.lake.commit import Commit
from persuasion_core.lake.draft import draft
from persuasion_core.lake.log import Log
from persuasion_core.pipeline.clock import Clock
from persuasion_core.pipeline.failures import plain_errors
from persuasion_core.pipeline.publishing import checked_commit
from persuasion_core.pipeline.run import Run, tag_of
from persuasion_core.pipeline.session import JOB_SETTINGS, settings_of, start_session
from persuasion_core.settings import Settings
from persuasion_core.storage import is_local

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


class Outcome(NamedTuple):
    """The run's commit, or the current one if nothing had changed, and the main figures of its categories."""

    commit: Commit
    unchanged: bool
    categories: list[dict[str, Any]]
    root: str  # where the lake's path led


def run_job(
    inputs: Sequence[str],
    lake: str,
    settings: Settings,
    *,
    as_of: date | None = None,
    allow_size_change: bool = False,
    clock: Clock | None = None,
    in_memory: bool = False,
) -> Outcome:
    """Read `inputs`, fit the models and publish to `lake`: on Spark, or `in_memory` with no JVM."""
    clock = clock or Clock()

    @cache
    def session() -> "SparkSession":
        threading.Thread(target=import_module, args=("numba",), daemon=True).start()  # while the JVM starts
        with clock.stage("starting"):
            return start_session()

    with plain_errors():
        if is_submitted():
            session()  # YARN fails an application that starts no context, even on a night with nothing to do
        log = Log(RoutedStorage(session), lake)
        parent = log.current()
        plan = _plan(inputs, settings, log, session)
        if parent and not as_of and _is_unchanged(parent, plan, settings, log):
            current = replace(parent, skipped=dict(plan.skipped))
            return Outcome(current, True, _categories(log, parent), log.root)
        spark = None if in_memory else session()
        with draft(log) as run_id:
            run = Run(run_id, plan, log, settings, clock, parent, as_of, allow_size_change)
            commit = _on_spark(spark, run) if spark else _in_memory(run)
            categories = _categories(log, commit)
            return Outcome(log.append(commit, parent), False, categories, log.root)


def _on_spark(spark: "SparkSession", run: Run) -> Commit:
    # These imports bring in numba, which a night with nothing to do never needs.
    from pyspark import __version__

    from persuasion_core.pipeline.cluster import Cluster
    from persuasion_core.pipeline.on_spark import write_tables

    with settings_of(spark, JOB_SETTINGS):
        with run.clock.stage("starting"):
            cluster = Cluster(spark, run.log.root if is_local(run.log.root) else None)
        try:
            return checked_commit(run, write_tables(cluster, run), {"pyspark": __version__})
        finally:
            cluster.release()


def _in_memory(run: Run) -> Commit:
    from persuasion_core.pipeline.in_memory import write_tables

    return checked_commit(run, write_tables(run), {})


def _categories(log: Log, commit: Commit) -> list[dict[str, Any]]:
    (path,) = commit.files["categories"]
    # One of Arrow's threads that still held these bytes as Python exits would abort the process.
    content = pa.BufferReader(log.storage.read(f"{log.root}/{path}"))
    table = pq.ParquetFile(content, pre_buffer=False).read(use_threads=False)
    return list(
        table.select([field.name for field in table.schema if not pa.types.is_list(field.type)]).to_pylist()
    )


def _plan(inputs: Sequence[str], settings: Settings, log: Log, session: Callable[[], "SparkSession"]) -> Plan:
    tables = sorted({name.removeprefix(TABLE_PREFIX) for name in inputs if name.startswith(TABLE_PREFIX)})
    plan = plan_inputs(inputs, settings.input, log.storage)
    if not tables:
        return plan
    from persuasion_core.pipeline.scans import open_table

    sources = [table_source(name, open_table(session(), name).columns, settings.input) for name in tables]
    return Plan((*plan.sources, *sources), plan.skipped)


def _is_unchanged(parent: Commit, plan: Plan, settings: Settings, log: Log) -> bool:
    salt = log.salt()
    return (
        all(source.kind != "table" for source in plan.sources)
        and sorted(tag_of(source, salt) for source in plan.sources)
        == sorted(entry.tag for entry in parent.inputs)
        and parent.settings == asdict(settings)
        and versions().items() <= parent.versions.items()
        and log.is_intact(*parent.files.values())
    )
