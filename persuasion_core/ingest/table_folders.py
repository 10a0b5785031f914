"""Refusing the data files of a Delta, Hudi or Iceberg table, which still hold its deleted rows."""

import re
from collections.abc import Iterable
from contextlib import suppress

from persuasion_core.errors import InputError
from persuasion_core.ingest.settings import NO_SETTING
from persuasion_core.storage import Storage

_LOGS = {"_delta_log": "a Delta", ".hoodie": "a Hudi"}


def refuse_table_files(path: str, uris: Iterable[str], storage: Storage) -> None:
    """Raise if any Parquet file that `path` gave lies in a table's folder, however far below it."""
    for folder in sorted({folder for uri in uris if uri.endswith(".parquet") for folder in _above(uri)}):
        with suppress(OSError):  # the folders above an input may be closed to this user
            if kind := _kind_of_table(folder, storage):
                raise InputError(
                    f"{path}: these files belong to {kind} table, and also hold its deleted rows. "
                    f"Read it as table:NAME. {NO_SETTING}"
                )


def _above(uri: str) -> list[str]:
    """Every folder above a file, up to the root of its disk or bucket."""
    return [uri[: slash.start()] for slash in re.finditer(r"(?<![:/])/", uri)]


def _kind_of_table(folder: str, storage: Storage) -> str | None:
    for log, kind in _LOGS.items():
        if storage.exists(f"{folder}/{log}"):
            return kind
    if folder.endswith("/data"):
        beside = storage.list(folder.removesuffix("data") + "metadata", pattern=False)
        if any(re.search(r"\.metadata\.json(\.gz)?$", file.uri) for file in beside):
            return "an Iceberg"
    return None
