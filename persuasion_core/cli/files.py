"""Writing a file that the user named."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from persuasion_core.errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the name `path` once it is whole, so that a failure leaves the old one as it was."""
    from persuasion_core.storage import temporary_name

    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    path = path.resolve()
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


def write_table(path: Path, schema: "pa.Schema", batches: Iterable["pa.RecordBatch"]) -> None:
    """Write rows in the format that the name's ending asks for."""
    from persuasion_core.lake.export import WRITERS

    if path.suffix.lower() not in WRITERS:
        raise InputError(f"{path}: the name must end in one of {', '.join(WRITERS)}.")
    with replacing(path) as file:
        WRITERS[path.suffix.lower()](schema, batches, file)
