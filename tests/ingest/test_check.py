from decimal import Decimal
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from persuasion_core.errors import InputError
from persuasion_core.hashing import fingerprint
from persuasion_core.ingest import parse
from tests.ingest.reader import SALT, parse_in_pieces, read, read_table, write

DAY = 1577836800


def test_fingerprints_are_stable_salted_and_well_mixed():
    ids = pa.array([f"A{number:013}" for number in range(300_000)])
    hashes = fingerprint(ids, b"")
    assert hashes[0] == 8407854511825537391  # lakes keep these, so the function must not change
    assert len(np.unique(hashes)) == len(ids)
    assert not (hashes == fingerprint(ids, b"other")).any()
    flipped = np.unpackbits((hashes[1:] ^ hashes[:-1]).view(np.uint8)).reshape(-1, 64).mean(axis=0)
    assert np.abs(flipped - 0.5).max() < 0.01
    pieces = pa.chunked_array([ids[5:7], ids[:0], ids[7:9]]).cast(pa.large_string())
    assert fingerprint(pieces, b"").tolist() == hashes[5:9].tolist()
    assert len(set(fingerprint(pa.array(["", "\0", "\0\0"]), b""))) == 3


@pytest.mark.parametrize(
    ("line", "reject"),
    [
        (",5,2020-01-01", ("no item id", "")),
        ("a,Jane Doe,2020-01-01", ("rating not a number", "(text of 8 bytes)")),
        ("x" * 1001 + ",5,2020-01-01", ("item id too long", "(text of 1001 bytes)")),
        ("a,Null,2020-01-01", ("unrated", "")),
        ("a,inf,2020-01-01", ("rating not a number", "(text of 3 bytes)")),
        ("a,5,", ("no time", "")),
        ("a,5,2020-02-30T10:00:00", ("time not understood", "2020-02-30T10:00:00")),
        ("a,I did not like it,2020-01-01", ("rating not a number", "(text of 17 bytes)")),
        ("a,5,A02FD5E7FE508E", ("time not understood", "(text of 14 bytes)")),
        ("a,jo@example.org,2020-01-01", ("rating not a number", "(text of 14 bytes)")),
    ],
)
def test_a_reject_has_its_reason_and_nothing_private(tmp_path, line, reject):
    result = read(write(tmp_path / "r.csv", "item,rating,date", *["a,5,2020-01-01"] * 30, line))
    assert result.rejects == [reject]


def test_an_encoding_matters_only_to_the_fields_that_are_kept(tmp_path):
    path = write(tmp_path / "r.csv", "item,rating,date,category", "a,5,2020-01-01,Café", encoding="cp1252")
    assert read(path, encoding="cp1252").rows.category[0] == "Café"
    garbled = read(path)
    assert garbled.rows.category[0] == "Caf\ufffd"
    assert "input.encoding" in garbled.reading.notes[0]


def test_an_item_keeps_its_ratings_whatever_bytes_its_id_holds(tmp_path):
    lines = (f"{item},5,2020-01-01" for item in ("Café", "Cafè", "Inn"))
    path = write(tmp_path / "r.csv", "item,rating,date", *lines, encoding="cp1252")
    assert list(read(path).rows.item_id) == ["Caf\\xe9", "Caf\\xe8", "Inn"]
    assert "input.encoding" in read(path).reading.notes[0]
    assert list(read(path, encoding="cp1252").rows.item_id) == ["Café", "Cafè", "Inn"]


@pytest.mark.parametrize(
    "listed", ["['Tea', 'Green']", '["Tea", "Green"]', "[['Tea'], ['Green']]", "['Tea' 'Green']"]
)
def test_a_list_saved_as_text_gives_its_first_category(listed):
    table = pa.table({"item": ["a", "b"], "rating": [5, 5], "time": [DAY] * 2, "category": [listed, "[]"]})
    assert list(read_table(table).rows.category) == ["Tea", None]


def test_a_uuid_is_an_id():
    items = pa.array([UUID(int=7).bytes], pa.uuid())
    assert read_table(pa.table({"item": items, "rating": [5], "time": [DAY]})).rows.item_id[0] == str(
        UUID(int=7)
    )


def test_ids_saved_as_floats_lose_the_point_and_others_stay_as_written(tmp_path):
    for ids, expected in ((["7003.0", "12.0"], ["7003", "12"]), (["1.5", "1.10", "007"],) * 2):
        path = write(tmp_path / "r.csv", "item,rating,date", *(f"{item},5,2020-01-01" for item in ids))
        assert list(read(path).rows.item_id) == expected


def test_placeholder_users_have_no_key(tmp_path):
    users = ["ann", " ann ", "bob", "", "Anonymous", "A TripAdvisor Member", "NULL"]
    path = write(tmp_path / "r.csv", "item,rating,date,author", *(f"a,5,2020-01-01,{user}" for user in users))
    ann, bob = fingerprint(pa.array(["ann", "bob"]), SALT)
    assert list(read(path).rows.key) == [ann, ann, bob, 0, 0, 0, 0]
    assert not read(path, user="none").rows.key.any()


def test_a_review_id_leaves_the_reviewer_and_brings_its_version(tmp_path):
    header = "review_id,user,item,rating,created_at,updated_at"
    lines = ["r1,ann,a,5,2020-01-01,03/02/2020", "r1,bob,a,1,2020-01-01,", ",ann,a,5,2020-01-01,13/02/2020"]
    rows = read(write(tmp_path / "r.csv", header, *lines)).rows
    assert list(rows.review > 0) == [True, True, False]
    assert rows.reviewer[0] == rows.reviewer[2] != rows.reviewer[1] != 0
    assert rows.key[0] == rows.key[1] != rows.key[2] != 0
    assert list(rows.version[:2] // 10**6) == [DAY + 33 * 86_400, DAY]


@pytest.mark.parametrize(
    ("ids", "used"), [([1, 2, 3], False), ([7, 2, 90], False), (["x1", "y2", "z3"], True)]
)
def test_a_bare_id_is_a_review_id_unless_it_could_be_a_row_number(tmp_path, ids, used):
    path = write(tmp_path / "r.csv", "Id,item,rating,date", *(f"{n},a,5,2020-01-01" for n in ids))
    assert read(path).rows.key.all() == used


@pytest.mark.parametrize(
    "items",
    [
        pa.array([7003, None]),
        pa.array([7003.0, float("nan")]),
        pa.array(["7003", None], pa.string_view()),
        pa.array([b"7003", None], pa.large_binary()),
        pa.array([" 7003", None]).dictionary_encode(),
    ],
)
@pytest.mark.parametrize("ratings", [pa.array([4.5, None], pa.float32()), pa.array([Decimal("4.50"), None])])
def test_any_sensible_column_type(items, ratings):
    table = pa.table({"item": items, "rating": ratings, "time": [DAY, DAY], "category": pa.nulls(2)})
    result = read_table(table, max_malformed=0.5)
    assert (result.triples, result.rejects) == ([("7003", 4.5, DAY)], [("no item id", "")])


def test_booleans_are_thumbs_and_nulls_are_unrated():
    result = read_table(pa.table({"app_id": [1] * 3, "voted_up": [True, False, None], "time": [0, 1, 2]}))
    assert (result.triples, result.rejects) == ([("1", 1, 0), ("1", 0, 1)], [("unrated", "")])


@pytest.mark.parametrize("role", ["item", "rating", "time"])
def test_a_nested_column_is_refused(role):
    with pytest.raises(InputError, match="frame: a column has a type that cannot be read"):
        read_table(pa.table({"item": ["a"], "rating": [5], "time": [DAY]} | {role: [{"x": 1}]}))


def test_each_row_group_is_read_once_in_bounded_batches(tmp_path, monkeypatch):
    table = pa.table({"item.id": ["a"] * 1000, "rating": [5] * 1000, "time": range(DAY, DAY + 1000)})
    pq.write_table(table, tmp_path / "r.parquet", row_group_size=64)
    result = read(tmp_path, cuts=9)
    assert list(result.rows.time // 10**6) == table["time"].to_pylist()
    monkeypatch.setattr(parse, "BLOCK_ROWS", 50)
    assert max(len(part.rows) for part in parse_in_pieces(result.plan.sources[0], 1)) == 50


def test_a_file_that_grows_during_the_run_is_refused(tmp_path):
    path = write(tmp_path / "r.csv", "item,rating,date", "a,5,2020-01-01")
    source = read(path).plan.sources[0]
    write(path, "item,rating,date", "a,5,2020-01-01", "a,4,2020-01-02")
    with pytest.raises(InputError, match="changed during the run"):
        parse_in_pieces(source, 1)


def test_a_refused_rows_text_stays_out_of_the_label_dictionaries(tmp_path):
    path = write(
        tmp_path / "r.csv", "item,rating,date,category", *["a,5,2020-01-01,Toys"] * 30, "a,,5,My review"
    )
    (part,) = parse_in_pieces(read(path).plan.sources[0], 1)
    assert part.rows["category"].chunk(0).dictionary.to_pylist() == ["Toys"]
