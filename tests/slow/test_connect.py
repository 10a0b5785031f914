"""Through Spark Connect, from a client with no Java. The server listens on loopback."""

import json
import sys

import pandas as pd
import pytest

from benchmarks.connect import connect_server
from persuasion_core import Lake, analyze
from tests.commands import ENV, ROOT, call, free_port, must, with_mount
from tests.shop import assert_same, assert_same_lakes, at_uri, run, saved, shop

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("connect")]

ANALYZE = """
import sys, pandas, persuasion_core, pyspark.sql
spark = pyspark.sql.SparkSession.builder.getOrCreate()
frame = spark.createDataFrame(pandas.read_csv(sys.argv[1], dtype={"item_id": str}))
assert "connect" in type(frame).__module__
result = persuasion_core.analyze(frame)
result.items.toArrow().to_pandas().to_pickle(sys.argv[2])
print(result.categories.count(), persuasion_core.Lake(sys.argv[3]).read("items", spark=spark).count())
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """The environment of a client, whose JAVA_HOME and PATH have no Java."""
    folder = tmp_path_factory.mktemp("connect")
    with connect_server(free_port(), "--conf", "spark.sql.files.ignoreCorruptFiles=true") as url:
        yield ENV | {"SPARK_REMOTE": url, "JAVA_HOME": str(folder), "PATH": ENV["PATH"].partition(":")[0]}


@pytest.mark.parametrize("name", ["tripadvisor", "imdb"])
def test_real_ratings_give_the_same_tables_on_a_disk_at_a_uri_and_over_connect(
    client, data_dir, tmp_path, name
):
    source = (data_dir / "ratings" / f"{name}.csv.gz").resolve()
    submit, hadoop = (
        ["spark-submit", ROOT / "jobs/nightly.py"],
        {"HADOOP_CONF_DIR": str(with_mount(tmp_path))},
    )
    must(*submit, source, "--lake", tmp_path / "disk")
    must(*submit, at_uri(source), "--lake", at_uri(tmp_path / "uri"), env=ENV | hadoop)
    must("persuasion", "run", source, "--lake", tmp_path / "connect", env=client)
    for lake in ("uri", "connect"):
        assert_same_lakes(tmp_path / lake, tmp_path / "disk")


def test_a_second_night_and_analyze(client, tmp_path):
    for night in range(2):
        rows = shop(seed=night).assign(rating=lambda f: f["rating"].mask(f.index < 3, 9))
        saved(rows, tmp_path / f"in/{night}.csv")
        done = must("persuasion", "run", tmp_path / "in", "--lake", tmp_path / "lake", "--json", env=client)
        assert sum(entry["reused"] for entry in json.loads(done.stdout)["inputs"]) == night
        run(tmp_path / "in", tmp_path / "local")
    assert_same_lakes(tmp_path / "lake", tmp_path / "local")
    assert_same(Lake(tmp_path / "lake").read("changes"), Lake(tmp_path / "local").read("changes"))

    source = saved(shop(), tmp_path / "a.csv")
    done = must(sys.executable, "-c", ANALYZE, source, tmp_path / "items", tmp_path / "lake", env=client)
    assert done.stdout.split() == ["2", "60"]
    assert_same(pd.read_pickle(tmp_path / "items"), analyze(shop()).items)


@pytest.mark.parametrize(
    ("source", "said"),
    [("cut.csv.gz", "cut off"), ("table:none", "no table"), ("nostore://x/a.csv", "only Spark's JVM")],
)
def test_errors_are_one_line(client, tmp_path, source, said):
    packed = saved(shop(6000), tmp_path / "cut.csv.gz")
    packed.write_bytes(packed.read_bytes()[:-2000])
    done = call("persuasion", "run", source, "--lake", "lake", env=client, cwd=tmp_path)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert said in done.stderr.splitlines()[-1]


def test_a_server_that_is_down_is_named_soon(client, tmp_path):
    env, source = (
        client | {"SPARK_REMOTE": f"sc://127.0.0.1:{free_port()}"},
        saved(shop(), tmp_path / "a.csv"),
    )
    done = call("persuasion", "run", source, "--lake", tmp_path / "lake", env=env, timeout=60)
    assert done.returncode == 1
    assert "Spark Connect server did not answer" in done.stderr.splitlines()[-1]
