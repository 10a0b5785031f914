"""Small made-up inputs, and the job without a JVM."""

import numpy as np
import pandas as pd

from persuasion_core import Lake, Settings
from persuasion_core.lake.tables import TABLES
from persuasion_core.pipeline.job import run_job


def shop(items=60, seed=0, first_item=0, categories=("Books", "Games")):
    """Ratings of 1 to about 100 an item, with many ties in time. Half of the reviewers come back."""
    random = np.random.default_rng(seed)
    lengths = np.ceil(random.lognormal(2.5, 1.2, items)).astype(int)
    item = np.repeat(np.arange(items), lengths)
    place = np.arange(len(item)) - np.searchsorted(item, item)
    quality = random.normal(3.8, 0.7, items)[item]
    days = pd.to_timedelta(random.integers(0, 90, len(item)), "D")
    frame = pd.DataFrame(
        {
            "item_id": [f"{number + first_item:04d}" for number in item],
            "user_id": [
                f"regular-{seed}-{n}" if n % 2 else f"user-{seed}-{row}" for row, n in enumerate(place)
            ],
            "rating": np.clip(np.rint(random.normal(quality, 1.1)), 1, 5).astype(int),
            "time": (pd.Timestamp("2024-01-01") + days).strftime("%Y-%m-%d"),
            "category": np.array(categories)[(item + first_item) % len(categories)],
        }
    )
    return frame.sample(frac=1, random_state=seed, ignore_index=True)


def saved(frame, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(path, index=False)
    return path


MOUNT = "fs.viewfs.mounttable.test.link./disk", "file:///"


def at_uri(path):
    """The same place under a URI that only Hadoop understands, given the MOUNT."""
    return f"viewfs://test/disk{path}" if str(path) else ""


def run_on_spark(source, lake, settings=None, **options):
    return run_job([str(source)], str(lake), Settings.of(settings or {}), **options)


def run_at_uri(source, lake, settings=None, **options):
    return run_on_spark(at_uri(source), at_uri(lake), settings, **options)


def run(source, lake, settings=None, **options):
    """The whole job in this process."""
    return run_job([str(source)], str(lake), Settings.of(settings or {}), in_memory=True, **options)


def in_order(frame):
    keys = [
        name
        for name in ("item_id", "category", "curve", "series", "x", "start", "source", "reason", "value")
        if name in frame
    ]
    return frame.sort_values(keys, ignore_index=True)


def assert_same(left, right):
    pd.testing.assert_frame_equal(in_order(left), in_order(right), check_exact=True)


def assert_same_lakes(left, right):
    """The same but for what depends on the run before."""
    for table in TABLES.keys() - {"changes"}:
        frames = ((lake if isinstance(lake, Lake) else Lake(lake)).read(table) for lake in (left, right))
        assert_same(*(frame.drop(columns=["incident_id", "new"], errors="ignore") for frame in frames))
