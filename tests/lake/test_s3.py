"""The commands without a JVM, on a stand-in for S3 that listens on loopback."""

import boto3
import pytest
from moto.server import ThreadedMotoServer

from persuasion_core.storage import ArrowStorage
from tests.commands import ENV, must
from tests.shop import run, saved, shop


@pytest.fixture
def endpoint():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()


def client_of(endpoint):
    return boto3.client(
        "s3", "us-east-1", endpoint_url=endpoint, aws_access_key_id="a", aws_secret_access_key="b"
    )


def settings_for(endpoint):
    place = {"AWS_ENDPOINT_URL": endpoint, "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true"}
    return place | {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b"}


def test_a_lake_is_read_by_the_uri_that_spark_was_given(tmp_path, endpoint):
    run(saved(shop(), tmp_path / "a.csv"), lake := tmp_path / "my lake")
    client = client_of(endpoint)
    client.create_bucket(Bucket="shop")
    for file in filter(lambda path: path.is_file(), lake.rglob("*")):
        client.upload_file(str(file), "shop", str(file.relative_to(tmp_path)))
    env = ENV | settings_for(endpoint)
    for command, argument in (("export", "items"), ("show", "0007")):
        local, remote = (
            must("persuasion", command, where, argument, env=env).stdout
            for where in (lake, "s3a://shop/my lake")
        )
        assert "0007" in local
        assert remote == local


def test_arrow_does_the_drivers_work_for_a_client_with_no_hadoop(endpoint, monkeypatch):
    for name, value in settings_for(endpoint).items():
        monkeypatch.setenv(name, value)
    client_of(endpoint).create_bucket(Bucket="client")
    storage = ArrowStorage()
    for name in ("in/day=1/a.csv", "in/day=2/a.csv", "in/notes.txt"):
        storage.publish(f"s3a://client/{name}", b"first")
    with pytest.raises(FileExistsError):
        storage.publish("s3a://client/in/notes.txt", b"second")
    storage.rename("s3a://client/in/day=2/a.csv", "s3a://client/in/day=2/b.csv")
    assert storage.read("s3a://client/in/notes.txt") == b"first"
    assert len(storage.list("s3a://client/in")) == 3
    found = [file.uri.removeprefix("s3a://client/in/") for file in storage.list("s3a://client/in/day=*")]
    assert found == ["day=1/a.csv", "day=2/b.csv"]
