"""People's decisions, and the ids by which they know incidents."""

from datetime import UTC, datetime

import pandas as pd
import pyarrow as pa
import pytest

from persuasion_core import InputError, analyze
from persuasion_core.ingest.decisions import read_decisions
from persuasion_core.lake.export import write_csv
from persuasion_core.stages.incident_ids import FOUND, KNOWN, with_known_ids
from persuasion_core.storage import ArrowStorage
from tests.shop import shop

HEADER = "item_id,start,end,decision\n"


@pytest.fixture
def decide(tmp_path):
    """Analyse an item with a rating each day of 2023, and a bomb on 1 and 2 July."""
    days = [*pd.date_range("2023-01-01", "2023-12-31"), *pd.to_datetime(["2023-07-01", "2023-07-02"] * 15)]
    own = {"item_id": "007", "rating": [4, 5, 5, 4, 3] * 73 + [1] * 30, "time": [f"{d:%F}" for d in days]}
    frame = pd.concat([shop(20, categories=["Books"]), pd.DataFrame(own).assign(category="Books")])

    def decide(text, enabled=True):
        (tmp_path / "decisions.csv").write_text(text)
        settings = {"incidents.decisions": str(tmp_path / "decisions.csv"), "incidents.enabled": enabled}
        return analyze(frame.drop(columns="user_id"), settings)

    return decide


@pytest.mark.parametrize(
    ("lines", "set_aside", "decisions"),
    [
        ("", 32, ["none"]),
        ("007,2023-07-01,2023-07-02,count", 0, ["count"]),
        ("007,2023-07-02,2023-07-02,count", 16, ["none"]),
        ("007,2023/03/01,2023/03/10,Set aside", 42, ["set_aside", "none"]),
        ("007,2023-06-30,2023-07-03,set_aside", 34, ["set_aside"]),
        ("007,2023-07-01,2023-07-02,count\n007,2023-07-01,2023-07-02,set_aside", 32, ["set_aside"]),
    ],
)
def test_a_decision_overrules_the_search(decide, lines, set_aside, decisions):
    result = decide(HEADER + lines)
    assert result.items.set_index("item_id").loc["007", "n_set_aside"] == set_aside
    assert result.incidents.sort_values("start")["decision"].fillna("none").tolist() == decisions


def test_a_list_as_a_spreadsheet_saves_it(decide):
    lines = [
        "\ufeffChecked in July",
        "Item ID;Start;End;Decision;Why, who",
        "",
        '007;2023-07-01;2023-07-02;Count;"a;\nb"',
    ]
    assert decide("\r\n".join(lines)).incidents["decision"].tolist() == ["count"]


def test_an_export_of_the_incidents_serves_as_the_file_whatever_the_ids(tmp_path):
    ids = ["-4TMQnQJW1yd6NqGRDvAeA", "=1+1", "'tis", "Café 7"]
    days = {"start": "2023-07-01", "end": "2023-07-02", "decision": "count"}
    table = pa.Table.from_pylist([{"item_id": item} | days for item in ids])
    with open(tmp_path / "d.csv", "wb") as file:
        write_csv(table.schema, table.to_batches(), file)
    assert list(read_decisions(str(tmp_path / "d.csv"), ArrowStorage()).by_item) == ids


def test_a_decision_holds_without_the_search(decide):
    assert (
        decide(HEADER + "007,2023-03-01,2023-03-10,set_aside", enabled=False).items["n_set_aside"].sum() == 10
    )


def test_lines_that_do_not_do_what_they_say_are_reported(decide):
    lines = ["7,2023-07-01,2023-07-02,count", "007,2020-01-01,2020-01-02,count", "007,2023-07-01,2023-07-02,"]
    notes = " ".join(decide(HEADER + "\n".join([*lines, "007,2023-01-01,2023-12-31,set_aside"])).notes)
    assert "lines 2 ('7'), 3 ('007'): No rating" in notes
    assert "line 4: No decision" in notes
    assert "line 5 ('007'): An item needs one rating" in notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,from,to\n", "needs the header"),
        (HEADER + "007,2023-07-01,2023-07-02,ignore", "line 2: the decision is 'ignore'"),
        (HEADER + "007,01/07/2023,2023-07-02,count", "could be more than one day"),
        (HEADER + "007,2023-07-03,2023-07-02,count", "is before the start"),
        (
            HEADER + '7,2023-07-01,2023-07-02,count,"a note\n007,2023-07-01,2023-07-02,count',
            "line 2: .* quote",
        ),
        (HEADER + "9.78014E+12,2023-07-01,2023-07-02,count", "ids were rounded"),
        (HEADER + "007,2023-07-03", "2 of the header's 4 columns"),
    ],
)
def test_a_faulty_file_is_refused(decide, text, message):
    with pytest.raises(InputError, match=message):
        decide(text)


def test_an_id_passes_to_the_incident_that_shares_most_days():
    def table(schema, *spans):
        days = [[datetime(2024, 1, day, tzinfo=UTC) for day in span] for span in spans]
        rows = [{"item_id": "a", "incident_id": "old", "start": start, "end": end} for start, end in days]
        return pa.Table.from_pylist([{"bucket": 0} | row for row in rows], schema)

    found = with_known_ids(found=table(FOUND, (1, 3), (5, 12), (20, 21)), known=table(KNOWN, (2, 10)))
    assert found["new"].to_pylist() == [True, False, True]
    assert found["incident_id"][1].as_py() == "old"
    assert len(found["incident_id"].unique()) == 3
