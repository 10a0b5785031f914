"""Every record ends up in exactly one place."""

import shutil
from collections import Counter

import pandas as pd
import pyarrow.parquet as pq
import pytest

from persuasion_core import InputError, Lake, PersuasionError, analyze
from persuasion_core.pipeline import in_memory
from persuasion_core.pipeline.blocks import unpack
from persuasion_core.stages.order import order
from tests.shop import assert_same, run, run_on_spark, saved, shop


def test_rejects_repeats_and_copies_add_up(run, tmp_path):
    clean = shop()
    bad = clean.head(9).astype(str).assign(user_id="secret-name")
    bad.loc[0:1, "rating"], bad.loc[2:4, "rating"], bad.loc[5:6, "rating"] = "", "77", "great"
    bad.loc[7, "time"], bad.loc[8, "item_id"] = "soon", ""
    path = saved(pd.concat([clean, bad, clean.head(11)]), tmp_path / "in" / "a.csv")
    shutil.copy(path, path.with_name("a copy.csv"))
    counts = run(path.parent, tmp_path / "lake").commit.counts
    assert (counts.kept, counts.repeats, counts.n_rejected) == (len(clean), len(clean) + 22, 18)
    lake = Lake(tmp_path / "lake")
    rejects = lake.read("rejects")
    assert Counter(rejects["reason"]) == counts.rejected
    assert set(rejects["value"]) == {"", "77", "(text of 5 bytes)", "(text of 4 bytes)"}
    assert_same(lake.read("items"), analyze(clean).items)


def test_no_user_id_is_anywhere_in_the_lake(spark, tmp_path):
    run_on_spark(saved(shop(), tmp_path / "a.csv"), tmp_path / "lake")
    staged = unpack(pq.read_table(list(tmp_path.glob("lake/staged/*/part-*"))).to_pylist())
    tables = [pq.read_table(path) for path in (tmp_path / "lake" / "runs").rglob("*.parquet")]
    published = str([table.to_pylist() for table in tables])
    assert "0001" in published
    assert "0001" in staged["item_id"].to_pylist()
    assert "user-0" not in published + str(staged.to_pylist())
    assert not any(str(reviewer) in published for reviewer in staged["reviewer"].drop_null().to_pylist()[:50])


def test_sequences_hold_each_items_ratings_in_time_order(tmp_path):
    frame = shop()
    run(saved(frame, tmp_path / "a.csv"), tmp_path / "lake")
    rows = Lake(tmp_path / "lake").read("sequences").explode(["ratings", "times"])
    days = pd.to_datetime(rows["times"]).dt.strftime("%Y-%m-%d")
    assert list(zip(rows["item_id"], days, strict=True)) == sorted(
        zip(frame["item_id"], frame["time"], strict=True)
    )
    assert Counter(zip(rows["item_id"], days, rows["ratings"], strict=True)) == Counter(
        zip(frame["item_id"], frame["time"], frame["rating"], strict=True)
    )


def test_an_item_takes_its_commonest_category_and_then_the_first():
    categories = {"a": ["Z", "Z", "B"], "b": ["Z", "B"], "c": [None, None, "Z"], "d": [None]}
    rows = [(item, 3, "2024-01-01", name) for item, names in categories.items() for name in names]
    items = analyze(pd.DataFrame(rows, columns=["item_id", "rating", "time", "category"])).items
    assert items["category"].tolist() == ["Z", "B", "Z", "uncategorised"]


def test_a_file_cut_among_tasks_reads_as_a_whole_even_with_line_breaks_in_quotes(
    spark, tmp_path, monkeypatch
):
    frame = shop(300)
    monkeypatch.setattr("persuasion_core.pipeline.tasks._TASK_BYTES", (20_000, 20_000))
    text = ["plain"] * (len(frame) - 1500) + ['two\n0001,x,1,2024-01-01,Books,"lines"'] * 1500
    for name, rows in (("plain", frame), ("quoted", frame.assign(text=text))):
        run_on_spark(saved(rows, tmp_path / f"{name}.csv"), tmp_path / name)
        assert_same(Lake(tmp_path / name).read("items"), analyze(frame).items)


def test_too_much_damage_publishes_nothing(run, tmp_path):
    frame = shop()
    with pytest.raises(InputError, match=r"a\.csv.*time not understood"):
        run(
            saved(frame.assign(time=frame["time"].mask(frame.index % 10 == 3, "soon")), tmp_path / "a.csv"),
            tmp_path / "lake",
        )
    assert [path.name for path in (tmp_path / "lake").rglob("[!.]*") if path.is_file()] == ["lake.json"]


def test_rows_that_vanish_stop_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(in_memory, "order", lambda ratings, rules: order(ratings.slice(1), rules))
    with pytest.raises(PersuasionError, match="accounted for"):
        run(saved(shop(), tmp_path / "a.csv"), tmp_path / "lake")
