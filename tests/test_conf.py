"""The scheduler examples, run as far as they can be without their schedulers."""

import json
import re
import runpy
import shlex
import shutil
import socket
import sys
from unittest.mock import MagicMock

import pytest

from persuasion_core import Lake, Settings
from persuasion_core.cli.summary import as_json
from persuasion_core.pipeline.job import run_job
from persuasion_core.studies.simulate import Segment, simulate_dump
from tests.commands import ENV, ROOT, must
from tests.shop import run, saved, shop

PERSUASION = shutil.which("persuasion", path=ENV["PATH"])


@pytest.fixture
def cron(tmp_path):
    """Run the cron line, and give what would be mailed."""
    *settings, line = [
        line for line in (ROOT / "conf/crontab").read_text().splitlines() if not line.startswith("#")
    ]
    assert re.match(r"([\d*]+ ){5}", line)
    assert "%" not in line  # cron would cut the command there
    env = {"PERSUASION": PERSUASION, "RATINGS": tmp_path / "my data"}
    env |= {"LAKE": tmp_path / "lake", "LOG": tmp_path / "log"}
    assert [setting.partition("=")[0] for setting in settings] == list(env)
    env["PYTHONPATH"] = ROOT

    def cron(**others):
        done = must("/bin/sh", "-c", line.split(maxsplit=5)[-1], env=env | others)
        return done.stdout + done.stderr

    return cron


def in_place_of_run(path, command):
    """A `persuasion` whose `run` is this shell command."""
    path.write_text(f'#!/bin/sh\n[ "$1" = run ] || exec {shlex.quote(PERSUASION)} "$@"\n{command}\n')
    path.chmod(0o755)
    return path


def test_the_cron_line_is_silent_when_all_is_well_and_prunes(cron, tmp_path):
    run(saved(shop(), tmp_path / "my data/a.csv").parent, tmp_path / "lake")
    (tmp_path / "lake" / "runs" / "20240101T000000Z-abcdef" / "items").mkdir(parents=True)
    (left := tmp_path / "lake/runs/20240101T000000Z-abcdef/items/part-00000.parquet").touch()
    (tmp_path / "lake/active/20240101T000000Z-abcdef").write_text(socket.gethostname())  # a killed run's

    assert cron() == ""
    assert json.loads((tmp_path / "log").read_text())["run_id"] == Lake(tmp_path / "lake").commit.run_id
    assert not left.exists()
    mail = cron(RATINGS=tmp_path / "gone")
    assert json.loads(mail.removeprefix("persuasion exited with 2."))["status"] == "bad_input"
    mail = cron(PERSUASION=in_place_of_run(tmp_path / "killed", "kill -9 $$"))
    assert mail.splitlines()[0].strip() == "persuasion exited with 137."
    assert len((tmp_path / "log").read_text().splitlines()) == 2


def test_the_cron_line_mails_new_incidents(cron, tmp_path):
    ((rows, _),) = simulate_dump([Segment("Shop", 100, 10_000, bombs=1)], 1)
    outcome = run(saved(rows.to_pandas(), tmp_path / "a.csv"), tmp_path / "lake")
    said = shlex.quote(json.dumps(as_json(outcome, "lake")))
    mail = cron(PERSUASION=in_place_of_run(tmp_path / "attacked", f"printf %s {said}"))
    assert outcome.queue.worst[0]["incident_id"] in mail


def test_the_example_settings_run_a_night(cli, tmp_path):
    text = (ROOT / "conf/nightly.toml").read_text().replace("/data", str(tmp_path))
    (config := tmp_path / "nightly.toml").write_text(text)
    (tmp_path / "moderation").mkdir()
    (tmp_path / "moderation/decisions.csv").write_text("item_id,start,end,decision\n")
    ratings, lake = saved(shop(), tmp_path / "ratings/a.csv").parent, tmp_path / "lake"
    run_job([str(ratings)], str(lake), Settings.load(config), in_memory=True)
    assert json.loads(cli("run", "--config", config, "--json").out)["status"] == "unchanged"
    config.write_text(re.sub(r"^# (\w+ = )", r"\1", text, flags=re.MULTILINE))
    assert Settings.load(config).lake.catalog == "ratings"


def test_the_airflow_dag_submits_files_that_exist(tmp_path, monkeypatch):
    airflow = MagicMock()
    for name in ("airflow.sdk", "airflow.providers.standard.operators.bash"):
        monkeypatch.setitem(sys.modules, name, airflow)
    env = runpy.run_path(str(ROOT / "conf/airflow_dag.py"))["ENV"] | {
        "CHECKOUT": str(tmp_path),
        "LAKE": "a b; c",
    }
    commands = {
        call.kwargs["task_id"]: call.kwargs["bash_command"] for call in airflow.BashOperator.call_args_list
    }
    (submit := tmp_path / ".venv/bin/spark-submit").parent.mkdir(parents=True)
    submit.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    submit.chmod(0o755)
    (tmp_path / "conf").symlink_to(ROOT / "conf")
    for task, script in (("run", "jobs/nightly.py"), ("prune", "jobs/prune.py")):
        arguments = must("bash", "-c", commands[task], env=ENV | env).stdout.splitlines()
        assert {script, "a b; c", "dist/environment.tar.gz#environment", "spark.driver.memory=2g"} <= set(
            arguments
        )
        assert all((ROOT / name).is_file() for name in arguments if name.startswith(("conf/", "jobs/")))
        assert not any("catalog" in argument for argument in arguments)
        arguments = must("bash", "-c", commands[task], env=ENV | env | {"CATALOG": "a b"}).stdout.splitlines()
        assert "spark.sql.catalogImplementation=hive" in arguments
        assert ("lake.catalog=a b" in arguments) == (task == "run")
