import numpy as np
import pandas as pd
import pytest

from persuasion_core import Lake
from tests.shop import run


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_cascade_dump_is_read_back_and_its_gamma_found(cli, tmp_path, suffix):
    options = ["--model", "cascade", "--gamma", 0.5, "--items", 101, "--ratings", 30_001, "--categories", 2]
    assert cli("simulate", tmp_path / f"a.{suffix}", *options, "--alpha", "0.2,0.3,0.5").code == 0
    commit = run(tmp_path / f"a.{suffix}", tmp_path / "lake").commit
    assert (commit.counts.kept, commit.rows["items"], commit.scale.high) == (30_001, 101, 3)
    assert Lake(tmp_path / "lake").read("categories")["gamma_pooled"].tolist() == pytest.approx(
        [0.5, 0.5], abs=0.05
    )
    assert (tmp_path / f"a.truth.{suffix}").exists()


def test_a_herding_dump_comes_with_its_truth(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("persuasion_core.studies.simulate._CHUNK_RATINGS", 50_000)
    cli("simulate", tmp_path / "a.csv")
    run(tmp_path / "a.csv", tmp_path / "lake")
    items = Lake(tmp_path / "lake").read("items").merge(pd.read_csv(tmp_path / "a.truth.csv"), on="item_id")
    ours, plain = (
        np.mean((items[name] - items["true_score"]) ** 2) ** 0.5
        for name in ("intrinsic_score", "extrinsic_score")
    )
    assert len(items) == 3000
    assert ours < 0.7 * plain


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "cascade", "--alpha", "0.5,0.6"], "alpha"),
        (["--model", "cascade", "--alpha", "half"], "--alpha takes numbers"),
        (["--model", "cascade", "--gamma", "1.5"], "gamma must be"),
        (["--gamma", "0.5"], "belongs to --model cascade"),
        (["--items", 10**20], "Invalid value for '--items'"),
        (["--ratings", 10**20], "raise --items"),
        (["--items", "10", "--ratings", "5"], "each item a rating"),
    ],
)
def test_bad_parameters_write_nothing(cli, tmp_path, options, message):
    result = cli("simulate", tmp_path / "a.csv", *options)
    assert result.code == 2
    assert message in result.err
    assert not list(tmp_path.iterdir())
