import json

import pytest

from persuasion_core import Lake
from tests.commands import ENV, ROOT, call
from tests.shop import run, saved, shop


def test_tripadvisor_with_no_settings(data_dir, tmp_path):
    done = call(
        "spark-submit", ROOT / "jobs/nightly.py", data_dir / "ratings/tripadvisor.csv.gz", "--lake", tmp_path
    )
    assert done.returncode == 0, done.stdout
    assert "241,320 kept" in done.stdout
    assert " INFO " not in done.stdout + done.stderr
    items, categories = Lake(tmp_path).read("items"), Lake(tmp_path).read("categories")
    assert (len(items), items["n_ratings"].sum()) == (1849, 241_320)
    assert items.query("n_ratings >= 300")["gamma"].median() == pytest.approx(0.14, abs=0.015)
    assert categories["herding_strength"].item() == pytest.approx(1.1, abs=0.15)
    assert items["optimality_gap"].max() <= 1e-6


def test_submitted_settings_and_exit_codes_are_kept(tmp_path):
    (tmp_path / "events").mkdir()
    (tmp_path / "spark-defaults.conf").write_text("spark.executor.instances 40\nspark.driver.memory 1g\n")
    (tmp_path / "a.csv").write_text("item_id,rating,date\na,good,2024-01-01\n")
    given = ["--master", "local[1]", "--name", "mine"]
    for setting in ("enabled=true", f"dir={tmp_path}/events", "compress=false", "rolling.enabled=false"):
        given += ["--conf", f"spark.eventLog.{setting}"]
    done = call(
        *("sh", ROOT / "conf/submit.sh", "local", *given),
        ROOT / "jobs/nightly.py",
        tmp_path / "a.csv",
        "--lake",
        tmp_path / "lake",
        *("--json", "--json-to", tmp_path / "outcome.json"),
        env=ENV | {"SPARK_CONF_DIR": str(tmp_path)},
    )
    assert (tmp_path / "outcome.json").read_text() == done.stdout
    assert (done.returncode, json.loads(done.stdout)["status"]) == (2, "bad_input")
    events = [
        json.loads(line)
        for path in (tmp_path / "events").glob("local*")
        for line in path.read_text().splitlines()
    ]
    (used,) = (event["Spark Properties"] for event in events if "Spark Properties" in event)
    assert (used["spark.master"], used["spark.app.name"], used["spark.driver.memory"]) == (
        "local[1]",
        "mine",
        "2g",
    )
    assert used["spark.executor.instances"] == "40"


def test_a_night_with_nothing_to_do_still_starts_a_context_for_yarn(tmp_path):
    run(source := saved(shop(), tmp_path / "a.csv"), lake := tmp_path / "lake")
    logged = [f"--conf=spark.eventLog.{setting}" for setting in ("enabled=true", f"dir={tmp_path}")]
    done = call("spark-submit", *logged, ROOT / "jobs/nightly.py", f"file:{source}", "--lake", f"file:{lake}")
    assert "Nothing has changed" in done.stdout
    assert list(tmp_path.glob("*local-*"))


def test_without_java_there_is_one_line(tmp_path):
    done = call(
        "persuasion",
        "run",
        saved(shop(), tmp_path / "a.csv"),
        "--lake",
        tmp_path / "lake",
        env=ENV | {"JAVA_HOME": str(tmp_path)},
    )
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("Spark needs Java 17")
    assert "Traceback" not in done.stderr
