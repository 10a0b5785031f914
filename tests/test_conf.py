"""The scheduler examples, run as far as they can be without their schedulers."""

import json
import re
import runpy
import shutil
import socket
import sys
from unittest.mock import MagicMock

from persuasion_core import Lake
from tests.commands import ENV, ROOT, must
from tests.shop import run, saved, shop


def test_the_cron_line_is_silent_when_all_is_well_and_prunes(tmp_path):
    for night in range(3):
        run(
            saved(shop(seed=night), tmp_path / "my data" / f"{night}.csv").parent,
            tmp_path / "lake",
            {"lake.keep_runs": 14},
        )
    (tmp_path / "lake" / "runs" / "20240101T000000Z-abcdef" / "items").mkdir(parents=True)
    (left := tmp_path / "lake/runs/20240101T000000Z-abcdef/items/part-00000.parquet").touch()
    (tmp_path / "lake/active/20240101T000000Z-abcdef").write_text(socket.gethostname())  # a killed run's
    *settings, line = [
        line for line in (ROOT / "conf/crontab").read_text().splitlines() if not line.startswith("#")
    ]
    assert re.match(r"([\d*]+ ){5}", line)
    assert "%" not in line  # cron would cut the command there
    env = {"PERSUASION": shutil.which("persuasion", path=ENV["PATH"]), "RATINGS": tmp_path / "my data"}
    env |= {"LAKE": tmp_path / "lake", "LOG": tmp_path / "log"}
    assert [setting.partition("=")[0] for setting in settings] == list(env)

    done = must("/bin/sh", "-c", line.split(maxsplit=5)[-1], env=env)
    assert done.stdout + done.stderr == ""
    assert json.loads((tmp_path / "log").read_text())["run_id"] == Lake(tmp_path / "lake").commit.run_id
    assert not left.exists()
    failed = must("/bin/sh", "-c", line.split(maxsplit=5)[-1], env=env | {"RATINGS": tmp_path / "gone"})
    assert json.loads(failed.stdout.removeprefix("persuasion exited with 2."))["status"] == "bad_input"
    (killed := tmp_path / "killed").write_text('#!/bin/sh\n[ "$1" = prune ] || kill -9 $$\n')
    killed.chmod(0o755)
    mail = must("/bin/sh", "-c", line.split(maxsplit=5)[-1], env=env | {"PERSUASION": killed}).stdout
    assert mail.strip() == "persuasion exited with 137."
    assert len((tmp_path / "log").read_text().splitlines()) == 2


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
