"""A week of a marketplace through the command line, with one query each morning."""

import json
from functools import partial

import duckdb
import pandas as pd
import pytest

from persuasion_core.pipeline import job
from persuasion_core.studies.simulate import Segment, simulate_dump
from tests.conftest import ON_SPARK
from tests.shop import saved

MORNING = """
    SELECT sum(n_ratings), sum(n_set_aside), max(ranking_score) FILTER (item_id = $item)
    FROM 'lake/current/items/*.parquet'
"""


@pytest.mark.parametrize("engine", ["memory", pytest.param("spark", marks=ON_SPARK)])
def test_a_week(cli, request, tmp_path, monkeypatch, engine):
    monkeypatch.chdir(tmp_path)
    if engine == "memory":
        monkeypatch.setattr("persuasion_core.cli.run.run_job", partial(job.run_job, in_memory=True))
    else:
        request.getfixturevalue("spark")
    ((rows, _),) = simulate_dump([Segment("Shop", 100, 10_000)], 1)
    past = rows.to_pandas()
    means = past.groupby("item_id")["rating"].agg(["mean", "size"])
    item, total = means.query("size > 100")["mean"].idxmax(), len(past)
    saved(past, tmp_path / "in/past.csv")
    (decisions := tmp_path / "decisions.csv").write_text("item_id,start,end,decision\n")

    def night(*options):
        return cli("run", "in", "--lake", "lake", "--set", "incidents.decisions=decisions.csv", *options)

    def morning():
        return duckdb.execute(MORNING, {"item": item}).fetchone()

    def queue(*options):
        return json.loads(cli("incidents", "lake", "--json", *options).out)

    def change():
        query = "SELECT change, cause FROM 'lake/current/changes/*.parquet' WHERE item_id = $item"
        return duckdb.execute(query, {"item": item}).fetchone()

    def arrive(name, day, items, rating):
        users, time = [f"{name}-{n}" for n in range(len(items))], past["timestamp"].max() + day * 86_400
        columns = {
            "item_id": items,
            "user_id": users,
            "rating": rating,
            "timestamp": time,
            "category": "Shop",
        }
        saved(pd.DataFrame(columns), tmp_path / f"in/{name}.csv")

    # Monday is the first night, and on Tuesday nothing arrives.
    assert json.loads(night("--json").out)["incidents"] == {"new": 0, "open": 0}
    _, _, calm = monday = morning()
    assert monday[:2] == (total, 0)
    assert "Nothing has changed" in night().err
    assert morning() == monday

    # On Wednesday a bomb is set aside.
    arrive("wednesday", 1, [item] * 40, 1)
    said, (incident,) = night().err, queue("--new")
    assert "1 new incident and 1 open" in said
    assert incident["incident_id"] in said
    assert (incident["item_id"], incident["n_ratings"]) == (item, 40)
    assert morning() == (total + 40, 40, pytest.approx(calm, abs=0.02))
    assert change() == ("set_aside", "incidents")

    # On Thursday it goes on, under the same id.
    arrive("thursday", 2, [item] * 10, 1)
    assert json.loads(night("--json").out)["incidents"] == {"new": 0, "open": 1}
    assert [(row["incident_id"], row["n_ratings"]) for row in queue()] == [(incident["incident_id"], 50)]
    assert queue("--new") == []

    # On Friday someone finds the complaints to be true, and mistypes another item's id.
    with decisions.open("a") as file:
        file.write(
            f"{item},{incident['start']},{queue()[0]['end']},count\ntypo,2024-01-01,2024-01-02,count\n"
        )
    assert "line 3 ('typo'): No rating of that item" in night().err
    friday = morning()
    assert friday[:2] == (total + 50, 0)
    assert friday[2] < calm - 0.5
    assert change() == ("moved", "incidents")
    assert (queue(), [row["decision"] for row in queue("--all")]) == ([], ["count"])

    # On Saturday the export is cut short. The guard refuses it, and someone overrules the guard.
    saved(past[: total // 2], tmp_path / "in/past.csv")
    assert night().code == 3
    assert morning() == friday
    assert night("--allow-size-change").code == 0
    assert morning()[0] == total // 2 + 50

    # On Sunday that is undone.
    assert cli("rollback", "lake").code == 0
    assert morning() == friday
    assert "Removed 4 runs" in cli("prune", "lake", "--keep", 1).err
    assert morning() == friday
