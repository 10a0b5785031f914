"""The code and libraries that a process runs with."""

import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata, resources
from importlib.resources.abc import Traversable

from persuasion_core.version import __version__

LIBRARIES = ("numpy", "scipy", "numba", "pyarrow", "pandas")


@cache
def versions() -> dict[str, str]:
    """Everything that the driver and the executors must share, and that a lake's results depend on."""
    digest = hashlib.sha256(b"".join(_sources(resources.files("persuasion_core")))).hexdigest()[:12]
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    own = {"persuasion": __version__, "code": digest, "python": python}
    return own | {name: metadata.version(name) for name in LIBRARIES}


def _sources(folder: Traversable) -> Iterator[bytes]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.is_dir():
            yield from _sources(entry)
        elif entry.name.endswith(".py"):
            yield entry.read_bytes()
