"""Spark's own metrics for each stage of a job, from its event log."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

HEADER = ("Stage", "Tasks", "Task seconds", "The longest", "Shuffled MB", "MB to the driver")


def logging_to(folder: Path) -> dict[str, str]:
    """The settings under which Spark writes a log that `rows` can read."""
    folder.mkdir(parents=True, exist_ok=True)
    settings = {"enabled": "true", "dir": str(folder), "compress": "false", "rolling.enabled": "false"}
    return {f"spark.eventLog.{key}": value for key, value in settings.items()}


def rows(folder: Path) -> Iterator[tuple[str, ...]]:
    """One row for each stage of the job that logged to this folder."""
    tasks = defaultdict(list)
    with max(folder.glob("[!.]*")).open() as log:
        for event in map(json.loads, log):
            if event["Event"] == "SparkListenerTaskEnd":
                tasks[event["Stage ID"]].append(event["Task Metrics"])
    for number, metrics in enumerate(tasks.values(), 1):
        seconds = [task["Executor Run Time"] / 1000 for task in metrics]
        shuffled = sum(task["Shuffle Write Metrics"]["Shuffle Bytes Written"] for task in metrics)
        gathered = sum(task["Result Size"] for task in metrics)
        sizes = f"{shuffled / 1e6:.0f}", f"{gathered / 1e6:.2f}"
        yield str(number), str(len(metrics)), f"{sum(seconds):.1f}", f"{max(seconds):.1f}", *sizes
