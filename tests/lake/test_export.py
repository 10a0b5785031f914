import csv
import io
import json

import pandas as pd
import pyarrow.parquet as pq
import pytest

from persuasion_core import Lake
from persuasion_core.lake.tables import TABLES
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
    assert pq.read_table(tmp_path / "a.parquet").equals(expected)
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
