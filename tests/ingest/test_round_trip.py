"""Random ratings come back as they were written, and random damage never goes uncounted."""

import bz2
import csv
import gzip
import io
import lzma
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from itertools import chain

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.layouts import LAYOUTS, item_ids, random_reviews, write_layout
from persuasion_core.errors import InputError
from persuasion_core.ingest import parse
from persuasion_core.ingest.local import cut_local
from persuasion_core.ingest.plan import plan_inputs
from persuasion_core.ingest.settings import InputSettings
from persuasion_core.ingest.tally import Tally
from persuasion_core.storage import ArrowStorage
from tests.ingest.reader import SALT, parsed, read, write

CODECS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
TEXTS = ["fine", "a, b; c\td|e", 'a "quote"', "back\\", "two\nlines", "cr\r\nlf", '"', '",\n"', "café", ""]
TIMES = [
    lambda t: f"{t.timestamp():.0f}",
    lambda t: f"{t.timestamp():.0f}000",
    lambda t: f"{t:%Y-%m-%d %H:%M:%S}",
    lambda t: t.astimezone(timezone(timedelta(hours=-7, minutes=-30))).isoformat(),
    lambda t: f"{t:%d/%m/%Y %H:%M:%S}",
    lambda t: f"{t.astimezone(timezone(timedelta(hours=11))):%d.%m.%Y %H:%M:%S %z}",
    lambda t: f"{t:%m/%d/%y %I:%M:%S %p}",
    lambda t: f"{t:%a, %d %b %Y %H:%M:%S} GMT",
]


def expected(name, reviews):
    columns = (item_ids(name, reviews), reviews["rating"], reviews["seconds"])
    return sorted(zip(*(column.to_pylist() for column in columns), strict=True))


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_reads_back_however_it_is_cut(name, tmp_path, monkeypatch):
    reviews = random_reviews(300, items=4, seed=len(name), words=12)
    write_layout(name, reviews, tmp_path)
    whole = read(tmp_path)
    assert {source.format for source in whole.plan.sources} == {LAYOUTS[name].format}
    assert sorted(whole.triples) == expected(name, reviews)
    monkeypatch.setattr(parse, "BLOCK_BYTES", 3001)
    in_pieces = read(tmp_path, cuts=7)
    assert in_pieces.triples == whole.triples
    assert in_pieces.tallies == whole.tallies


@pytest.mark.parametrize("name", ["csv", "csv-text", "amazon-2018", "amazon-2013"])
def test_text_from_spark_reads_as_the_file_does(name, tmp_path):
    (path,) = write_layout(name, random_reviews(100, items=4), tmp_path)
    result, lines = read(path), path.read_bytes().removesuffix(b"\n")
    chunks = [pa.py_buffer(lines[start : start + 97]) for start in range(0, len(lines), 97)]
    source = replace(result.plan.sources[0], uri="hdfs://cluster/file")
    parts = parsed(source, parse.cut_text(source, chunks, True))
    assert sum((part.tally for part in parts), Tally()) == result.tallies[0]


def test_small_files_checked_together_read_as_they_do_alone(tmp_path):
    rng = np.random.default_rng(0)
    columns = [
        ["5", "2.5", "1", "", "good"],
        ["2020-01-02", "13/01/2020", "0", "?"],
        ["1", "7", ""],
        ["a", "\udce9", "b,c"],
    ]
    for number in range(40):
        lines = [",".join(rng.choice(values) for values in columns) for _ in range(number % 7)]
        write(tmp_path / f"{number}.csv", "rating,date,review_id,category", *lines)
    sources = plan_inputs([str(tmp_path)], InputSettings(item="@file"), ArrowStorage()).sources
    cuts = [(at, source, list(cut_local(source, 0, source.size))) for at, source in enumerate(sources)]

    def plain(parts):
        rows, rejects, tallies = zip(*parts, strict=True)
        refused = sorted(tuple(row.values()) for table in rejects for row in table.to_pylist())
        return [row for table in rows for row in table.to_pylist()], refused, list(chain(*tallies))

    together = list(parse.parse(cuts, SALT))
    assert len(together) < 20
    assert plain(together) == plain(part for cut in cuts for part in parse.parse([cut], SALT))


def test_a_fault_in_one_of_many_small_files_names_it(tmp_path):
    for name, item in (("a", "7"), ("b", "1.23E+12"), ("c", "8")):
        write(tmp_path / f"{name}.csv", "item,rating,date", f"{item},5,2020-01-01")
    sources = plan_inputs([str(tmp_path)], InputSettings(), ArrowStorage()).sources
    with pytest.raises(InputError, match=r"^b\.csv: .*rounded"):
        list(parse.parse(((0, source, cut_local(source, 0, source.size)) for source in sources), SALT))


@pytest.mark.parametrize("codec", CODECS)
def test_compressed_files_read_back_and_are_refused_when_cut_off(codec, tmp_path):
    reviews = random_reviews(8000, items=9)
    (plain,) = write_layout("csv", reviews, tmp_path)
    data, path = plain.read_bytes(), tmp_path / f"ratings.csv.{codec}"
    packed = CODECS[codec](data[:200_000]) + CODECS[codec](data[200_000:])
    path.write_bytes(packed)
    assert sorted(read(path).triples) == expected("csv", reviews)
    for size in (30, len(packed) - 500, len(packed) - 2):
        path.write_bytes(packed[:size])
        with pytest.raises(InputError, match=rf"ratings\.csv\.{codec}: .* cut off"):
            read(path)


@pytest.mark.parametrize("seed", range(120))
def test_a_table_reads_back_however_it_was_saved(seed, tmp_path, monkeypatch):
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    delimiter, newline, written = pick(*",;\t|"), pick("\n", "\r\n"), pick(*TIMES)
    rating = pick("{}", "{}.0", " {} ", "{},0" if delimiter == ";" else "{}.00")
    truth = [(f"00{rng.integers(9)}", 1 + n % 5, int(rng.integers(10**9, 17 * 10**8))) for n in range(60)]
    header = [
        pick("item_id", " Product ID ", "SKU"),
        pick("rating", "STARS"),
        pick("date", "Created At"),
        "body",
    ]
    rows = [[i, rating.format(r), written(datetime.fromtimestamp(t, UTC)), pick(*TEXTS)] for i, r, t in truth]
    order = rng.permutation(4)
    table = [[row[at] for at in order] for row in [header, *rows]]
    if pick(False, True):
        table = [[number or "", *row] for number, row in enumerate(table)]
    for _ in range(pick(0, 3)):
        table.insert(rng.integers(1, len(table)), pick([], [""] * len(table[0])))
    text = io.StringIO()
    text.write(pick("", "", f"Our reviews, by date{newline}{newline}", f"sep={delimiter}{newline}"))
    quoting = pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    csv.writer(text, delimiter=delimiter, lineterminator=newline, quoting=quoting).writerows(table)
    path = tmp_path / "export.csv"
    path.write_bytes(
        text.getvalue().removesuffix(pick("", newline)).encode(pick("utf-8", "utf-8-sig", "cp1252", "utf-16"))
    )
    monkeypatch.setattr(parse, "BLOCK_BYTES", pick(701, 2**22))
    result = read(path, cuts=3)
    assert result.triples == truth
    assert result.rejects == []


def damaged(data, rng):
    at, size = int(rng.integers(len(data))), int(rng.integers(1, 40))
    marks = [b'"', b",", b"\n", b"\t", b"\\", b"\0", b"\xff", b"{", b"\r", b"-", b"9"]
    return [
        data[:at],
        data[:at] + data[at + size :],
        data[:at] + rng.bytes(size) + data[at + size :],
        data[:at] + marks[rng.integers(len(marks))] + data[at:],
        data[:at] + data[at + 1 :],
    ][rng.integers(5)]


@pytest.mark.parametrize("name", LAYOUTS)
def test_damage_is_counted_or_refused(name, tmp_path):
    reviews, rng = random_reviews(120, items=1, words=8), np.random.default_rng(len(name))
    (path,) = write_layout(name, reviews, tmp_path)
    data, truth = path.read_bytes(), set(expected(name, reviews))
    for _ in range(16):
        broken = damaged(data, rng)
        path.write_bytes(broken)
        try:
            result = read(path, cuts=2)  # which checks that the counts add up
        except InputError as error:
            assert path.name in str(error)  # noqa: PT017
            continue
        if name != "parquet" and len(broken) > len(data) - 40:
            # Forty bytes touch at most four records.
            assert len(truth & set(result.triples)) >= len(truth) - 4
            assert abs(result.reading.records - len(reviews)) <= 4
