import csv
import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

from persuasion_core import Lake
from persuasion_core.lake.tables import TABLES
from tests.commands import call
from tests.shop import run, saved, shop

TITLES = ["=1+1", "@SUM(A1)", "-2+3", "+x", 'say "hi", twice\nand \\ again', "é 😀 <b>", "plain"]


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder, frame = tmp_path_factory.mktemp("export"), shop(len(TITLES))
    frame["product_title"] = [TITLES[int(item)] for item in frame["item_id"]]
    run(saved(frame, folder / "a.csv"), folder / "lake")
    return folder / "lake"


def test_csv_defuses_formulas_and_keeps_numbers(cli, lake):
    rows, items = (
        list(csv.DictReader(io.StringIO(cli("export", lake, "items").out))),
        Lake(lake).read("items"),
    )
    assert [row["title"] for row in rows] == [f"'{title}" for title in TITLES[:4]] + TITLES[4:]
    assert [row["item_id"] for row in rows] == items["item_id"].tolist()
    assert [float(row["score_gap"]) for row in rows] == items["score_gap"].tolist()
    assert [json.loads(row["alpha"]) for row in rows] == [alpha.tolist() for alpha in items["alpha"]]


@pytest.mark.parametrize("table", TABLES)
def test_parquet_and_json_keep_everything(cli, lake, table, tmp_path):
    expected = Lake(lake).arrow(table)
    for name in ("a.parquet", "a.jsonl", "a.csv"):
        assert cli("export", lake, table, "-o", tmp_path / name).code == 0
    written = pq.read_table(tmp_path / "a.parquet")
    if table == "items":
        expected = expected.append_column("reason", written["reason"])
    assert written.equals(expected)
    assert pd.read_csv(tmp_path / "a.csv").shape == expected.shape
    written = json.dumps(expected.to_pylist(), default=lambda time: time.strftime("%Y-%m-%dT%H:%M:%S.%fZ"))
    lines = (tmp_path / "a.jsonl").read_text().splitlines()
    assert [json.loads(line) for line in lines] == json.loads(written, parse_constant=lambda _: None)


def test_mistakes_get_one_line(cli, lake, tmp_path):
    for arguments, message in (
        ((lake, "item"), "The tables are items, "),
        ((lake, "items", "-o", tmp_path / "a.xlsx"), ".csv, .jsonl, .parquet"),
        ((tmp_path, "items"), "no published run"),
        ((lake, "items", "--run", "yesterday"), "no run 'yesterday'"),
    ):
        result = cli("export", *arguments)
        assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
        assert message in result.err


def test_no_input_and_no_file_of_a_lake_is_overwritten(cli, tmp_path, monkeypatch):
    source, lake = saved(shop(5), tmp_path / "in/ratings.csv"), tmp_path / "lake"
    (decisions := tmp_path / "decisions.csv").write_text("item_id,start,end,decision\n")
    with monkeypatch.context() as there:
        there.chdir(tmp_path)
        run(source, lake, {"incidents.decisions": "decisions.csv"})
    saved(shop(6), source)  # tomorrow's export
    (link := tmp_path / "link.csv").symlink_to(source)
    for target in (source, link, decisions, next(lake.glob("current/items/*.parquet"))):
        before = target.read_bytes()
        for command in (("export", lake, "items"), ("report", lake)):
            result = cli(*command, "-o", target)
            assert (result.code, target.read_bytes()) == (2, before)
            assert "Write somewhere else" in result.err
    assert cli("report", lake, "-o", lake / "lake.json").code == 2
    for _ in range(2):
        assert cli("export", lake, "items", "-o", tmp_path / "out/ratings.csv").code == 0
        assert cli("report", lake, "-o", lake / "report.html").code == 0


def test_a_lake_of_the_first_release_exports_and_spares_its_input(cli, tmp_path):
    lake = shutil.copytree(Path(__file__).with_name("version-1"), tmp_path / "lake")
    for table in TABLES:
        assert cli("export", lake, table, "-o", tmp_path / "out.csv").code == 0
        assert len(pd.read_csv(tmp_path / "out.csv")) == Lake(lake).commit.rows.get(table, 0)
    entry = Lake(lake).commit.inputs[0]
    (tmp_path / entry.name).write_text("a later export")
    assert "is an input" in cli("export", lake, "items", "-o", tmp_path / entry.name).err
    assert "Ranking score, to display" in cli("show", lake, Lake(lake).read("items")["item_id"][0]).out


def test_closed_output_gets_one_line(lake):
    done = call("sh", "-c", 'persuasion export "$0" items >&-', lake)
    assert (done.returncode, done.stderr) == (2, "Standard output is closed. Name a file to write with -o.\n")
