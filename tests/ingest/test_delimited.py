import csv
import io

import numpy as np
import pytest

from persuasion_core.errors import InputError
from persuasion_core.ingest import delimited
from persuasion_core.ingest.local import cut_local
from persuasion_core.ingest.source import Column, Dialect, Layout, Source
from tests.ingest.reader import parsed, read, write

HEADER = "item,rating,date,text"
CLEAN = [f"a,{1 + n % 5},2020-01-{1 + n % 28:02},fine" for n in range(5000)]


@pytest.mark.parametrize("quoting", ["double", "backslash"])
def test_fields_match_the_csv_module(quoting):
    rng = np.random.default_rng(0)
    rows = [
        ["x" + "".join(rng.choice(list('ab ,"\\\n\r'), rng.integers(6))) for _ in "123"] for _ in range(2000)
    ]
    text = io.StringIO()
    options = (
        {"doublequote": False, "escapechar": "\\", "quoting": csv.QUOTE_ALL} if quoting != "double" else {}
    )
    csv.writer(text, **options).writerows(rows)
    dialect = Dialect("delimited", delimiter=",", quoting=quoting, widths=(3, 3))
    layout = Layout(columns={"item": Column("", 0), "rating": Column("", 1)})
    source = Source("", 0, "", "text", "ratings", "csv", (), False, "", dialect, layout)
    fields = delimited.split(source, text.getvalue().encode(), last=True).fields
    assert fields["item"].to_pylist() == [row[0].encode() for row in rows]
    assert fields["rating"].to_pylist() == [row[1].encode() for row in rows]


@pytest.mark.parametrize(
    "later", ["b,1,2020-01-01,fine", 'b,1,2020-01-01,"so, so"', 'b,1,2020-01-01,5" wide']
)
@pytest.mark.parametrize("before", [3, 5000])
def test_an_unclosed_quote_names_its_line(tmp_path, before, later):
    path = write(tmp_path / "r.csv", HEADER, *CLEAN[:before], 'a,5,2020-01-01,"open', *CLEAN[:9], later)
    with pytest.raises(InputError, match=rf"r\.csv: unclosed quote in the record at line {before + 2:,}"):
        read(path, cuts=4)
    assert len(read(path, quoting="none", max_malformed=0.1).rows) >= before + 10


def test_two_stray_quotes_do_not_hide_the_rows_between_them(tmp_path):
    path = write(
        tmp_path / "r.csv", HEADER, *CLEAN[:50], '"a,5,2020-01-01,x', *CLEAN[:9], 'a,5,2020-01-01,7"'
    )
    with pytest.raises(InputError, match="unclosed quote"):
        read(path)


def test_a_late_quoted_line_break_asks_for_the_whole_file(tmp_path):
    path = write(tmp_path / "r.csv", HEADER, *CLEAN, 'b,5,2020-01-01,"one\nc,1,2020-01-01,two"', *CLEAN[:9])
    result = read(path, cuts=2)
    source, cut = result.plan.sources[0], path.read_bytes().index(b"c,1")
    assert source.splittable
    assert any(part.tally.needs_whole_file for part in parsed(source, cut_local(source, 0, cut)))
    assert set(result.rows.item_id) == {"a", "b"}


def test_every_cut_gives_each_record_once(tmp_path):
    path = write(tmp_path / "r.csv", "\ufeffA title", "", HEADER, *CLEAN[:3])
    assert read(path, cuts=path.stat().st_size).triples == read(path).triples


@pytest.mark.parametrize(
    "lines",
    [
        ["item,text,rating,date", 'a,"say \\"hi\\", ok",4,2020-01-02'],
        ["item\ttext\trating\tdate", 'a\t"Great\t4\t2020-01-02'],
        ["item,text,rating,date", 'a,"Great" mug,4,2020-01-02'],
        ["item,text,rating,date", "a,bad \udcff\0\r byte,4,2020-01-02"],
        ["item, text, rating, date", 'a , "x, y" , 4, 2020-01-02'],
        ["item,rating,date", "a,4,2020-01-02,"],
        ["item,rating,date,", "a,4,2020-01-02"],
        ["item,rating,date\ra,4,2020-01-02\r"],
        ['"item" ,"rating","date"', '"1","a",4,"2020-01-02"'],
        ["item,rating,date,time", "a,4,2020-01-02,00:00"],
    ],
)
def test_odd_dialects(tmp_path, lines):
    assert read(write(tmp_path / "r.csv", *lines)).triples == [("a", 4, 1577923200)]


def test_short_rows_are_damage_unless_they_are_the_files_habit(tmp_path):
    short = "b,2,2020-01-01"
    assert read(write(tmp_path / "r.csv", HEADER, *CLEAN[:50], short)).rejects == [
        ("wrong number of fields", "3 in place of 4")
    ]
    assert len(read(write(tmp_path / "r.csv", HEADER, *CLEAN[:50], *[short] * 20)).rows) == 70


@pytest.mark.parametrize("record", ["a,5,2020-01-01,{}", 'a,5,2020-01-01,"{}'])
@pytest.mark.parametrize("cuts", [1, 5])
def test_a_record_past_the_limit_is_refused(tmp_path, record, cuts):
    path = write(tmp_path / "r.csv", HEADER, *CLEAN[:20], record.format("x" * 1_100_000), *CLEAN[:5])
    with pytest.raises(InputError, match=r"r\.csv: (a record is larger than 1 MB|unclosed quote)"):
        read(path, max_record_mb=1, cuts=cuts)


def test_a_large_record_within_the_limit_is_read(tmp_path):
    path = write(tmp_path / "r.csv", HEADER, f'a,5,2020-01-01,"{"x" * 5_000_000}"', *CLEAN[:5])
    assert len(read(path, cuts=3).rows) == 6
