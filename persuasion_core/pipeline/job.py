"""The job's outline: plan the inputs, see whether anything changed, and otherwise run and publish."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from datetime import date
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import pyarrow as pa
lazy import pyspark
lazy from pyspark.sql import SparkSession

from persuasion_core.environment import versions
from persuasion_core.hadoop import RoutedStorage, is_submitted
from persuasion_core.ingest.decisions import read_decisions
from persuasion_core.ingest.plan import TABLE_PREFIX, plan_inputs, table_source
from persuasion_core.ingest.source import Plan
from persuasion_core.lake.catalog import Catalog
from persuasion_core.lake.commit import Commit
from persuasion_core.lake.current import check_link
from persuasion_core.lake.damage import read_files
from persuasion_core.lake.draft import draft
from persuasion_core.lake.following import follow, switch
from persuasion_core.lake.log import Log
from persuasion_core.lake.queue import OPEN, WAITING, Queue, queue_of
from persuasion_core.pipeline.clock import Clock
from persuasion_core.pipeline.failures import plain_errors
from persuasion_core.pipeline.inheritance import inherit, with_sound_staging
from persuasion_core.pipeline.publishing import checked_commit
from persuasion_core.pipeline.run import Run, tag_of
from persuasion_core.pipeline.session import JOB_SETTINGS, settings_of, start_session
from persuasion_core.settings import Settings
from persuasion_core.storage import is_local
lazy from persuasion_core.pipeline import in_memory as without_spark
lazy from persuasion_core.pipeline import on_spark
lazy from persuasion_core.pipeline.cluster import Cluster
lazy from persuasion_core.pipeline.scans import open_table

_MOST_INCIDENTS = 10


class Outcome(NamedTuple):
    """The run's commit, or the current one if nothing had changed, and the main figures of its categories."""

    commit: Commit
    unchanged: bool
    categories: list[dict[str, Any]]
    root: str  # where the lake's path led
    queue: Queue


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
    def session() -> SparkSession:
        threading.Thread(target=import_module, args=("numba",), daemon=True).start()  # while the JVM starts
        with clock.stage("starting"):
            return start_session()

    with plain_errors():
        if is_submitted():
            session()  # YARN fails an application that starts no context, even on a night with nothing to do
        log = Log(RoutedStorage(session), lake)
        check_link(log)
        catalog = Catalog(session(), settings.lake.catalog, log.root) if settings.lake.catalog else None
        if catalog:
            catalog.check()
        inherited = inherit(log)
        if not inherited.faults:
            follow(log, catalog)
        decisions = read_decisions(settings.incidents.decisions, log.storage).digest
        plan, parent = _plan(inputs, settings, log, session), inherited.parent
        if (
            parent
            and not (as_of or inherited.faults)
            and _is_unchanged(parent, plan, settings, decisions, log)
        ):
            return _outcome(log, replace(parent, skipped=dict(plan.skipped)), unchanged=True)

        spark = None if in_memory else session()
        sequence, parent, notes = with_sound_staging(log, inherited)
        if parent and parent.catalog not in (None, settings.lake.catalog) and not as_of:
            notes += (f"lake.catalog no longer names {parent.catalog}, so its views stay on an old run.",)
        with draft(log) as run_id:
            run = Run(run_id, plan, log, settings, clock, parent, as_of, allow_size_change, decisions, notes)
            outcome = _outcome(log, _on_spark(spark, run) if spark else _in_memory(run), unchanged=False)
            commit = log.append(outcome.commit, sequence)
        if not as_of:
            switch(log, commit, catalog)
        return outcome._replace(commit=commit)


def _on_spark(spark: SparkSession, run: Run) -> Commit:
    with settings_of(spark, JOB_SETTINGS):
        with run.clock.stage("starting"):
            cluster = Cluster(spark, run.log.root if is_local(run.log.root) else None)
        try:
            return checked_commit(run, on_spark.write_tables(cluster, run), {"pyspark": pyspark.__version__})
        finally:
            cluster.release()


def _in_memory(run: Run) -> Commit:
    return checked_commit(run, without_spark.write_tables(run), {})


def _outcome(log: Log, commit: Commit, unchanged: bool) -> Outcome:
    (table,) = read_files(log, commit, "categories")
    categories = table.select([field.name for field in table.schema if not pa.types.is_list(field.type)])
    # Last night's incidents are not news again on a night when nothing has changed.
    queue = queue_of(log, commit, OPEN if unchanged else WAITING, _MOST_INCIDENTS)
    queue = queue._replace(new=0) if unchanged else queue
    return Outcome(commit, unchanged, categories.to_pylist(), log.root, queue)


def _plan(inputs: Sequence[str], settings: Settings, log: Log, session: Callable[[], SparkSession]) -> Plan:
    tables = sorted({name.removeprefix(TABLE_PREFIX) for name in inputs if name.startswith(TABLE_PREFIX)})
    plan = plan_inputs(inputs, settings.input, log.storage)
    if not tables:
        return plan
    columns = {name: open_table(session(), name).columns for name in tables}
    sources = [table_source(name, columns[name], settings.input, log.storage) for name in tables]
    return Plan((*plan.sources, *sources), plan.skipped)


def _is_unchanged(parent: Commit, plan: Plan, settings: Settings, decisions: str | None, log: Log) -> bool:
    salt = log.salt()
    return (
        all(source.kind != "table" for source in plan.sources)
        and sorted(tag_of(source, salt) for source in plan.sources)
        == sorted(entry.tag for entry in parent.inputs)
        and parent.settings == asdict(settings)
        and versions().items() <= parent.versions.items()
        and parent.decisions == decisions
    )
