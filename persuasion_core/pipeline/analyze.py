"""The models on a frame, with no lake."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from persuasion_core.errors import InputError
from persuasion_core.ingest.parse import cut_batches, parse
from persuasion_core.ingest.plan import table_source
from persuasion_core.ingest.settings import NO_SETTING
from persuasion_core.lake.commit import Counts
from persuasion_core.lake.tables import TABLES
from persuasion_core.pipeline import in_memory
from persuasion_core.pipeline.clock import Clock
from persuasion_core.pipeline.failures import plain_errors
from persuasion_core.scale import Scale
from persuasion_core.settings import Settings
from persuasion_core.stages.buckets import bucket_count
from persuasion_core.stages.rules import Rules
lazy from persuasion_core.pipeline import on_spark
lazy from persuasion_core.pipeline.blocks import to_rows
lazy from persuasion_core.pipeline.cluster import Cluster
lazy from persuasion_core.pipeline.scans import scan_frame
lazy from persuasion_core.pipeline.staging import tallies_in

_NAME = "the frame"


@dataclass(frozen=True)
class Analysis[Frame]:
    """The tables that a lake would hold, as the kind of frame that was given, and where the rows went."""

    items: Frame = field(repr=False)
    categories: Frame = field(repr=False)
    curves: Frame = field(repr=False)
    counts: Counts
    scale: Scale
    notes: tuple[str, ...]
    incidents: Frame = field(repr=False)


def analyze[Frame](
    frame: Frame, settings: Settings | Mapping[str, Any] | str | Path | None = None
) -> Analysis[Frame]:
    """Fit the models to a pandas or Spark frame of `item_id`, `rating`, `time` and optionally `category`.

    Columns are recognised and rows checked as in a file. `settings` may be a TOML file, or a mapping such
    as `{"cascade.max_reads": 30}`. A pandas frame needs no JVM. Spark's results stay cached on the executors.
    """
    if not isinstance(settings, Settings):
        settings = (
            Settings.load(settings) if isinstance(settings, str | Path) else Settings.of(settings or {})
        )
    if settings.input.metadata:
        raise InputError("analyze reads no metadata file. Join its category and product_title to the frame.")
    if isinstance(frame, pd.DataFrame):
        return _analyze_pandas(frame, settings)
    kind = type(frame)
    if kind.__module__.startswith("pyspark.sql.") and kind.__name__ == "DataFrame":
        with plain_errors():
            return _analyze_spark(frame, settings)
    raise InputError(
        f"analyze takes a pandas or Spark DataFrame, not a {kind.__name__} from {kind.__module__}."
    )


def _as_arrow(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    try:
        try:
            return pa.array(column, from_pandas=True)
        except pa.ArrowException, OverflowError:  # mixed types are read as the text that a file would hold
            return pa.array(column.astype(object).astype("string"))
    except UnicodeError:
        raise InputError(
            f"The column {column.name!r} holds text that is not Unicode. Read the data "
            f"again in its own encoding. {NO_SETTING}"
        ) from None


def _analyze_pandas(frame: pd.DataFrame, settings: Settings) -> Analysis[Any]:
    if isinstance(frame.columns, pd.MultiIndex):
        raise InputError(f"The frame's columns have several levels. Give each column one name. {NO_SETTING}")
    if unseen := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(unseen if len(set(unseen)) == len(unseen) else None, allow_duplicates=True)
    frame = frame.rename(columns=str)
    if frame.columns.has_duplicates:
        raise InputError(f"The frame has two columns named {frame.columns[frame.columns.duplicated()][0]!r}.")
    source = table_source(_NAME, list(frame.columns), settings.input)
    batches = pa.table({name: _as_arrow(frame[name]) for name in source.columns}).to_batches()

    parsed = parse([(0, source, cut_batches(source, batches))], secrets.token_bytes(16))
    rows = in_memory.gather(parsed, bucket_count(len(frame), cores=1))
    rules = Rules.of([source], {0: rows.tallies[0]}, settings)
    computed = in_memory.compute(rows, rules, settings, guard=lambda _: None)
    scale, counts, notes, categories = computed.findings
    items, curves = computed.items.to_pandas(), computed.curves.to_pandas()
    return Analysis(
        items, categories.to_pandas(), curves, counts, scale, notes, computed.incidents.to_pandas()
    )


def _analyze_spark(frame: Any, settings: Settings) -> Analysis[Any]:
    source = table_source(_NAME, frame.columns, settings.input)
    cluster = Cluster(frame.sparkSession)
    try:
        staged = cluster.keep(scan_frame(frame, 0, source, secrets.token_bytes(16)))
        rules = Rules.of([source], {0: tallies_in(staged)[0]}, settings)
        computed = on_spark.compute(cluster, staged, rules, settings, Clock(), guard=lambda _: None)
    except BaseException:
        cluster.release()
        raise
    cluster.release(but=[computed.scored, computed.outputs["curves"].frame])
    scale, counts, notes, _ = computed.findings
    items, categories, curves, incidents = (
        to_rows(*computed.outputs[name], TABLES[name].schema)
        for name in ("items", "categories", "curves", "incidents")
    )
    return Analysis(items, categories, curves, counts, scale, notes, incidents)
