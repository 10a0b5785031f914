"""A standalone master and two workers on loopback, with the environment from `make pack`."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil
import pyspark
import pytest

from benchmarks.inputs import Dump
from persuasion_core import Lake
from persuasion_core.pipeline.clock import STAGES
from tests.commands import ENV, ROOT, call, free_port, must
from tests.shop import MOUNT, assert_same_lakes, at_uri

pytestmark = [pytest.mark.slow, pytest.mark.cluster]

SPARK_HOME = Path(pyspark.__file__).parent
PACKED = ROOT / "dist" / "environment.tar.gz"


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.port, self.status_port = free_port(), free_port()
        self.url = f"spark://127.0.0.1:{self.port}"

    def start(self, role, *arguments):
        """The daemons see no Python environment at all."""
        path = os.pathsep.join(
            part for part in ENV["PATH"].split(os.pathsep) if not part.startswith(sys.prefix)
        )
        env = {name: value for name, value in ENV.items() if not name.startswith(("PY", "VIRTUAL_ENV"))}
        env |= {"PATH": path, "SPARK_HOME": str(SPARK_HOME), "SPARK_LOCAL_IP": "127.0.0.1"}
        env |= {"SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false"}
        command = [
            SPARK_HOME / "bin/spark-class",
            f"org.apache.spark.deploy.{role}",
            "--host",
            "127.0.0.1",
            *arguments,
        ]
        with (self.folder / f"{len(self.processes)}.log").open("w") as log:
            options = {
                "env": env,
                "cwd": self.folder,
                "stdout": log,
                "stderr": log,
                "start_new_session": True,
            }
            self.processes.append(subprocess.Popen(list(map(str, command)), **options))

    def wait_for_workers(self, count):
        for _ in range(120):
            with (
                suppress(OSError),
                build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{self.status_port}/json/") as page,
            ):
                if json.load(page)["aliveworkers"] == count:
                    return
            time.sleep(0.5)
        pytest.fail(f"the workers did not register; see the logs in {self.folder}")

    def kill(self, process):
        with suppress(psutil.NoSuchProcess):
            for member in [
                psutil.Process(process.pid),
                *psutil.Process(process.pid).children(recursive=True),
            ]:
                with suppress(psutil.NoSuchProcess):
                    member.send_signal(signal.SIGKILL)
        process.wait()

    def submit(self, source, lake, *more, packed=True):
        settings = ["driver.host=127.0.0.1", "ui.enabled=false", "executor.cores=1", "executor.memory=1g"]
        settings += ["scheduler.minRegisteredResourcesRatio=1", "cores.max=2", "hadoop.{}={}".format(*MOUNT)]
        settings += [*more, *([] if packed else ["pyspark.python=python3"])]
        options = ["sh", ROOT / "conf/submit.sh", "cluster", "--master", self.url]
        options += [part for setting in settings for part in ("--conf", f"spark.{setting}")]
        options += ["--archives", f"{PACKED}#environment"] if packed else []
        return list(map(str, [*options, ROOT / "jobs/nightly.py", source, "--lake", lake]))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    assert PACKED.exists(), "run `make pack` first"
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    source, moved = ROOT / "build" / "pack", ROOT / "build" / "pack-moved-away"
    source.rename(moved)
    try:
        cluster.start("master.Master", "--port", cluster.port, "--webui-port", cluster.status_port)
        for name in ("one", "two"):
            room = ["--cores", 1, "--memory", "2g", "--work-dir", cluster.folder / name]
            cluster.start("worker.Worker", "--webui-port", free_port(), *room, cluster.url)
        cluster.wait_for_workers(2)
        yield cluster
    finally:
        for process in cluster.processes:
            cluster.kill(process)
        moved.rename(source)


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """An input, and the lake that local mode makes of it."""
    folder = tmp_path_factory.mktemp("local")
    source = Dump(3_000_000).written(folder)
    must("persuasion", "run", source, "--lake", folder / "lake")
    return source, folder / "lake"


def test_the_cluster_gives_the_local_result(cluster, local, tmp_path):
    must(*cluster.submit(local[0], tmp_path), cwd=cluster.folder)
    assert_same_lakes(tmp_path, local[1])
    assert all(list((cluster.folder / name).glob("app-*/*/environment")) for name in ("one", "two"))


def test_a_driver_in_the_packed_environment_publishes_to_a_uri(cluster, local, tmp_path):
    """As in cluster deploy mode, where pyspark comes from Spark's own archive and has no package metadata."""
    shutil.unpack_archive(PACKED, tmp_path / "environment", filter="tar")  # it links to the machine's Python
    driver = tmp_path / "environment/bin/python"
    assert call(driver, "-c", "import pyspark").returncode
    command = cluster.submit(at_uri(local[0]), at_uri(tmp_path / "lake"), f"pyspark.driver.python={driver}")
    must(*command, "--json-to", at_uri(tmp_path / "outcome.json"), cwd=cluster.folder)
    assert json.loads((tmp_path / "outcome.json").read_text())["status"] == "published"
    assert Lake(tmp_path / "lake").commit.versions["pyspark"] == pyspark.__version__
    assert_same_lakes(tmp_path / "lake", local[1])


def test_executors_without_the_environment_are_found_by_the_first_task(cluster, local, tmp_path):
    done = call(*cluster.submit(local[0], tmp_path, packed=False), cwd=cluster.folder)
    assert done.returncode == 1
    assert "make pack" in done.stdout.splitlines()[-1]
    assert STAGES["reading"] not in done.stdout


def test_a_worker_is_killed_with_the_blocks_that_it_holds(cluster, local, tmp_path):
    with subprocess.Popen(
        cluster.submit(at_uri(local[0]), at_uri(tmp_path)),
        env=ENV,
        cwd=cluster.folder,
        stdout=subprocess.PIPE,
        text=True,
    ) as job:
        assert any(STAGES["scoring"] in line for line in job.stdout)
        assert psutil.Process(cluster.processes[-1].pid).children(), "the worker has no executor"
        cluster.kill(cluster.processes[-1])
        said = job.stdout.read()
    assert job.returncode == 0, said
    assert_same_lakes(tmp_path, local[1])
