"""The job's outline: plan the inputs, see whether anything changed, and otherwise run and publish."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, replace
from datetime import date
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from persuasion_core.environment import versions
from persuasion_core.hadoop import RoutedStorage
from persuasion_core.ingest.plan import TABLE_PREFIX, plan_inputs, table_source
from persuasion_core.ingest.source import Plan
from persuasion_core.lake.commit import Commit
from persuasion_core.lake.draft import draft
from persuasion_core.lake.log import Log
from persuasion_core.pipeline.clock import Clock
from persuasion_core.pipeline.executors import check_executors
from persuasion_core.pipeline.failures import plain_errors
from persuasion_core.pipeline.flow import Engine
from persuasion_core.pipeline.reading import tag_of
from persuasion_core.pipeline.session import is_local_master, start_session, without_codegen
from persuasion_core.pipeline.warm_up import warm_up
from persuasion_core.settings import Settings
from persuasion_core.storage import is_local

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


class Outcome(NamedTuple):
    """The run's commit, or the current one if nothing had changed, and the main figures of its categories."""

    commit: Commit
    unchanged: bool
    categories: list[dict[str, Any]]


def run_job(
    inputs: Sequence[str],
    lake: str,
    settings: Settings,
    *,
    as_of: date | None = None,
    allow_size_change: bool = False,
    clock: Clock | None = None,
    engine: Engine | None = None,
) -> Outcome:
    """Read `inputs`, fit both models and publish to `lake`, on Spark unless given an `engine`."""
    clock = clock or Clock()

    @cache
    def session() -> "SparkSession":
        # The kernels load, or compile into the cache that local executors share, while Spark starts.
        threading.Thread(target=warm_up, args=(settings,), daemon=True).start()
        with clock.stage("starting"):
            return start_session()

    with plain_errors(), ExitStack() as stack:
        log = Log(RoutedStorage(session), lake)
        parent = log.current()
        plan = _plan(inputs, settings, log, session)
        if parent and not as_of and _is_unchanged(parent, plan, settings, log):
            return Outcome(replace(parent, skipped=dict(plan.skipped)), True, _categories(log, parent))
        if not engine:
            if is_local(log.root) and all(source.is_on_disk for source in plan.sources):
                stack.enter_context(without_codegen(session()))
            engine = stack.enter_context(_spark_engine(session(), clock))
        # This import brings in numba, which a night with nothing to do never needs.
        from persuasion_core.pipeline.run import Run

        run_id = stack.enter_context(draft(log))
        commit = Run(run_id, log, engine, settings, clock, parent, as_of, allow_size_change).execute(plan)
        categories = _categories(log, commit)
        return Outcome(log.append(commit, parent), False, categories)


def _categories(log: Log, commit: Commit) -> list[dict[str, Any]]:
    (path,) = commit.files["categories"]
    table = pq.ParquetFile(pa.BufferReader(log.storage.read(f"{log.root}/{path}"))).read()
    return list(
        table.select([field.name for field in table.schema if not pa.types.is_list(field.type)]).to_pylist()
    )


def _plan(inputs: Sequence[str], settings: Settings, log: Log, session: Callable[[], "SparkSession"]) -> Plan:
    tables = sorted({name.removeprefix(TABLE_PREFIX) for name in inputs if name.startswith(TABLE_PREFIX)})
    plan = plan_inputs(inputs, settings.input, log.storage)
    if not tables:
        return plan
    from persuasion_core.pipeline.spark_inputs import open_table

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


@contextmanager
def _spark_engine(spark: "SparkSession", clock: Clock) -> Iterator[Engine]:
    from persuasion_core.pipeline.spark_flow import SparkEngine

    engine = SparkEngine(spark)
    with clock.stage("starting"):
        check_executors(engine, 1 if is_local_master(spark.sparkContext.master) else engine.cores)
    try:
        yield engine
    finally:
        with suppress(Exception):  # Spark itself may be what failed
            engine.release()
