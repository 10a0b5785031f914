"""Reading the file that `input.exclude` names."""

import csv
import hashlib
import io
from typing import NamedTuple

import pyarrow as pa

from persuasion_core.errors import InputError
from persuasion_core.ingest import columns, strings
from persuasion_core.ingest.settings import NO_SETTING, InputSettings
from persuasion_core.storage import Storage


class Exclusions(NamedTuple):
    """The ids to leave out, by role. `digest` changes with the file's content."""

    ids: dict[str, pa.Array]
    digest: str = "none"


def read_exclusions(settings: InputSettings, storage: Storage) -> Exclusions:
    """The columns of review ids and of users in a CSV file, if one is named."""
    if not settings.exclude:
        return Exclusions({})
    try:
        content = storage.read(storage.resolve(settings.exclude))
        text = content.decode("utf-8-sig").strip()
        delimiter = max(",;\t|", key=text.partition("\n")[0].count)
        header, *records = list(
            csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, strict=True)
        ) or [[]]
        named = {role: name for role in ("user", "review_id") if (name := getattr(settings, role)) != "none"}
        found, _ = columns.choose(header, named, InputSettings())
        cells = {
            role: [row[at] for row in records for at in found[role] if at < len(row)]
            for role in ("review_id", "user")
            if role in found
        }
        ids = {role: strings.as_ids(pa.array(values, pa.string())) for role, values in cells.items()}
        if not ids:
            raise ValueError("its header has no column review_id or user_id")
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(
            f"{settings.exclude} (input.exclude) cannot be read: {error}. {NO_SETTING}"
        ) from None
    listed = {role: values.filter(~strings.among(values, strings.MISSING)) for role, values in ids.items()}
    return Exclusions(
        {r: values for r, values in listed.items() if len(values)}, hashlib.sha256(content).hexdigest()
    )
