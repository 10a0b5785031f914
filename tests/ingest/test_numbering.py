import pandas as pd
import pytest

from tests.ingest.reader import read

WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "parquet": lambda frame, path: frame.to_parquet(path, index=False, row_group_size=500),
}


def numbered(rows, prefix, first=1):
    items = [f"{prefix}{row % 40}" for row in range(rows)]
    ids = range(first, first + rows)
    return pd.DataFrame({"review_id": ids, "item": items, "rating": 5, "date": "2020-01-01", "text": "a\nb"})


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("second", "used"),
    [
        (numbered(900, "b"), False),
        (numbered(20, "b"), False),
        (numbered(1500, "a"), True),
        (numbered(900, "b", 1201), True),
    ],
    ids=["restarted", "short", "a later export", "continued"],
)
def test_ids_are_row_numbers_if_they_restart_for_other_reviews(tmp_path, kind, step, second, used):
    for name, frame in (("a", numbered(1200, "a")), ("b", second)):
        WRITERS[kind](frame[::step], tmp_path / f"{name}.{kind}")
    assert set(read(tmp_path).rows.key > 0) == {used}


def test_the_end_of_a_large_file_is_found(tmp_path):
    WRITERS["tsv"](numbered(60_000, "a")[::-1], tmp_path / "a.tsv")
    WRITERS["csv.gz"](numbered(60_000, "b")[::-1], tmp_path / "b.csv.gz")
    assert not read(tmp_path).rows.key.any()
