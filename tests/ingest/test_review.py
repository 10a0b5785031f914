import gzip

import pytest

from persuasion_core.errors import InputError
from tests.ingest.reader import ratings_file, read, write


def test_the_limit_on_malformed_records(tmp_path):
    assert (
        read(ratings_file(tmp_path / "r.csv", [5] * 95 + ["x"] * 3 + [77] * 2)).reading.rejected.total() == 5
    )
    path = ratings_file(tmp_path / "r.csv", [5] * 94 + ["x"] * 4 + [77] * 2)
    with pytest.raises(
        InputError,
        match=r"r\.csv: 6 of the run's 100 .*rating not a number \(4, such as '\(text of 1 bytes\)'\)",
    ):
        read(path)
    assert len(read(path, max_malformed=0.1).rows) == 94


def test_unrated_reviews_are_outside_the_limit(tmp_path):
    assert read(ratings_file(tmp_path / "r.csv", [5] + [""] * 99)).reading.rejected == {"unrated": 99}


def test_one_mostly_malformed_file_stops_a_large_run_unless_it_is_tiny(tmp_path):
    ratings_file(tmp_path / "good.csv", [5] * 2000)
    ratings_file(tmp_path / "bad.csv", ["x"] * 3)
    assert len(read(tmp_path).rows) == 2000
    ratings_file(tmp_path / "bad.csv", ["x"] * 20 + [5] * 10)
    with pytest.raises(InputError, match=r"bad\.csv: 20 of its 30 records are malformed"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("ratings", "cause"), [([], "no records"), ([""], "unrated"), (["x"], "not a number")]
)
def test_a_run_with_nothing_usable_stops(tmp_path, ratings, cause):
    with pytest.raises(InputError, match=rf"r\.csv: no record is usable.*{cause}"):
        read(ratings_file(tmp_path / "r.csv", ratings), max_malformed=1)


def test_a_copy_counts_once_whatever_its_name_or_compression(tmp_path):
    path = ratings_file(tmp_path / "a.csv", [5] * 40 + ["", 77])
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(path.read_bytes()))
    ratings_file(tmp_path / "c.csv", [5] * 39 + [4, "", 77])
    reading = read(tmp_path).reading
    assert (reading.used, reading.records, reading.copied) == ((True, False, True), 126, 40)
    assert reading.notes == ("b.csv.gz: the same ratings as another input, counted once.",)


def test_equal_rows_in_other_categories_or_small_parts_are_not_copies(tmp_path):
    for name in ("category=a/r.csv", "category=b/r.csv", "part-0.csv", "part-1.csv"):
        write(tmp_path / name, "item,rating,date", "a,5,2020-01-01")
    assert all(read(tmp_path).reading.used)


def exported(path, rows=30, **columns):
    """The same ratings each time, with further columns from patterns such as `u{}`."""
    lines = (
        ",".join([f"a,{n % 5 + 1},2020-01-01", *(value.format(n) for value in columns.values())])
        for n in range(rows)
    )
    return write(path, ",".join(["item,rating,date", *columns]), *lines, "a,," + "," * len(columns))


@pytest.mark.parametrize(
    ("first", "second", "used"),
    [
        ({}, {"category": "Toys"}, (False, True)),
        ({}, {"user": "u{}"}, (False, True)),
        ({"user": "u{}"}, {"user": "u{}", "review_id": "r{}"}, (False, True)),
        ({"user": "", "product_name": "Mug"}, {"category": "Toys"}, (False, True)),
        ({"user": "u{}"}, {"user": "v{}", "category": "Toys"}, (True, True)),
        ({"review_id": "r{}"}, {"review_id": "s{}"}, (True, True)),
        ({"review_id": "r{}", "user": "u{}"}, {"review_id": "r{}", "category": "Toys"}, (True, True)),
        ({"rows": 2}, {"rows": 2, "user": "u{}"}, (True, True)),
    ],
)
def test_a_copy_may_lack_columns_but_not_differ_in_them(tmp_path, first, second, used):
    paths = exported(tmp_path / "a.csv", **first), exported(tmp_path / "b.csv", **second)
    assert read(*paths).reading.used == read(*paths, cuts=4).reading.used == used


def test_copies_that_each_lack_a_column_stop_the_run_unless_a_third_has_both(tmp_path):
    exported(tmp_path / "a.csv", user="u{}")
    exported(tmp_path / "b.csv", category="Toys")
    with pytest.raises(InputError, match=r"b\.csv: .*same ratings as a\.csv.*category.*user"):
        read(tmp_path)
    exported(tmp_path / "c.csv", user="u{}", category="Toys")
    assert read(tmp_path).reading.used == (False, False, True)
