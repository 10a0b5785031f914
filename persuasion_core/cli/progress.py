"""Showing which stage a run is in, and how far along."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from persuasion_core.cli.console import errors
from persuasion_core.pipeline.clock import STAGES, Clock
from persuasion_core.pipeline.session import task_progress

_LOG_SECONDS = 30


@contextmanager
def showing_progress() -> Iterator[Clock]:
    """A clock that draws a bar on a terminal. In a log it writes a line a stage, and more for a long one."""
    columns = SpinnerColumn(), TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
    bar = Progress(
        *columns, console=errors, transient=True, disable=not errors.is_terminal, refresh_per_second=4
    )
    task, done = bar.add_task("Looking at the inputs", total=None), threading.Event()

    def announce(stage: str) -> None:
        text = f"[{list(STAGES).index(stage) + 1}/{len(STAGES)}] {STAGES[stage]}"
        bar.update(task, description=text, completed=0)
        if not errors.is_terminal:
            errors.print(text)

    def follow() -> None:
        while not done.wait(0.5 if errors.is_terminal else _LOG_SECONDS):
            finished, total = task_progress()
            if total and errors.is_terminal:
                bar.update(task, completed=min(finished, total - 0.01), total=total)
            elif total:
                errors.print(f"      {finished} of {total} tasks done")

    threading.Thread(target=follow, daemon=True).start()
    bar.start()
    try:
        yield Clock(announce)
    finally:
        done.set()
        if errors.is_terminal:
            bar.stop()
