import pyarrow as pa
import pytest

from persuasion_core.stages.changes import COMPARED, changes_table

ITEM = {
    "bucket": 0,
    "item_id": "a",
    "category": "Books",
    "n_ratings": 50,
    "n_set_aside": 0,
    "counts": [10] * 5,
    "intrinsic_score": 3.0,
    "ranking_score": 3.0,
    "gap_reviewers": 0.0,
    "rank_in_category": 40,
}


def compared(before, after):
    before, after = (pa.Table.from_pylist([ITEM | values], COMPARED) for values in (before, after))
    rows = changes_table(before=before, after=after, threshold=0.05).to_pylist()
    return [f"{row['change']} {row['cause']}" for row in rows]


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ({"intrinsic_score": 3.04, "rank_in_category": 21}, []),
        ({"rank_in_category": 20}, ["reranked other_items"]),
        ({"ranking_score": 3.1, "n_ratings": 53}, ["moved new_ratings"]),
        ({"ranking_score": 3.1, "counts": [9, 11, 10, 10, 10]}, ["moved edited_ratings"]),
        ({"intrinsic_score": 3.1}, ["moved category_model"]),
        ({"intrinsic_score": 3.1, "gap_reviewers": -0.08}, ["moved reviewers"]),
        ({"n_ratings": 80, "n_set_aside": 25}, ["set_aside incidents"]),
        ({"category": "Games"}, ["recategorised category"]),
    ],
)
def test_each_change_has_its_cause(after, expected):
    assert compared({}, after) == expected


def test_any_shift_in_the_top_ten_is_listed():
    assert compared({"rank_in_category": 10}, {"rank_in_category": 11}) == ["reranked other_items"]


def test_a_column_that_the_earlier_run_lacks_is_no_change():
    assert compared(dict.fromkeys(["ranking_score", "n_set_aside", "gap_reviewers"]), {}) == []
