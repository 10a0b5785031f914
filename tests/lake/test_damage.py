"""Files of the lake that are cut off, altered or gone."""

import errno
import json
import os
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

from persuasion_core import InputError, Lake, PersuasionError
from persuasion_core.storage import ArrowStorage
from tests.shop import assert_same_lakes, run, saved, shop


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Three nights."""
    folder = tmp_path_factory.mktemp("original")
    for night in range(3):
        run(saved(shop(20 + night), folder / "a.csv"), folder / "lake", allow_size_change=True)
    return folder / "lake"


@pytest.fixture
def source(original):
    return original.with_name("a.csv")


@pytest.fixture
def lake(original, tmp_path):
    return shutil.copytree(original, tmp_path / "lake", symlinks=True)


def file_of(lake, table):
    return lake / next(iter(Lake(lake).commit.files[table]))


def flipped(content, bit):
    changed = bytearray(content)
    changed[bit // 8] ^= 1 << bit % 8
    return bytes(changed)


def test_no_flipped_bit_of_a_table_reads_back(lake):
    path = file_of(lake, "items")
    content = path.read_bytes()
    for bit in np.random.default_rng(0).integers(8 * len(content), size=100).tolist():
        path.write_bytes(flipped(content, bit))
        with pytest.raises(PersuasionError, match=re.escape(f"{path} is damaged")):
            Lake(lake).read("items")


def test_a_large_table_is_checked_as_its_pages_are_read(lake, monkeypatch):
    monkeypatch.setattr("persuasion_core.lake.lake._MOST_CHECKED_ON_DISK", 0)
    path = file_of(lake, "sequences")
    path.write_bytes(flipped(path.read_bytes(), 8 * 1500))
    with pytest.raises(PersuasionError, match=re.escape(f"{path} is damaged")):
        Lake(lake).read("sequences")


def test_no_flipped_bit_of_a_commit_reads_back_as_another_value(lake):
    path, commit = lake / "commits/0000000003.json", Lake(lake).commit
    content, refused = path.read_bytes(), 0
    for bit in np.random.default_rng(0).integers(8 * len(content), size=300).tolist():
        path.write_bytes(flipped(content, bit))
        try:
            assert Lake(lake).commit == commit
        except InputError:
            refused += 1
    assert refused > 280


@pytest.mark.parametrize("table", ["items", "categories", "sequences"])
def test_the_next_run_names_a_damaged_table_and_replaces_it(lake, source, original, table):
    path = file_of(lake, table)
    content = path.read_bytes()
    path.write_bytes(content[:100] + bytes(len(content) // 20) + content[100 + len(content) // 20 :])
    outcome = run(source, lake)
    assert f"{path} is damaged" in outcome.commit.notes[-1]
    assert_same_lakes(lake, original)
    assert run(source, lake).unchanged


def test_spark_replaces_damaged_tables_and_staged_rows(run_staged, source, original, tmp_path):
    run_staged(source, lake := tmp_path / "lake")
    paths = [file_of(lake, "items"), max(lake.glob("staged/*/part-*"), key=os.path.getsize)]
    for path in paths:
        path.write_bytes(flipped(path.read_bytes(), 8 * 1000))
    commit = run_staged(source, lake).commit
    assert all(f"{path} is damaged" in " ".join(commit.notes) for path in paths)
    assert not commit.inputs[0].reused
    assert_same_lakes(lake, original)


def test_a_passing_read_error_is_not_taken_for_damage(lake, source, monkeypatch):
    def unreachable(*_):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    with monkeypatch.context() as patch:
        patch.setattr(ArrowStorage, "checksum", unreachable)
        with pytest.raises(PersuasionError, match=r"^\[Errno 5\] Input/output error$"):
            run(source, lake)
    assert run(source, lake).unchanged


def test_a_damaged_run_cannot_be_rolled_back_to(cli, lake):
    (path,) = lake.glob(f"runs/{Lake(lake).commit.previous_run}/items/*")
    path.write_bytes(flipped(path.read_bytes(), 999))
    assert f"{path} is damaged" in cli("rollback", lake).err
    assert Lake(lake).commit.sequence == 3


def test_prune_keeps_the_tables_of_a_lost_commit_until_it_is_told(cli, lake):
    newest = Lake(lake).commit.run_id
    (lake / "commits/0000000003.json").unlink()
    assert f"Kept the tables of run {newest}" in cli("prune", lake, "--keep", 1).err
    assert len(list(lake.glob(f"runs/{newest}/*/part-*"))) == len(Lake(lake).commit.files)
    assert "Removed 1 run" in cli("prune", lake, "--run", newest).err
    assert os.listdir(lake / "runs") == [Lake(lake).commit.run_id]


SPOILERS = {
    "cut off": lambda text: text[:200],
    "no keys": lambda _: '{"format_version": 1}',
    "a list": lambda _: "[]",
}


@pytest.mark.parametrize("spoil", SPOILERS.values(), ids=SPOILERS)
def test_a_damaged_old_commit_is_named_and_blocks_nothing(cli, lake, spoil):
    path = lake / "commits/0000000001.json"
    path.write_text(spoil(path.read_text()))
    listed = cli("runs", lake, "--json")
    assert [row["sequence"] for row in json.loads(listed.out)] == [3, 2]
    assert f"{path} is damaged, and is left out. Restore it" in listed.err
    assert cli("rollback", lake).code == cli("prune", lake, "--keep", 1).code == 0
    assert not path.exists()
    assert len(Lake(lake).read("items")) == 21


@pytest.mark.parametrize("remedy", ["run", "rollback"])
def test_a_damaged_current_commit_has_two_remedies(cli, lake, source, remedy):
    (path := lake / "commits/0000000003.json").write_text("{")
    for command in (["export", lake, "items"], ["prune", lake, "--keep", 1]):
        assert f"{path}, the current commit, is damaged" in cli(*command).err
    assert len(os.listdir(lake / "runs")) == 3
    if remedy == "run":
        assert str(path) in run(source, lake).commit.notes[-1]
    else:
        assert cli("rollback", lake).code == 0
    assert (Lake(lake).commit.sequence, len(Lake(lake).read("items"))) == (4, 22 if remedy == "run" else 21)


def test_a_long_list_of_inputs_stays_out_of_the_commit(cli, tmp_path):
    frame, lake = shop(), tmp_path / "lake"
    for number in range(101):
        saved(frame[number::101], tmp_path / "in" / f"{number}.csv")
    commit = run(tmp_path / "in", lake).commit
    assert (lake / "commits/0000000001.json").stat().st_size < 10_000
    assert {entry.uri for entry in Lake(lake).commit.inputs} == set(map(str, tmp_path.glob("in/*")))
    assert run(tmp_path / "in", lake).unchanged

    (lake / commit.inputs.path).write_bytes(b"damaged")
    assert replace(Lake(lake).commit, inputs=()) == replace(commit, inputs=())
    assert "Every input was parsed again" in run(tmp_path / "in", lake).commit.notes[-1]
    cli("prune", lake, "--keep", 1)
    assert len(os.listdir(lake / "runs")) == 1
