import json

import pytest

from persuasion_core.errors import InputError
from tests.ingest.reader import ratings_file, read, write

CLEAN = [json.dumps({"item": 7, "rating": 4, "time": 1_500_000_000 + n}) for n in range(300)]


@pytest.mark.parametrize(
    "line",
    [
        '{"item": "7", "rating": "4.0", "time": "2017-07-14T02:40:00Z"}',
        '{"item": 7.0, "rating": 4.0, "time": 1.5e9}',
        '{"item": 7, "rating": 4, "time": 1500000000, "text": "\udcff \\ud800 \t"}',
        '  {"time": 1500000000000, "extra": NaN, "rating": 4, "item": 7}  ',
    ],
)
def test_a_line_of_other_types_or_odd_bytes_is_kept(tmp_path, line):
    result = read(write(tmp_path / "r.jsonl", *CLEAN, "", line, *CLEAN))
    assert len(result.rows) == 601
    assert result.triples[300] == ("7", 4, 1_500_000_000)


@pytest.mark.parametrize("line", ["null", "[1]", '{"item": 7, "rat', CLEAN[0] * 2, "[" * 5000])
def test_a_line_that_is_not_one_object_is_counted(tmp_path, line):
    result = read(write(tmp_path / "r.jsonl", line, *CLEAN, line))
    assert (len(result.rows), result.reading.rejected) == (300, {"not a JSON object": 2})


@pytest.mark.parametrize("other", ['{"product": null}', '{"product": 3}'])
def test_nested_keys(tmp_path, other):
    line = json.dumps(
        {"product": {"id": "a", "category": ["Toys", "Cars"]}, "r": {"v": 2}, "date": "2020-01-02"}
    )
    result = read(write(tmp_path / "r.jsonl", *[line] * 30, other), rating="r.v")
    assert result.triples == [("a", 2, 1577923200)] * 30
    assert set(result.rows.category) == {"Toys"}
    assert result.rejects == [("no item id", "")]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("wrap", [list, lambda found: {"pages": [{"n": 1}], "data": {"reviews": found}}])
def test_a_json_document_is_read_up_to_the_size_of_a_record(tmp_path, indent, wrap):
    reviews = [json.loads(line) | {"text": "x" * 5000} for line in CLEAN]
    path = write(tmp_path / "r.json", json.dumps(wrap([*reviews, None]), indent=indent))
    write(tmp_path / "none.json", json.dumps(wrap([]), indent=indent))
    result = read(tmp_path, cuts=3)
    assert result.triples == [("7", 4, 1_500_000_000 + n) for n in range(300)]
    assert result.rejects == [("not a JSON object", "")]
    with pytest.raises(InputError, match=r"r\.json: .*JSON document.*input\.max_record_mb"):
        read(path, max_record_mb=1)
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(InputError, match=r"r\.json: .*cut off"):
        read(path)


def test_netflix_names_each_film_above_its_ratings(tmp_path, monkeypatch):
    monkeypatch.setattr("persuasion_core.ingest.parse.BLOCK_BYTES", 50)
    lines = ["1:", *["900,3,2020-01-01"] * 20, "2:", "901,4", "902,5,2020-01-01"]
    result = read(write(tmp_path / "combined_data_1.txt", *lines))
    assert result.triples == [("1", 3, 1577836800)] * 20 + [("2", 5, 1577836800)]
    assert result.rejects == [("wrong number of fields", "")]


def test_amazons_python_literals(tmp_path):
    titles = ["It's", "Both ' and \"", "Caf\xe9 &amp; tea\\"]
    items = [
        {"asin": f"0{n}", "imUrl": "", "title": t, "categories": [["A", "B"], ["C"]]}
        for n, t in enumerate(titles)
    ]
    write(
        tmp_path / "meta.json", *map(ascii, items), ascii({"asin": "9", "categories": [[]]}), "{'asin': 'cut"
    )
    ratings_file(tmp_path / "r.csv", [5])
    result = read(tmp_path)
    assert list(result.metadata.title) == ["It's", "Both ' and \"", "Café & tea\\", None]
    assert list(result.metadata.category) == ["A", "A", "A", None]
    assert result.reading.records == 1
    assert "1 metadata records were left out" in result.reading.notes[0]


def test_a_block_that_lost_its_first_line_is_not_merged_into_the_one_before(tmp_path):
    block = [
        "product/productId: B1",
        "review/userId: unknown",
        "review/score: 5.0",
        "review/time: 1500000000",
        "",
    ]
    result = read(write(tmp_path / "Arts.txt", *block * 30, *block[1:], *block), cuts=4)
    assert (len(result.rows), result.rejects) == (31, [("no item id", "")])
    assert not result.rows.key.any()
    assert set(result.rows.category) == {"Arts"}


def test_tripadvisors_release_with_named_aspects(tmp_path):
    review = ["<Author>x", "<Content>y", "<Date>Jan 6, 2009", "<No. Reader>-1", "<Overall>3", "<Value>5", ""]
    path = write(tmp_path / "hotel_72572.dat", "<Overall Rating>4", "<Avg. Price>$173", "", *review)
    assert read(path).triples == [("72572", 3, 1231200000)]
