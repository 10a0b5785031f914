"""Naming and timing the stages of a run."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STAGES = {
    "starting": "Starting Spark",
    "reading": "Reading the inputs",
    "ordering": "Ordering each item's ratings",
    "fitting": "Fitting the categories",
    "scoring": "Scoring the items",
    "summarising": "Summing up the categories",
    "writing": "Writing the tables",
}


class Clock:
    """Tells `announce` when each stage begins, and keeps its seconds."""

    def __init__(self, announce: Callable[[str], None] = lambda stage: None) -> None:
        self.announce = announce
        self.timings: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Time one of `STAGES`, or more of it."""
        if name not in self.timings:
            self.announce(name)
        start = time.perf_counter()
        yield
        self.timings[name] = round(self.timings.get(name, 0) + time.perf_counter() - start, 2)
