"""Both models on a frame, with no lake."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from persuasion_core.errors import InputError
from persuasion_core.ingest.parse import parse_batches
from persuasion_core.ingest.plan import table_source
from persuasion_core.ingest.review import Reading, review
from persuasion_core.ingest.source import Source
from persuasion_core.lake.commit import Counts
from persuasion_core.lake.tables import ITEMS
from persuasion_core.pipeline.blocks import SLICES, blocks, bucket_count, tallies_by_slot
from persuasion_core.pipeline.clock import Clock
from persuasion_core.pipeline.failures import plain_errors
from persuasion_core.pipeline.flow import Engine, Flow, LocalEngine, Packet, gathered
from persuasion_core.pipeline.sample import window
from persuasion_core.pipeline.sequences import Sequencer
from persuasion_core.pipeline.stages import Tables, count_records, fit_and_score, notes_on
from persuasion_core.scale import Scale
from persuasion_core.settings import Settings

Frame = TypeVar("Frame")
_NAME = "the frame"


@dataclass(frozen=True)
class Analysis(Generic[Frame]):
    """The tables that a lake would hold, as the kind of frame that was given, and where the rows went."""

    items: Frame = field(repr=False)
    categories: Frame = field(repr=False)
    curves: Frame = field(repr=False)
    counts: Counts
    scale: Scale
    notes: tuple[str, ...]


def analyze(
    frame: Frame, settings: Settings | Mapping[str, Any] | str | Path | None = None
) -> Analysis[Frame]:
    """Fit both models to a pandas or Spark frame of `item_id`, `rating`, `time` and optionally `category`.

    Columns are recognised and rows checked as in a file. `settings` may be a TOML file, or a mapping such
    as `{"cascade.max_reads": 30}`. A pandas frame needs no JVM. Spark's `items` stay cached on the executors.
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
    if kind.__module__.startswith(("pyspark.sql.classic.", "pyspark.sql.dataframe")):
        with plain_errors():
            return _analyze_spark(frame, settings)
    raise InputError(
        "analyze takes a pandas DataFrame, or a Spark one that is not on Spark Connect, "
        f"not a {kind.__name__} from {kind.__module__}."
    )


def _as_arrow(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    try:
        return pa.array(column, from_pandas=True)
    except (
        pa.ArrowException,
        OverflowError,
    ):  # mixed types, which are read as the text that a file would hold
        return pa.array(column.astype(object).astype("string"))


def _analyze_pandas(frame: pd.DataFrame, settings: Settings) -> Analysis[Any]:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    frame = frame.rename(columns=str)
    if frame.columns.has_duplicates:
        raise InputError(f"The frame has two columns named {frame.columns[frame.columns.duplicated()][0]!r}.")
    source = table_source(_NAME, list(frame.columns), settings.input)
    batches = pa.table({name: _as_arrow(frame[name]) for name in source.columns}).to_batches()

    engine, slices = LocalEngine(), bucket_count(len(frame), 1)
    parsed = ((0, part) for part in parse_batches(source, batches, secrets.token_bytes(16)))
    tables, counts, reading = _tables(
        engine, engine.spread(lambda _: blocks(parsed, "", slices), 1), slices, source, settings
    )
    items = gathered(tables.items.collect(), "items").sort_by("item_id")
    frames = (table.to_pandas() for table in (items, tables.categories, tables.curves))
    return Analysis(next(frames), next(frames), next(frames), counts, reading.scale, reading.notes)


def _analyze_spark(frame: Any, settings: Settings) -> Analysis[Any]:
    from persuasion_core.pipeline.spark_flow import SparkEngine
    from persuasion_core.pipeline.spark_inputs import frame_blocks

    engine = SparkEngine(frame.sparkSession)
    source = table_source(_NAME, frame.columns, settings.input)
    try:
        parsed = frame_blocks(engine, frame, 0, source, secrets.token_bytes(16), "")
        tables, counts, reading = _tables(engine, parsed, SLICES, source, settings)
    except BaseException:
        engine.release()
        raise
    engine.release(but=1)

    def as_frame(table: pa.Table) -> Any:
        return engine.spread(lambda _: [Packet("", 0, table)], 1).rows(table.schema)

    items: Any = tables.items
    frames = items.rows(ITEMS.schema), as_frame(tables.categories), as_frame(tables.curves)
    return Analysis(*frames, counts, reading.scale, reading.notes)


def _tables(
    engine: Engine, parsed: Flow, slices: int, source: Source, settings: Settings
) -> tuple[Tables, Counts, Reading]:
    parsed = parsed.keep()
    tally = tallies_by_slot(parsed.only("tally").collect())[0]
    reading = review([source], [tally], settings.input, settings.scale)
    buckets = min(slices, bucket_count(tally.rows, engine.cores))
    slots = {"": np.zeros(1, np.int32)}
    sequencer = Sequencer(
        reading, slots, slots, pa.array([_NAME]), slices // buckets, window(settings), settings.seed
    )
    ordered = parsed.only("rows").group(sequencer, buckets, slices)
    ordered = ordered.only("histories", "candidates", "counts", "sizes").keep()
    notes = ordered.only("counts", "sizes").collect()
    counts = count_records(reading, notes)
    return (
        fit_and_score(ordered, notes, buckets, engine.cores, reading.scale, settings, Clock()),
        counts,
        replace(reading, notes=notes_on(reading, notes)),
    )
