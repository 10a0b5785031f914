"""Spark's own metrics for each stage of a job, from its event log."""

import json
from collections import defaultdict
from collections.abc import Iterator

from benchmarks.pairs import INPUTS

HEADER = ("Stage", "Tasks", "Task seconds", "The longest", "Shuffled MB", "MB to the driver")
_LOGS = INPUTS / "events"


def logging_to(ratings: int) -> dict[str, str]:
    """The settings under which a job on so many ratings writes a log that `rows` can read."""
    (folder := _LOGS / str(ratings)).mkdir(parents=True, exist_ok=True)
    settings = {"enabled": "true", "dir": str(folder), "compress": "false", "rolling.enabled": "false"}
    return {f"spark.eventLog.{key}": value for key, value in settings.items()}


def rows(ratings: int) -> Iterator[tuple[str, ...]]:
    """One row for each stage of the last job on so many ratings, which the case `large` runs."""
    tasks = defaultdict(list)
    with max((_LOGS / str(ratings)).glob("[!.]*")).open() as log:
        for event in map(json.loads, log):
            if event["Event"] == "SparkListenerTaskEnd":
                tasks[event["Stage ID"]].append(event["Task Metrics"])
    for number, metrics in enumerate(tasks.values(), 1):
        seconds = [task["Executor Run Time"] / 1000 for task in metrics]
        shuffled = sum(task["Shuffle Write Metrics"]["Shuffle Bytes Written"] for task in metrics)
        gathered = sum(task["Result Size"] for task in metrics)
        sizes = f"{shuffled / 1e6:.0f}", f"{gathered / 1e6:.2f}"
        yield str(number), str(len(metrics)), f"{sum(seconds):.1f}", f"{max(seconds):.1f}", *sizes
