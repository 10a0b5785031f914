import os
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchmarks.layouts import random_reviews, write_layout
from persuasion_core.errors import InputError
from persuasion_core.ingest.plan import plan_inputs
from persuasion_core.ingest.rows import WEAK_CATEGORY
from persuasion_core.ingest.settings import InputSettings
from persuasion_core.storage import ArrowStorage
from tests.ingest.reader import ratings_file, read, write


def plan(*paths, **settings):
    return plan_inputs([str(path) for path in paths], InputSettings(**settings), ArrowStorage())


def test_side_files_are_skipped_and_listed(tmp_path):
    ratings_file(tmp_path / "ratings.csv", [5])
    side = [
        "_SUCCESS",
        ".ratings.csv.crc",
        "MD5SUMS",
        "README.txt",
        "tags.csv",
        "u1.base",
        "_temporary/0/r.csv",
    ]
    for name in side:
        write(tmp_path / name, "not ratings")
    write(tmp_path / "empty.csv")
    ratings_file(tmp_path / "lake/runs/20240101T000000Z-abcdef/items/part-0.csv", [1])
    for inputs in ([tmp_path], [tmp_path / "*", tmp_path / ".r*"]):
        found = plan(*inputs)
        assert [source.name for source in found.sources] == ["ratings.csv"]
        assert sorted(dict(found.skipped)) == sorted([*side, "empty.csv"])


@pytest.mark.parametrize("ending", ["~", ".bak", ".orig", ".swp", ".part", ".gz.part", ".crdownload"])
def test_backups_and_partial_downloads_are_read_only_by_name(tmp_path, ending):
    ratings_file(tmp_path / "r.csv", [5])
    backup = ratings_file(tmp_path / f"r.csv{ending}", [5, 4])
    assert plan(tmp_path).skipped == ((backup.name, "a backup or partial download"),)
    assert len(plan(tmp_path, backup).sources) == 2


def test_a_file_given_by_name_is_read_if_it_can_be(tmp_path):
    found = plan(ratings_file(tmp_path / "_export.csv", [5]), write(tmp_path / "README", "Hello"))
    assert [source.name for source in found.sources] == ["_export.csv"]
    assert found.skipped == (("README", "documentation"),)


def test_the_same_file_given_twice_is_one_source(tmp_path):
    path = ratings_file(tmp_path / "r.csv", [5])
    (tmp_path / "link.csv").symlink_to(path)
    assert len(plan(path, tmp_path, tmp_path / "*.csv", f"file://{path}").sources) == 1


def test_partition_folders_fill_missing_columns(tmp_path):
    for folder in (
        "category=Toys%20%26%20Games/date=2020-01-02",
        "category=__HIVE_DEFAULT_PARTITION__/date=2020-01-03",
    ):
        (tmp_path / "user=me" / folder).mkdir(parents=True)
        pq.write_table(pa.table({"item": ["a"], "rating": [5]}), tmp_path / "user=me" / folder / "part-0")
    result = read(tmp_path)
    assert list(result.rows.category) == ["Toys & Games", None]
    assert result.dates == ["2020-01-02 00:00:00", "2020-01-03 00:00:00"]
    assert not result.rows.key.any()


def test_the_fingerprint_follows_the_file_and_how_it_is_read(tmp_path):
    path = write(tmp_path / "r.csv", "item,rating,mark,time", "a,1,2,2020-01-01")

    def fingerprint(**settings):
        return plan(path, **settings).sources[0].fingerprint

    first, stamp = fingerprint(), path.stat().st_mtime_ns
    assert fingerprint(max_malformed=0.5, day_first=True) == first
    others = [fingerprint(rating="mark"), fingerprint(encoding="cp1252")]
    write(path, "item,rating,mark,time", "a,3,2,2020-01-01")
    os.utime(path, ns=(stamp, stamp))
    others.append(fingerprint())
    os.utime(path, ns=(stamp, stamp + 1))
    assert len({first, *others, fingerprint()}) == 5


def test_planning_imports_neither_numba_nor_pandas(tmp_path):
    for name in ("csv-text", "parquet", "amazon-2018", "movielens-100k"):
        write_layout(name, random_reviews(9, items=2), tmp_path)
    script = (
        "import sys; from persuasion_core.ingest import plan, settings; from persuasion_core import storage;"
        "plan.plan_inputs(sys.argv[1:], settings.InputSettings(), storage.ArrowStorage());"
        "assert not {'numba', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("item,rating\na,5", {}, r"no time column.*'item', 'rating'.*input\.time=COLUMN"),
        ("Report\nfoo,bar,baz\na,5,2020", {}, r"no item or rating or time column.*'foo', 'bar', 'baz'"),
        ("item,rating,time\na,5,2020-01-01", {"rating": "stars"}, r"no column 'stars'"),
        ("item,rating,time\na,5,2020-01-01", {"category": "kind"}, r"no column 'kind'"),
        ("item,category\na,Toys", {}, "only describes items"),
        ("x1,y2,5,1500000000", {}, r"no header.*--format amazon-2014"),
        ("Dear diary", {}, "unknown layout"),
        ("i\0t\0e\0m\0", {}, r"not text in utf-8.*input\.encoding"),
        ("PAR1 and no more", {}, "Parquet data is cut off"),
        ("item,rating,time\na,5,2020-01-01", {"format": "tripadvisor"}, "cannot be read as tripadvisor"),
    ],
)
def test_a_file_that_cannot_be_planned_names_the_cause(tmp_path, content, settings, message):
    with pytest.raises(InputError, match=rf"^r\.csv: .*{message}"):
        plan(write(tmp_path / "r.csv", content), **settings)


def test_a_workbook_is_read_as_its_sheet(tmp_path):
    frame = pd.DataFrame(
        {
            "SKU": ["007", 7003],
            "Stars": [4, 5],
            "Date": pd.to_datetime([0, 43_200], unit="s", origin="2020-01-01"),
        }
    )
    frame.to_excel(path := tmp_path / "r.xlsx", startrow=2)
    assert read(path).triples == [("007", 4, 1577836800), ("7003", 5, 1577880000)]
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match=r"r\.xlsx: the xlsx data is cut off"):
        read(path)


def test_dumps_with_other_columns_and_side_files(tmp_path):
    write(tmp_path / "a/Books.csv", "user_id,parent_asin,rating,sort_timestamp", "u,a,5,1577836800000")
    write(
        tmp_path / "a/meta.json", '{"asin": "a", "category": ["Tea"], "also_buy": [], "date": "May 1, 2009"}'
    )
    result = read(tmp_path / "a")
    assert (result.triples, list(result.metadata.category)) == ([("a", 5, 1577836800)], ["Tea"])
    write(
        tmp_path / "b/1_movies_per_genre/Drama.csv", "name,year,release_date,rating", "Up,2009,1 May 2009,8.3"
    )
    write_layout("imdb", random_reviews(9, items=1), tmp_path / "b/2_reviews_per_movie_raw")
    assert len(read(tmp_path / "b").rows) == 9


def test_wrong_arguments(tmp_path):
    path = ratings_file(tmp_path / "r.csv", [5])
    for settings in ({"format": "amazon"}, {"encoding": "klingon"}, {"quoting": "single"}):
        with pytest.raises(InputError, match="Unknown"):
            plan(path, **settings)
    with pytest.raises(InputError, match=r"gone\.csv: no such file"):
        plan(tmp_path / "gone.csv")


@pytest.mark.parametrize("given", ["", "data", "data/*/*.parquet", "data/day=1", "data/day=1/a.parquet"])
@pytest.mark.parametrize(
    ("log", "kind"),
    [("_delta_log/0.json", "Delta"), (".hoodie/x", "Hudi"), ("metadata/v1.metadata.json", "Iceberg")],
)
def test_the_files_of_a_table_are_refused_however_they_are_named(tmp_path, given, log, kind):
    (file := tmp_path / "data/day=1/a.parquet").parent.mkdir(parents=True)
    pd.DataFrame({"item": ["a"], "rating": [5], "time": ["2024-01-01"]}).to_parquet(file)
    write(tmp_path / "metadata/README", "A folder of this name alone is no table's.")
    assert len(plan(tmp_path / given).sources) == 1
    write(tmp_path / log, "{}")
    with pytest.raises(InputError, match=f"{kind} table.*table:NAME"):
        plan(tmp_path / given)


def test_a_file_without_a_header_is_read_by_format_or_column_numbers(tmp_path):
    path = write(tmp_path / "r.csv", "x1,y2,5,1500000000")
    assert read(path, format="amazon-2014").triples == [("y2", 5, 1500000000)]
    assert read(path, format="amazon-2018").triples == [("x1", 5, 1500000000)]
    assert read(path, item="2", rating="3", time="4").triples == [("y2", 5, 1500000000)]


def test_a_plain_format_sets_a_named_one_aside(tmp_path):
    (path,) = write_layout("movielens", random_reviews(50, items=2), tmp_path)
    assert (read(path).reading.scale.levels, read(path, format="csv").reading.scale.levels) == (10, 5)


def test_a_bare_title_is_the_items_only_in_metadata(tmp_path):
    write(tmp_path / "r.csv", "item,title,rating,time", "a,Loved it,5,2020-01-01")
    write(tmp_path / "items.csv", "id,title,category", "a,Mug,Kitchen")
    result = read(tmp_path)
    assert list(result.rows.title) == [None]
    assert result.metadata[["item_id", "title", "category"]].values.tolist() == [["a", "Mug", "Kitchen"]]
    assert result.plan.sources[1].description == "csv (item: item, rating: rating, time: time)"


def test_metadata_named_in_the_setting_may_have_any_other_columns(tmp_path):
    ratings_file(tmp_path / "r.csv", [5])
    items = write(tmp_path / "items.csv", "sku,name,rating,created_at", "a,Mug,4.5,2020-01-01")
    assert list(read(tmp_path, metadata=str(items)).metadata.title) == ["Mug"]


def test_metadata_alone_will_do_beside_a_table(tmp_path):
    items = write(tmp_path / "items.csv", "id,category", "a,Kitchen")
    assert [source.role for source in plan(items, "table:reviews").sources] == ["metadata"]


def test_movielens_100k_genres(tmp_path):
    write(tmp_path / "u.data", "1\t1\t5\t881250949")
    write(
        tmp_path / "u.item", "1|Misérables (1995)|01-Jan-1995||url|0|0|0|1|1" + "|0" * 14, encoding="latin-1"
    )
    assert read(tmp_path).metadata[["title", "category"]].values.tolist() == [
        ["Misérables (1995)", "Animation"]
    ]


@pytest.mark.parametrize(
    ("name", "category"),
    [("reviews_Pet_Supplies_5.json", "Pet Supplies"), ("Books.train.csv", "Books"), ("part-0001.csv", None)],
)
def test_an_amazon_files_name_gives_a_weak_category(tmp_path, name, category):
    path = write(tmp_path / name, "B000000001,A1234567890,5.0,1500000000")
    rows = read(path).rows
    assert (rows.category[0], bool(rows["flags"][0] & WEAK_CATEGORY)) == (category, bool(category))
    assert read(path, category="none").rows.category[0] is None


def test_none_drops_categories_from_metadata_too(tmp_path):
    ratings_file(tmp_path / "r.csv", [5])
    write(tmp_path / "items.csv", "id,category", "a,Kitchen")
    write(tmp_path / "meta.json", '{"asin": "a", "category": [], "main_cat": "Toys", "title": "R&amp;D"}')
    assert list(read(tmp_path).metadata.category) == ["Kitchen", "Toys"]
    found = read(tmp_path, category="none").metadata
    assert (list(found.category), list(found.title)) == ([None, None], [None, "R&D"])


def test_a_row_of_column_like_words_is_not_the_header(tmp_path):
    ratings_file(tmp_path / "r.csv", [5])
    write(tmp_path / "items.csv", "id,title,category", "1,Dune,Book", "2,Time,Film")
    assert list(read(tmp_path).metadata.title) == ["Dune", "Time"]


def test_a_file_that_cannot_be_seen_is_never_passed_over(tmp_path, monkeypatch):
    for folder in ("a", "b"):
        ratings_file(tmp_path / folder / "r.csv", [5])
    (tmp_path / "a" / "up").symlink_to(tmp_path)
    assert len(plan(tmp_path).sources) == 2
    with monkeypatch.context() as patch:
        patch.setattr("os.access", lambda path, _: not path.endswith("/b/"))
        with pytest.raises(InputError, match="Permission denied"):
            plan(tmp_path / "*" / "*.csv")
    (tmp_path / "b" / "gone.csv").symlink_to(tmp_path / "nowhere")
    with pytest.raises(InputError, match=r"gone\.csv: it is a link"):
        plan(tmp_path)
    ratings_file(tmp_path / "c" / "caf\udce9.csv", [5])
    with pytest.raises(InputError, match="not UTF-8"):
        plan(tmp_path / "c")
