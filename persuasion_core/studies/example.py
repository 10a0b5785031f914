"""A simulated shop whose truth is known, for the demo and the notebooks."""

import atexit
import os
from collections.abc import Sequence
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp

import pyarrow.parquet as pq

from persuasion_core.pipeline.job import run_job
from persuasion_core.settings import Settings
from persuasion_core.studies.simulate import DUMP, Segment, simulate_dump

SEGMENTS = (
    Segment("Books", 3000, 240_000, strength=0.9, trend=-0.03),
    Segment("Hotels", 3000, 240_000, drift=0.3, bombs=1, boosts=1, changes=1, harshness=0.25),
    Segment("Games", 3000, 240_000, strength=0.9, drift=0.4),
    Segment("Films", 1500, 150_000, "cascade", gamma=0.3),
    Segment("Tools", 3000, 200_000),
    Segment("Maps", 12, 150),
)


def example_lake(
    folder: str | os.PathLike[str] | None = None,
    settings: Settings | None = None,
    segments: Sequence[Segment] = SEGMENTS,
) -> str:
    """Simulate the segments, fit them with no JVM, and return the lake's path.

    The dump and the lake go in `folder`. Without one they are temporary, and last until Python exits.
    """
    if folder is None:
        folder = mkdtemp(prefix="persuasion-example-")
        atexit.register(rmtree, folder, ignore_errors=True)
    dump, lake = Path(folder, "simulated-ratings.parquet"), str(Path(folder, "lake"))
    dump.parent.mkdir(parents=True, exist_ok=True)
    with pq.ParquetWriter(dump, DUMP) as writer:
        for ratings, _ in simulate_dump(segments, seed=0):
            writer.write_table(ratings)
    run_job([str(dump)], lake, settings or Settings(), in_memory=True)
    return lake
