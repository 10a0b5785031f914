"""Running programs as a user would, with this environment active."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
ENV = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def call(*command, env=ENV, **options):
    return subprocess.run(
        list(map(str, command)), env=env, capture_output=True, text=True, check=False, **options
    )


def must(*command, **options):
    done = call(*command, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done
