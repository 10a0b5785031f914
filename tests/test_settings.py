from pathlib import Path

import pytest

from persuasion_core import InputError, Settings


def test_overrides_win_over_the_file(tmp_path):
    (tmp_path / "a.toml").write_text("\ufeffseed = 3\r\n[cascade]\r\nmax_reads = 30\r\nmin_ratings = 40\r\n")
    settings = Settings.load(
        tmp_path / "a.toml", ["cascade.max_reads = 50", "input.item=007", "input.day_first=true"]
    )
    assert (settings.seed, settings.cascade.max_reads, settings.cascade.min_ratings) == (3, 50, 40)
    assert (settings.input.item, settings.input.day_first) == ("007", True)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("cascade.max_read=3", "Did you mean 'cascade.max_reads'"),
        ("estimator=paper", "Did you mean 'herding.estimator'"),
        ("cascade.max_reads=51", "cascade.max_reads cannot be '51'.* 50"),
        ("herding.estimator=wang", "'default' or 'paper'"),
        ("lake.change=nan", "lake.change cannot be"),
        ("scale.low=inf", "scale.low cannot be"),
        ("seed", "KEY=VALUE"),
    ],
)
def test_a_wrong_setting_is_named(override, message):
    with pytest.raises(InputError, match=message):
        Settings.load(None, [override])


def test_a_wrong_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"none\.toml: No such file"):
        Settings.load(tmp_path / "none.toml")
    (tmp_path / "bad.toml").write_text("seed: 1")
    with pytest.raises(InputError, match=r"bad\.toml is not .*line 1"):
        Settings.load(tmp_path / "bad.toml")


def test_each_paper_has_its_own_settings():
    conf = Path(__file__).parents[1] / "conf"
    assert Settings.load(conf / "wang.toml").herding.estimator == "paper"
    assert Settings.load(conf / "xie.toml").cascade.min_ratings > Settings().cascade.min_ratings
