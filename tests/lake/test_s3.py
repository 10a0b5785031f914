"""The commands without a JVM, on a stand-in for S3 that listens on loopback."""

import boto3
import pytest
from moto.server import ThreadedMotoServer

from tests.commands import ENV, must
from tests.shop import run, saved, shop


@pytest.fixture
def endpoint():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()


def test_a_lake_is_read_by_the_uri_that_spark_was_given(tmp_path, endpoint):
    run(saved(shop(), tmp_path / "a.csv"), lake := tmp_path / "my lake")
    client = boto3.client(
        "s3", "us-east-1", endpoint_url=endpoint, aws_access_key_id="a", aws_secret_access_key="b"
    )
    client.create_bucket(Bucket="shop")
    for file in filter(lambda path: path.is_file(), lake.rglob("*")):
        client.upload_file(str(file), "shop", str(file.relative_to(tmp_path)))
    env = ENV | {"AWS_ENDPOINT_URL": endpoint, "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true"}
    env |= {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b"}
    for command, argument in (("export", "items"), ("show", "0007")):
        local, remote = (
            must("persuasion", command, where, argument, env=env).stdout
            for where in (lake, "s3a://shop/my lake")
        )
        assert "0007" in local
        assert remote == local
