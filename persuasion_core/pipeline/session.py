"""Starting Spark quietly, or joining the one that spark-submit started or that SPARK_REMOTE names."""

import os
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

lazy from pyspark import SparkConf, SparkContext
lazy from pyspark.errors import PySparkException
lazy from pyspark.sql import SparkSession

from persuasion_core.errors import PersuasionError
from persuasion_core.hadoop import is_submitted
from persuasion_core.pipeline.failures import PANDAS_WARNING, root_cause

# Each applies only where the user has set nothing.
DEFAULTS = {
    "spark.app.name": "persuasion",
    "spark.log.level": "FATAL",
    "spark.ui.showConsoleProgress": "false",
    # The plans are tiny and fixed, and their rows few and large: planning tricks only cost time.
    "spark.sql.adaptive.enabled": "false",
    # A retried task gives the same blocks, so they need no checksum to show it.
    "spark.sql.shuffle.orderIndependentChecksum.enabled": "false",
    "spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch": "false",
    # Blocks are compressed already.
    "spark.shuffle.compress": "false",
    "spark.shuffle.spill.compress": "false",
    "spark.rdd.compress": "false",
    # Spark's other shuffle writer writes every byte twice.
    "spark.shuffle.sort.bypassMergeThreshold": "0",
    "spark.executorEnv.PYTHONWARNINGS": f"ignore:{PANDAS_WARNING}",
    # Workers keep the memory that they free. Getting it back from the system costs a fifth of their time.
    "spark.executorEnv.MALLOC_MMAP_THRESHOLD_": str(1 << 30),
    "spark.executorEnv.MALLOC_TRIM_THRESHOLD_": str(1 << 30),
    "spark.executorEnv.MIMALLOC_PURGE_DELAY": "10000",
}
# These hold while the job runs, whatever the site has set.
JOB_SETTINGS = {
    # With either of these on, a cut-off or vanished file would pass for a shorter one.
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    # A row of blocks is as large as a usual batch.
    "spark.sql.parquet.columnarReaderBatchSize": "4",
    "spark.sql.execution.arrow.maxBytesPerBatch": str(4 << 20),
    "spark.sql.legacy.parquet.nanosAsLong": "true",
    # Planning and generating code take longer than they save on a few thousand rows of blocks.
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
}
# Generated code and large batches pay where Spark handles single values.
FOR_SINGLE_VALUES = {
    "spark.sql.codegen.wholeStage": "true",
    "spark.sql.codegen.factoryMode": "FALLBACK",
    "spark.sql.parquet.columnarReaderBatchSize": "4096",
}
# Spark weighs an Arrow batch after every row, unless it has no limit.
FOR_SHORT_ROWS = {"spark.sql.execution.arrow.maxBytesPerBatch": str(2**31 - 1)}
LOCAL_DEFAULTS = {
    "spark.ui.enabled": "false",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
}


def is_local_master(master: str | None) -> bool:
    """Whether the executors are threads of the driver's JVM."""
    return (master or "local").partition("[")[0] == "local"


def start_session() -> SparkSession:
    """The active session, or a new one that keeps every setting it was given."""
    if active := SparkSession.getActiveSession():
        return active
    if "SPARK_REMOTE" in os.environ:
        return _connect()
    if is_submitted():
        SparkContext._ensure_initialized()
        conf = SparkConf()
    else:
        _launch_jvm()
        # PySpark launches the JVM as if for its shell, which chooses these two.
        conf = SparkConf().setAll(
            [(key, DEFAULTS[key]) for key in ("spark.app.name", "spark.ui.showConsoleProgress")]
        )
    local = is_local_master(conf.get("spark.master"))
    for key, value in (DEFAULTS | (LOCAL_DEFAULTS if local else {})).items():
        conf.setIfMissing(key, value)
    _set_log_level(conf, SparkContext._jvm)
    if local:
        os.environ["PYSPARK_PYTHON"] = sys.executable
    # PySpark answers Ctrl-C by calling into the JVM in the middle of another call, which ends in a trace.
    on_interrupt = signal.getsignal(signal.SIGINT)
    spark = SparkSession.builder.config(conf=conf).getOrCreate()
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, on_interrupt)
    return spark


@contextmanager
def settings_of(spark: SparkSession, settings: Mapping[str, str]) -> Iterator[None]:
    """Give a session these settings for a while."""
    before = {key: spark.conf.get(key, None) for key in settings}
    for key, value in settings.items():
        spark.conf.set(key, value)
    try:
        yield
    finally:
        with suppress(Exception):  # Spark itself may be what failed
            for key, old in before.items():
                spark.conf.unset(key) if old is None else spark.conf.set(key, old)


def _connect() -> SparkSession:
    """A session of the Spark Connect server. Only its SQL settings can be chosen from here."""
    try:
        from pyspark.sql.connect.client.retries import DefaultPolicy

        spark = SparkSession.builder.getOrCreate()
    except ImportError as error:
        raise PersuasionError(
            f"Spark Connect needs more packages ({error}): pip install 'pyspark[connect]'"
        ) from None
    # The client would otherwise try a server that is down for over ten minutes, in silence.
    client: Any = spark.client
    patient = client.get_retry_policies()
    client.set_retry_policies([DefaultPolicy(max_retries=4)])
    try:
        unset = [key for key in DEFAULTS if key.startswith("spark.sql.") and not spark.conf.get(key, None)]
    except PySparkException as error:
        cause = root_cause(str(error))
        raise PersuasionError(f"The Spark Connect server did not answer ({cause}).") from None
    client.set_retry_policies(patient)
    for key in unset:
        spark.conf.set(key, DEFAULTS[key])
    return spark


def _set_log_level(conf: Any, jvm: Any) -> None:
    """Spark applies `spark.log.level` only after it has logged its start."""
    conf._jconf.log()  # the first logger sets log4j up, which would undo the level
    log4j = jvm.org.apache.logging.log4j
    log4j.core.config.Configurator.setRootLevel(log4j.Level.toLevel(conf.get("spark.log.level")))


def _launch_jvm() -> None:
    # `make` links a Java runtime into the environment when the machine has none.
    os.environ["PATH"] = os.pathsep.join(
        [os.environ.get("PATH", os.defpath), os.path.dirname(sys.executable)]
    )
    home = os.environ.get("JAVA_HOME")
    if not shutil.which(str(Path(home, "bin", "java")) if home else "java"):
        where = f"JAVA_HOME is {home}, which has no bin/java" if home else "none is on the PATH"
        raise PersuasionError(
            f"Spark needs Java 17 or later, and {where}. Install it, for example with "
            "`apt install default-jre-headless` or `conda install -c conda-forge openjdk=17`."
        )
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_DRIVER_MEMORY", f"{1024 + 128 * (os.cpu_count() or 1)}m")
    # This JVM mostly copies bytes, so its optimising compiler would take more time than it saves.
    os.environ.setdefault("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1")
    with tempfile.TemporaryFile() as log:
        try:
            with _output_to(log.fileno()):
                SparkContext._ensure_initialized()
        except RuntimeError:
            log.seek(0)
            said = " ".join(log.read(400).decode(errors="replace").split())
            raise PersuasionError(
                f"Spark did not start. It needs Java 17 or later. Java said: {said}"
            ) from None


@contextmanager
def _output_to(descriptor: int) -> Iterator[None]:
    """A process started in here keeps writing to `descriptor`, and this one does not."""
    if os.environ.get("PERSUASION_DEBUG"):
        yield
        return
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    try:
        for stream in saved:
            os.dup2(descriptor, stream)
        yield
    finally:
        for stream, original in saved.items():
            os.dup2(original, stream)
            os.close(original)


def task_progress() -> tuple[int, int]:
    """How many tasks of Spark's running stages are done, and how many they have. Zeros if none is running."""
    context = getattr(
        getattr(sys.modules.get("pyspark"), "SparkContext", None), "_active_spark_context", None
    )
    # Spark may be starting or stopping on another thread, and a progress bar must not fail a run.
    with suppress(Exception):
        tracker = context.statusTracker()  # type: ignore[union-attr]
        stages = [tracker.getStageInfo(stage) for stage in tracker.getActiveStageIds()]
        return sum(stage.numCompletedTasks for stage in stages), sum(stage.numTasks for stage in stages)
    return 0, 0
