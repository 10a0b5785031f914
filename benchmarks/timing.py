"""Running a command as a user would, and measuring its time and memory."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

ROOT = Path(__file__).parents[1]
SUBMIT = [
    "spark-submit",
    "--master",
    "local[*]",
    "--driver-memory",
    "2g",
    "--conf",
    "spark.driver.host=127.0.0.1",
    "--conf",
    "spark.hadoop.fs.viewfs.mounttable.bench.link./disk=file:///",
]


class Usage(NamedTuple):
    """Wall time with start-up, the peak memory of all processes together, and that of the Python driver."""

    seconds: float
    peak_gb: float
    driver_gb: float


def timed(*command: object, env: Mapping[str, str] | None = None, memory: bool = False) -> Usage:
    """Run a command to its end. Watching its `memory` takes time from it, so that is off by default."""
    path = {"PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])}
    peak = driver = 0
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = psutil.Popen(
            list(map(str, command)), stdout=log, stderr=log, env={**os.environ, **path, **(env or {})}
        )
        while memory and process.poll() is None:
            sizes = _sizes(process)
            peak = max(peak, sum(sizes.values()))
            driver = max(driver, sizes.get("driver", 0))
            time.sleep(0.25)
        if process.wait():
            log.seek(0)
            raise subprocess.SubprocessError(
                f"{command} failed:\n{log.read().decode(errors='replace')[-3000:]}"
            )
        return Usage(time.perf_counter() - start, peak / 1e9, driver / 1e9)


def job(
    source: object,
    lake: object,
    *options: str,
    env: Mapping[str, str] | None = None,
    memory: bool = False,
    conf: Mapping[str, str] | None = None,
) -> Usage:
    """The whole job under spark-submit."""
    submit = [*SUBMIT, *(f"--conf={key}={value}" for key, value in (conf or {}).items())]
    return timed(*submit, ROOT / "jobs/nightly.py", source, "--lake", lake, *options, env=env, memory=memory)


def average(kind: str, source: object, target: object, *schema: str) -> Usage:
    """Spark's plain average under spark-submit, with the same cores and memory."""
    return timed(*SUBMIT, ROOT / "benchmarks" / "baseline.py", kind, source, target, *schema)


def _sizes(root: psutil.Process) -> dict[object, int]:
    """Resident bytes by process. Shared pages count in each, which errs on the high side."""
    sizes: dict[object, int] = {}
    with suppress(psutil.Error):
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                is_driver = process.name().startswith("python") and "nightly.py" in " ".join(
                    process.cmdline()
                )
                sizes["driver" if is_driver else process.pid] = process.memory_info().rss
    return sizes
