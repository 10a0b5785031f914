"""Each refusal ends with a setting that gives the right result when pasted in, or says that there is none."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

from persuasion_core import Lake, Settings, analyze
from persuasion_core.errors import InputError
from persuasion_core.ingest.settings import NO_SETTING
from persuasion_core.pipeline.job import run_job
from tests.shop import saved

RANDOM = np.random.default_rng(0)
SIZE = 600
TRUE = pd.DataFrame(
    {
        "item": RANDOM.choice(list("abcdef"), SIZE),
        "rating": RANDOM.choice([1, 2, 3, 4, 5], SIZE, p=[0.1, 0.1, 0.2, 0.2, 0.4]),
        "date": pd.Timestamp("2020-01-01") + pd.to_timedelta(np.sort(RANDOM.integers(0, 300, SIZE)), "D"),
    }
)
USERS, LATE = [f"u{n}" for n in range(SIZE)], TRUE.date >= "2020-06-01"
HALF = np.arange(SIZE) % 2 == 0


def files(*frames):
    return lambda folder: [saved(frame, folder / f"{n}.csv") for n, frame in enumerate(frames)]


def workbook(folder):
    with pd.ExcelWriter(folder / "r.xlsx") as book:
        TRUE[:5].to_excel(book, sheet_name="Sample")
        TRUE.to_excel(book, sheet_name="All reviews")


def published(folder, *settings):
    lake = folder / "lake"
    commit = run_job([str(folder)], str(lake), Settings.load(None, settings), in_memory=True).commit
    return Lake(lake).read("items").set_index("item_id").sort_index(), commit


def assert_true(items, true=TRUE):
    by_item = true.groupby("item").rating
    assert items.n_ratings.to_dict() == by_item.size().to_dict()
    assert items.extrinsic_score.to_dict() == pytest.approx(by_item.mean().to_dict(), abs=1e-6)


MENDED = {
    "two stores": files(TRUE.assign(score=TRUE.rating.where(HALF), rating=TRUE.rating.mask(HALF))),
    "a file an item": lambda folder: [
        saved(f.drop(columns="item"), folder / f"{i}.csv") for i, f in TRUE.groupby("item")
    ],
    "a foreign key": files(TRUE.assign(rating_id=TRUE.rating)),
    "a constant id": files(TRUE.assign(review_id="r", user=USERS)),
    "row numbers": files(*(part.assign(review_id=range(1, 301)) for part in (TRUE[:300], TRUE[300:]))),
    "rounded ids": files(TRUE.assign(review_id=2.0**60 + np.arange(SIZE))),
    "overlapping exports": files(TRUE[TRUE.date < "2020-08"], TRUE[TRUE.date >= "2020-03"], TRUE[LATE]),
    "placeholder times": files(pd.concat([TRUE, TRUE[:90].assign(date=pd.Timestamp(0))])),
    "sheets": workbook,
    "no header": lambda folder: TRUE.to_csv(folder / "r.csv", header=False, index=False),
    "UTF-16 without its mark": lambda folder: TRUE.to_csv(folder / "r.csv", encoding="utf-16-le"),
    "a stray quote": lambda folder: TRUE.assign(text=['"a', *"b" * (SIZE - 1)]).to_csv(
        folder / "r.csv", quoting=3
    ),
}


@pytest.mark.parametrize("case", MENDED)
def test_the_last_setting_of_a_refusal_gives_the_right_result(tmp_path, case):
    MENDED[case](tmp_path)
    with pytest.raises(InputError) as refusal:
        published(tmp_path)
    settings = shlex.split(re.search(r"( --set [\w.]+=('[^']*'|\S+))+$", str(refusal.value))[0])[1::2]
    assert_true(published(tmp_path, *settings)[0])


@pytest.mark.parametrize(
    "make",
    [
        files(TRUE.assign(item=2.0**60 + np.arange(SIZE) % 100)),
        lambda folder: TRUE.assign(item=2.0**60 + np.arange(SIZE) % 100).to_parquet(folder / "r.parquet"),
        lambda folder: TRUE.assign(item=[("a", "b")] * SIZE).to_parquet(folder / "r.parquet"),
        lambda folder: TRUE.to_csv(folder / "r.zip"),
        lambda folder: TRUE.to_csv(folder / "r.csv.gz", compression=None),
        files(TRUE.assign(rating="")),
    ],
)
def test_a_refusal_says_if_no_setting_helps(tmp_path, make):
    make(tmp_path)
    with pytest.raises(InputError, match=f"{NO_SETTING}$"):
        published(tmp_path)


def test_rival_columns_are_each_offered_with_their_values(tmp_path):
    files(TRUE.assign(timestamp="2024-03-02"))(tmp_path)
    with pytest.raises(InputError, match=r"input.time=date +\('2020-01-0.*\n.*input.time=timestamp +\('2024"):
        published(tmp_path)


@pytest.mark.parametrize(
    "later",
    [2 * TRUE.rating - HALF, 1 * (TRUE.rating > 3), np.where(TRUE.rating > 3, "up", "down")],
    ids=["ten", "0 and 1", "words"],
)
def test_a_change_of_scale_is_dated(tmp_path, later):
    files(TRUE.assign(rating=TRUE.rating.astype(object).mask(LATE, later)))(tmp_path)
    with pytest.raises(InputError, match=r"scale seems to change on 2020-0(5-[23]|6-0)"):
        published(tmp_path)


@pytest.mark.parametrize("halved", [np.arange(SIZE) % 100 == 0, LATE & HALF], ids=["rare", "late"])
@pytest.mark.parametrize("settings", [(), ("scale.low=1", "scale.high=5", "scale.levels=5")])
def test_half_stars_among_whole_ones_count_as_given(tmp_path, halved, settings):
    files(true := TRUE.assign(rating=TRUE.rating - 0.5 * halved))(tmp_path)
    items, commit = published(tmp_path, *settings)
    assert_true(items, true)
    assert commit.scale.levels == (10 if halved.mean() > 0.05 and not settings else 5)


def test_an_items_average_is_not_taken_for_its_ratings(tmp_path):
    files(true := TRUE.assign(rating=TRUE.item.map(dict(zip("abcdef", [2, 3, 4, 4, 3, 5], strict=True)))))(
        tmp_path
    )
    with pytest.raises(InputError, match=r"item's average.*input\.accept=constant_ratings"):
        published(tmp_path)
    assert_true(published(tmp_path, "input.accept=constant_ratings")[0], true)


def test_an_unknown_placeholder_author_is_anonymous(tmp_path):
    true = TRUE.assign(date=TRUE.date.dt.strftime("%Y-%m-01"), author=np.where(HALF, "Kunde", USERS))
    files(pd.concat([true, true[1:2]]))(tmp_path)
    items, commit = published(tmp_path)
    assert_true(items)
    assert any("placeholder" in note and "300" in note for note in commit.notes)


@pytest.mark.parametrize("parts", [2, 40])
def test_parts_of_one_export_do_not_overlap_however_dense(tmp_path, parts):
    true = TRUE.assign(date=TRUE.date.dt.strftime("%Y-%m-01")).sample(frac=1, random_state=0)
    files(*(true[part::parts] for part in range(parts)))(tmp_path)
    assert_true(published(tmp_path)[0])


def test_only_and_exclude_are_counted_and_a_changed_list_is_read_again(tmp_path):
    true = TRUE.assign(user_id=USERS, review_id=range(7000, 7000 + SIZE), verified=np.where(HALF, "Y", "n"))
    files(true)(tmp_path)
    settings = ("input.only=Verified=y,yes", f"input.exclude={tmp_path}/banned.csv")
    for listed, gone in (
        ("user_id\nu0\nu1\n", [0]),
        ("sep=;\nwhy;review_id;user_id\nspam;7002.0;\nbot;;u4\n", [2, 4]),
    ):
        (tmp_path / "banned.csv").write_text(listed)
        items, commit = published(tmp_path, *settings)
        assert_true(items, true[HALF].drop(gone))
        assert commit.counts.rejected == {
            "left out by input.only": 300,
            "left out by input.exclude": len(gone),
        }
    assert analyze(true, Settings.load(None, settings)).counts == commit.counts
    for wrong, message in (("input.only=paid=1", "no column 'paid'"), ("input.user=none", "lists a user")):
        with pytest.raises(InputError, match=message):
            published(tmp_path, *settings, wrong)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.concat({"reviews": TRUE}, axis=1), "several levels"),
        (TRUE.assign(item=pd.Series(["a\udce9"] * SIZE, dtype=object)), "not Unicode"),
        (TRUE.assign(item=[1, "a\udce9"] * 300), "not Unicode"),
        (TRUE.assign(item=2.0**60), "rounded"),
        (TRUE.assign(item=[("a", "b")] * SIZE), "type that cannot be read"),
    ],
)
def test_analyze_refuses_odd_frames_plainly(frame, message):
    with pytest.raises(InputError, match=message):
        analyze(frame)


def test_analyze_takes_a_column_that_is_also_in_the_index():
    frame = TRUE.set_index("item", drop=False).set_index("date", append=True)
    assert_true(analyze(frame).items.set_index("item_id"))


def test_rare_low_ratings_that_come_late_are_no_change_of_scale(tmp_path):
    early, late = [10, 10, 1, 10] * 3 + [9, 8] * 10, [10, 9, 8, 9, 7] * 113 + [3, 4, 6]
    true = TRUE.assign(rating=early + late, date=pd.date_range("2000-01-01", periods=SIZE, freq="10D"))
    files(true)(tmp_path)
    assert_true(published(tmp_path)[0], true)


def test_ratings_that_turn_poor_are_no_change_of_scale(tmp_path):
    true = TRUE.assign(rating=1 + np.random.default_rng(0).binomial(9, np.where(LATE, 0.2, 0.75)))
    files(true)(tmp_path)
    assert_true(published(tmp_path)[0], true)


def test_a_stray_rating_does_not_hide_a_change_of_scale():
    many = pd.concat([TRUE] * 5, ignore_index=True)
    many["rating"] = many.rating.mask(many.date >= "2020-06-01", 2 * many.rating - many.index % 2)
    many.loc[100, "rating"] = 9
    with pytest.raises(InputError, match=r"scale seems to change on 2020-06-0"):
        analyze(many)
