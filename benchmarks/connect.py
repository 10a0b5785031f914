"""A Spark Connect server on loopback, for the tests and the benchmark."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def connect_server(port: int, *options: str) -> Iterator[str]:
    """Start the server that PySpark ships, with these options of spark-submit, and yield its URL."""
    settings = ["connect.grpc.binding.address=127.0.0.1", f"connect.grpc.binding.port={port}"]
    settings += ["driver.host=127.0.0.1", "driver.bindAddress=127.0.0.1", "ui.enabled=false"]
    command = ["spark-submit", *options, *(f"--conf=spark.{setting}" for setting in settings)]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"]
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "PYSPARK_PYTHON": sys.executable}
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=env, stdout=quiet, stderr=quiet, start_new_session=True) as server:
        try:
            for _ in range(240):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.25)
            yield f"sc://127.0.0.1:{port}"
        finally:
            os.killpg(server.pid, signal.SIGTERM)
