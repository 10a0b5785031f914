"""Running programs as a user would, with this environment active."""

import os
import socket
import subprocess
import sys
from pathlib import Path

from tests.shop import MOUNT

ROOT = Path(__file__).parents[1]
ENV = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def call(*command, env=ENV, **options):
    return subprocess.run(
        list(map(str, command)), env=env, capture_output=True, text=True, check=False, **options
    )


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def with_mount(folder):
    """Make this a HADOOP_CONF_DIR with the tests' viewfs mount."""
    setting = "<property><name>{}</name><value>{}</value></property>".format(*MOUNT)
    (folder / "core-site.xml").write_text(f"<configuration>{setting}</configuration>")
    return folder


def must(*command, **options):
    done = call(*command, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done
