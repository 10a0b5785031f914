import csv
import json

import pytest

from benchmarks.real_data import DATA
from persuasion_core import Lake
from tests.shop import saved, shop

EXPECTED = DATA / "dumps" / "expected.csv"
LINES = (
    list(csv.DictReader(EXPECTED.read_text().splitlines())) if EXPECTED.exists() else [{"input": "absent"}]
)


@pytest.mark.parametrize("line", LINES, ids=lambda line: line["input"])
def test_each_dump_with_no_settings(data_dir, spark, cli, tmp_path, line):
    result = cli("run", data_dir / "dumps" / line["input"], "--lake", tmp_path, "--json")
    assert (result.code, result.err) == (0, "")
    summary = json.loads(result.out)
    found = summary | {"rejected": sum(summary["rejected"].values()), "items": summary["rows"]["items"]}
    names = ("records", "rejected", "repeats", "kept", "items")
    assert {name: found[name] for name in names} == {name: int(line[name]) for name in names}
    if not summary["repeats"]:
        items = Lake(tmp_path).read("items")
        mean = (items["extrinsic_score"] @ items["n_ratings"]) / summary["kept"]
        assert mean == pytest.approx(float(line["mean_before_repeats"]), abs=1e-5)


def test_imdb_runs_on_ten_levels(data_dir, spark, cli, tmp_path):
    assert (
        "375 items in 1 category, rated 1 to 10"
        in cli("run", data_dir / "ratings/imdb.csv.gz", "--lake", tmp_path).err
    )
    assert {len(alpha) for alpha in Lake(tmp_path).read("items")["alpha"]} == {10}


def test_a_run_tells_its_stages_and_findings_and_each_outcome_has_its_exit_code(spark, cli, tmp_path):
    frame = shop(categories=("[red]Books\x1b[2J", "Games"))
    arguments = ("run", saved(frame, tmp_path / "a.csv"), "--lake", tmp_path / "lake")
    first = cli(*arguments)
    assert (first.code, first.out) == (0, "")
    for words in (
        "Scoring the items",
        f"{len(frame):,} kept",
        r"[red]Books\x1b[2J",
        "Published run",
        "persuasion report",
    ):
        assert words in first.err
    assert "Nothing has changed" in cli(*arguments).err

    saved(frame.head(100), tmp_path / "a.csv")
    refused = cli(*arguments, "--json")
    assert (refused.code, json.loads(refused.out)["status"]) == (3, "refused")
    assert json.loads(cli(*arguments, "--as-of", "2024-02-01", "--json").out)["status"] == "recorded"
    assert cli(*arguments[:3], tmp_path / "a.csv" / "lake").code == 1


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (None, [], "a.csv"),
        ("item_id,rating\na,5\n", [], "input.time"),
        ("item_id,rating,date\na,5,2024-01-01\n", ["--set", "seeed=1"], "Did you mean 'seed'"),
        ("item_id,rating,date\na,5,2024-01-01\n", ["--format", "amazon"], "amazon-2014"),
    ],
)
def test_a_mistake_gets_one_line_before_spark_starts(cli, tmp_path, content, options, message):
    if content:
        (tmp_path / "a.csv").write_text(content)
    result = cli("run", tmp_path / "a.csv", "--lake", tmp_path / "lake", *options)
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert message in result.err
    assert not (tmp_path / "lake").exists()
