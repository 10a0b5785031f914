"""Writing a file that the user named."""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

lazy import pyarrow as pa

from persuasion_core.errors import InputError
lazy from persuasion_core.lake.commit import Commit
lazy from persuasion_core.lake.export import WRITERS
lazy from persuasion_core.lake.lake import Lake
lazy from persuasion_core.storage import temporary_name

_OF_A_LAKE = ("lake.json", "commits", "as-of", "runs", "current", "staged", "active")
_FILE_SETTINGS = (("incidents", "decisions"), ("input", "exclude"))


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the name `path` once it is whole, so that a failure leaves the old one as it was."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    path = path.resolve()
    for part in (path, *path.parents):
        if part.name in _OF_A_LAKE and (part.parent / "lake.json").is_file():
            raise InputError(f"{path} is among the files of the lake {part.parent}. Write somewhere else.")
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = Path(temporary_name(str(path)))
    try:
        with temporary.open("wb") as file:
            if path.exists():
                shutil.copymode(path, temporary)
            yield file
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def spare_inputs(path: Path, lake: Lake) -> None:
    """Refuse to replace a file that any of the lake's runs read."""
    if path.is_file() and any(_was_read(path.resolve(), commit) for commit in lake.runs()):
        raise InputError(f"{path} is an input of the lake {lake.path}. Write somewhere else.")


def _was_read(file: Path, commit: Commit) -> bool:
    """Where a commit does not say which folder a file was in, its name is enough."""
    size = file.stat().st_size
    for entry in commit.inputs:
        # An input may have been moved since, and the first release did not record where it was.
        looks_alike = Path(entry.name).name == file.name and (entry.size == size or not entry.uri)
        if looks_alike or _local(entry.uri) == file:
            return True
    named = (commit.settings.get(section, {}).get(name) for section, name in _FILE_SETTINGS)
    return any(
        _local(name) == file or (not Path(name).is_absolute() and Path(name).name == file.name)
        for name in filter(None, named)
    )


def _local(uri: str) -> Path:
    return Path(re.sub("^file:/*/", "/", uri)).resolve()


def write_table(path: Path, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    """Write rows in the format that the name's ending asks for."""
    if path.suffix.lower() not in WRITERS:
        raise InputError(f"{path}: the name must end in one of {', '.join(WRITERS)}.")
    with replacing(path) as file:
        WRITERS[path.suffix.lower()](schema, batches, file)
