"""At a URI each request is a wait, so their number must not grow with the lake's age."""

from collections import Counter

from persuasion_core.hadoop import HadoopStorage
from persuasion_core.storage import ArrowStorage
from tests.shop import at_uri, run, saved, shop


def test_a_night_asks_as_much_of_an_old_lake_as_of_a_young_one(tmp_path, monkeypatch):
    requests, nights = Counter(), []

    def counted(name):
        method = getattr(ArrowStorage, name)
        return lambda *arguments, **options: requests.update([name]) or method(*arguments, **options)

    for name in ("list", "read", "checksum", "write", "delete"):
        monkeypatch.setattr(ArrowStorage, name, counted(name))
    for night in range(5):
        requests.clear()
        run(saved(shop(12).assign(user_id=night), tmp_path / "a.csv"), tmp_path / "lake")
        nights.append(dict(requests))
    assert nights[4] == nights[1]
    assert sum(nights[4].values()) < 60


def test_hadoop_lists_what_a_disk_does(spark, tmp_path):
    for name in ("a.csv", "day=1/b.csv", "day=2/deep/er/c.csv", "[odd]/d.csv"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    for path, number in {"": 4, "a.csv": 1, "day=*": 2, "*/b.csv": 1, "[odd]": 1, "no": 0, "no/*": 0}.items():
        on_disk = [(at_uri(file.uri), file.size) for file in ArrowStorage().list(str(tmp_path / path))]
        assert [
            (file.uri, file.size) for file in HadoopStorage(spark).list(at_uri(tmp_path / path))
        ] == on_disk
        assert len(on_disk) == number
