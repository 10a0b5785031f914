"""Reading the file that `input.exclude` names."""

from typing import NamedTuple

import pyarrow as pa

from persuasion_core.errors import InputError
from persuasion_core.ingest import columns, strings
from persuasion_core.ingest.kept_lists import read_list
from persuasion_core.ingest.settings import NO_SETTING, InputSettings
from persuasion_core.storage import Storage

_MOST_MB = 256


class Exclusions(NamedTuple):
    """The ids to leave out, by role. `digest` changes with the file's content."""

    ids: dict[str, pa.Array]
    digest: str = "none"


def read_exclusions(settings: InputSettings, storage: Storage) -> Exclusions:
    """The columns of review ids and of users in a CSV file, if one is named."""
    if not settings.exclude:
        return Exclusions({})
    digest, header, rows = read_list(settings.exclude, "input.exclude", storage, _MOST_MB, any)
    named = {role: name for role in ("user", "review_id") if (name := getattr(settings, role)) != "none"}
    found, _ = columns.choose(header, named, InputSettings())
    if not (roles := [role for role in ("review_id", "user") if role in found]):
        raise InputError(
            f"{settings.exclude} (input.exclude) needs a column review_id or user_id. {NO_SETTING}"
        )
    listed = {}
    for role in roles:
        cells = [row[at] for row in rows.values() for at in found[role] if at < len(row)]
        try:
            ids = strings.as_ids(pa.array(cells, pa.string()))
        except strings.RoundedError as error:
            raise InputError(f"{settings.exclude} (input.exclude): its {error}. {NO_SETTING}") from None
        listed[role] = ids.filter(~strings.among(ids, strings.MISSING))
    return Exclusions({role: ids for role, ids in listed.items() if len(ids)}, digest)
