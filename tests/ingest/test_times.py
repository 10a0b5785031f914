import subprocess
import sys
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from persuasion_core.errors import InputError
from persuasion_core.ingest.rows import CODED, NO_TIME
from persuasion_core.ingest.times import read_times
from tests.ingest.reader import read, read_table, write

MIDNIGHT = [
    *(
        "2019-01-30",
        "2019/1/30",
        "20190130",
        "201901300000",
        "30 January 2019",
        "Jan 30, 2019",
        "January 30th, 2019",
    ),
    *("30-Jan-19", "30JAN2019", "1/30/2019", "30.01.2019", "01 30, 2019", "Wednesday, January 30, 2019"),
    *("Reviewed in the United States on January 30, 2019", "1/30/2019 12:00 AM", " 2019-01-30 "),
]
EVENING = [
    *("1548880496", "1548880496000", "1548880496000000", "1548880496000000000", "1548880496.0"),
    *("1.548880496e+09", "20190130203456", "2019-01-30 20:34:56", "2019-01-30T20:34:56Z"),
    *("2019-01-30 20:34:56 UTC", "2019-01-31T02:04:56+05:30", "2019-01-30 15:34:56 -0500"),
    *("2019-01-30 21:34:56+01", "2019-01-30T20:34:56.000000000", "1/30/19 8:34:56\u202fPM"),
    *("Wed, 30 Jan 2019 20:34:56 GMT", "Wed Jan 30 20:34:56 +0000 2019", "Jan 30, 2019 at 12:34:56 PST"),
]
NONSENSE = [
    *(
        "",
        "soon",
        "2019-02-30",
        "13/13/2019",
        "2019-01-30 25:00",
        "0001-01-01",
        "9999-12-31",
        "-1",
    ),
    *(
        "1.54888E+12",
        "30 Foo 2019",
        "2019-01-30 20:34:56 XYZ",
        "9" * 30,
        "1/30/19 13:00 PM",
    ),
]
EXPECTED = (
    dict.fromkeys(MIDNIGHT, 1548806400 * 10**6)
    | dict.fromkeys(EVENING, 1548880496 * 10**6)
    | dict.fromkeys(NONSENSE, NO_TIME)
    | {"2019-01-30 20:34:56,25 +00:00": 1548880496250000, "January 2019": 1546300800 * 10**6}
)


def times(values):
    time, other, flags = read_times(values)
    return np.where(flags & CODED, other, time).tolist()


@pytest.mark.parametrize("text", EXPECTED)
def test_each_form_alone(text):
    assert times(pa.array([text])) == [EXPECTED[text]]


def test_a_time_does_not_depend_on_its_neighbours():
    rng = np.random.default_rng(0)
    for size in (2, 3, 20, 500) * 10:
        texts = rng.choice(list(EXPECTED), size).tolist()
        assert times(pa.array(texts)) == [EXPECTED[text] for text in texts]


@pytest.mark.parametrize(
    "values",
    [
        pa.array([date(2019, 1, 30), None]),
        pa.array([date(2019, 1, 30), None], pa.date64()),
        pa.array([datetime(2019, 1, 30), None], pa.timestamp("ns")),
        pa.array([datetime(2019, 1, 30, tzinfo=UTC), None], pa.timestamp("s", "Asia/Tokyo")),
        pa.array([1548806400 * 10**9, None]),
        pa.array([20190130, None], pa.int32()),
        pa.array([1548806400.0, float("nan")]),
        pa.array(["2019-01-30", None], pa.large_string()).dictionary_encode(),
    ],
)
def test_typed_columns(values):
    assert times(values) == [1548806400 * 10**6, NO_TIME]


def dated(path, *dates, header="item,rating,date"):
    return write(path, header, *(f"a,5,{day}" for day in dates))


def test_small_numbers_are_read_by_what_the_file_holds(tmp_path):
    assert read(dated(tmp_path / "a.csv", 43495, 43495.5)).dates == [
        "2019-01-30 00:00:00",
        "2019-01-30 12:00:00",
    ]
    counted = read(dated(tmp_path / "a.csv", 0, 1, 2))
    assert list(counted.rows.time) == [0, 10**6, 2 * 10**6]
    assert "before 1973" in counted.reading.notes[0]
    assert read(dated(tmp_path / "a.csv", *[1548806400] * 30, 0)).rejects == [("placeholder time", "")]


@pytest.mark.parametrize(
    "placeholder", ["0", "1900-01-01", "1970-01-01 00:00:00", "01/01/1970", "2099-12-31"]
)
def test_a_placeholder_among_real_times_is_rejected(tmp_path, placeholder):
    result = read(dated(tmp_path / "a.csv", *["2020-05-01"] * 40, placeholder), cuts=2)
    assert (set(result.dates), result.rejects) == ({"2020-05-01 00:00:00"}, [("placeholder time", "")])


def test_old_dates_that_run_on_into_later_ones_are_real(tmp_path):
    days = pd.date_range("1965-01-01", "1980-01-01", freq="30D")
    assert read(dated(tmp_path / "a.csv", *days)).dates == list(map(str, days))


def test_bare_years_are_years(tmp_path):
    assert read(dated(tmp_path / "a.csv", 2011, 2012)).dates == ["2011-01-01 00:00:00", "2012-01-01 00:00:00"]


def test_a_stated_time_format(tmp_path):
    path = dated(tmp_path / "a.csv", "2019年1月30日 20h34")
    assert read(path, time_format="%Y年%m月%d日 %Hh%M").dates == ["2019-01-30 20:34:00"]


def test_one_late_date_decides_the_order_of_the_whole_file(tmp_path):
    path = dated(tmp_path / "a.csv", *["01/02/2024"] * 9000, "13/02/2024")
    assert read(path, cuts=3, day_first=False).dates[0] == "2024-02-01 00:00:00"


def test_a_file_that_cannot_tell_follows_the_setting_or_files_like_it(tmp_path):
    unclear = dated(tmp_path / "a.csv", "01/02/2024")
    day, month = dated(tmp_path / "b.csv", "13/02/2024"), dated(tmp_path / "c.csv", "02/14/2024")
    other = dated(tmp_path / "d.csv", "13/02/2024", header="sku,stars,time")
    assert read(unclear, day).dates[0] == read(unclear, day_first=True).dates[0] == "2024-02-01 00:00:00"
    assert read(unclear, month).dates[0] == read(unclear, day_first=False).dates[0] == "2024-01-02 00:00:00"
    for others in ([], [day, month], [other]):
        with pytest.raises(InputError, match=r"a\.csv: .*input\.day_first"):
            read(unclear, *others)


def test_dates_in_the_files_rarer_order_are_rejected(tmp_path):
    result = read(dated(tmp_path / "a.csv", *["13/02/2024"] * 30, "02/13/2024"))
    assert result.rejects == [("date in the other order", "month first")]


@pytest.mark.parametrize(("frequency", "start"), [("D", "01-30"), ("M", "01-01"), ("W", "01-28")])
def test_a_pandas_period_is_read_as_its_start(tmp_path, frequency, start):
    periods = pd.PeriodIndex(["2019-01-30", None], freq=frequency)
    pd.DataFrame({"item": "a", "rating": 5, "time": periods}).to_parquet(tmp_path / "r.parquet")
    result = read(tmp_path, max_malformed=0.5)
    assert (result.dates, result.rejects) == ([f"2019-{start} 00:00:00"], [("no time", "")])


def test_periods_are_seen_before_pandas_is_imported(tmp_path):
    frame = pd.DataFrame({"item": "a", "rating": 5, "time": pd.PeriodIndex(["2019-01"], freq="M")})
    frame.to_parquet(tmp_path / "r.parquet")
    script = (
        "import sys; from persuasion_core.ingest import plan, settings; from persuasion_core import storage;"
        "found = plan.plan_inputs(sys.argv[1:], settings.InputSettings(), storage.ArrowStorage());"
        "assert found.sources[0].layout.columns['time'].period == 'M'"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)


@pytest.mark.parametrize(("stamp", "clock"), [(201901302034, "20:34"), (2019013020, "20:00")])
def test_digits_down_to_the_minute_or_hour_are_no_unix_time(tmp_path, stamp, clock):
    expected = [f"2019-01-30 {clock}:00"] * 40
    dated(tmp_path / "a.csv", *[stamp] * 40)
    dated(tmp_path / "b.csv", 1548806400)
    assert read(tmp_path, cuts=3).dates == [*expected, "2019-01-30 00:00:00"]
    assert (
        read_table(pa.table({"item": ["a"] * 40, "rating": [5] * 40, "time": [stamp] * 40})).dates == expected
    )


@pytest.mark.parametrize("files", [1, 60])
def test_a_two_digit_year_in_front_is_not_taken_for_the_day(tmp_path, files):
    days = pd.date_range("2024-01-01", periods=60).strftime("%y-%m-%d")
    for number in range(files):
        dated(tmp_path / f"{number}.csv", *days[number::files])
    with pytest.raises(InputError, match=r"0\.csv: .*begins with the year"):
        read(tmp_path, cuts=2)
    assert read(tmp_path, time_format="%y-%m-%d").dates[0] == "2024-01-01 00:00:00"
    assert read(tmp_path, day_first=True, max_malformed=0.2).dates[0] == "2001-01-24 00:00:00"


@pytest.mark.parametrize("form", ["%d-%m-%y", "%m/%d/%y"])
def test_a_two_digit_year_at_the_end_is_read(tmp_path, form):
    days = pd.date_range("2001-01-01", "2025-12-31", freq="11D")
    assert read(dated(tmp_path / "a.csv", *days.strftime(form))).dates == [str(day) for day in days]
