import pyarrow as pa
import pytest

from persuasion_core.errors import InputError
from tests.ingest.reader import read, read_table, write

either_id = pytest.mark.parametrize("column", ["review_id", "user_id"])


def keys(folder, column, *ids, **options):
    path = write(folder / "r.csv", f"item,rating,date,{column}", *(f"a,5,2020-01-01,{id}" for id in ids))
    return list(read(path, **options).rows.key)


@either_id
def test_placeholder_ids_are_missing(tmp_path, column):
    found = keys(tmp_path, column, *range(7000, 7300), 0, 0, "0.0", -1, "-1.0", "unknown")
    assert all(found[:300])
    assert not any(found[300:])
    typed = pa.table({"item": ["a"] * 2, "rating": [5] * 2, "time": [1, 2], column: [0, -1]})
    assert not read_table(typed).rows.key.any()


@either_id
def test_ids_saved_as_floats_match_whole_numbers(tmp_path, column):
    found = keys(tmp_path, column, 7004500, "7004500.0", "web2", "web2.0", "7004500.1")
    assert found[0] == found[1]
    assert len(set(found)) == 4


@pytest.mark.parametrize(("column", "role"), [("review_id", "review_id"), ("user_id", "user")])
def test_rounded_ids_stop_the_run_wherever_they_are(tmp_path, column, role):
    ids = [*range(7000, 7300), "1.23450E+12"]
    with pytest.raises(InputError, match=rf"r\.csv: .*{column}.*rounded.*input\.{role}=none"):
        keys(tmp_path, column, *ids)
    assert not any(keys(tmp_path, column, *ids, **{role: "none"}))
    assert all(keys(tmp_path, column, "jo+shop@example.org", "aGE+12"))


def test_a_no_break_space_does_not_split_an_item(tmp_path):
    rows = [f"{item},5,2020-01-01" for item in ("Grill 1", "Grill\xa01", "Grill 1\xa0")]
    assert set(read(write(tmp_path / "r.csv", "item,rating,date", *rows)).rows.item_id) == {"Grill 1"}
