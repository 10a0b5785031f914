"""`inspect`, and settings files that name the inputs and the lake."""

import gzip
import json
import re
import sys
import tomllib

import pytest

from persuasion_core.ingest import parse
from tests.commands import must
from tests.ingest.reader import write

ROWS = [f"p{n % 3};{1 + n % 5};{1 + n % 28:02}.03.2021;u{n}" for n in range(60)]


@pytest.fixture
def export(tmp_path):
    return write(tmp_path / 'our "café" 🙂.csv', "SKU;Stars;Date;Email", *ROWS)


def test_it_shows_the_reading_and_its_settings_file_runs(spark, cli, export, tmp_path):
    result = cli("inspect", export, "--lake", tmp_path / "lake", "--set", "seed=3")
    for line in ("01.03.2021 | 02.03.2021", "60 kept", "rated 1 to 5", "2021-03-28, written day first"):
        assert line in result.err
    assert tomllib.loads(result.out) == {
        "seed": 3,
        "run": {"inputs": [str(export)], "lake": str(tmp_path / "lake")},
        "input": {"item": "SKU", "rating": "Stars", "time": "Date", "user": "Email", "day_first": True},
        "scale": {"low": 1, "high": 5, "levels": 5},
    }
    assert not (tmp_path / "lake").exists()
    (config := tmp_path / "settings.toml").write_text(result.out)
    # Unpinned, this file would stop for its rival column and for its dates.
    write(export, "SKU;Stars;Date;Email;timestamp", *(f"{row};1700000000" for row in ROWS[:10]))
    summary = json.loads(cli("run", "--config", config, "--json").out)
    assert (summary["kept"], summary["lake"]) == (10, str(tmp_path / "lake"))


def test_it_starts_no_jvm(export):
    program = "import atexit, sys; atexit.register(lambda: print('pyspark' in sys.modules))\n"
    program += "from persuasion_core.cli.main import main; main()"
    assert must(sys.executable, "-c", program, "inspect", export).stdout.endswith("False\n")


def test_it_reads_only_the_start_of_a_large_file_and_says_so(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(parse, "BLOCK_BYTES", 1000)
    lines = ["item,rating,date,text", *(f'a,{1 + n % 5},2021-03-01,"two\nlines"' for n in range(500))]
    (path := tmp_path / "r.csv.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    result = cli("inspect", path)
    assert (result.code, "start of the inputs only" in result.err) == (0, True)
    assert 20 < int(re.search(r"(\d+) records = \1 kept", result.err)[1]) < 50


def test_a_date_keeps_the_time_of_day_beside_it(cli, tmp_path):
    result = cli("inspect", write(tmp_path / "r.csv", "item,rating,date,time", "a,4,2020-01-02,10:00"))
    assert tomllib.loads(result.out)["input"] == {"item": "item", "rating": "rating"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "Name the inputs"),
        ('run.inputs = "a.csv"', "Name the lake"),
        ('lake = "lake"', "under [run]"),
        ("run.inputs = [1]", "under [run]"),
    ],
)
def test_a_run_needs_its_inputs_and_its_lake(cli, tmp_path, text, message):
    result = cli("run", "--config", write(tmp_path / "settings.toml", text))
    assert result.code == 2
    assert message in result.err
