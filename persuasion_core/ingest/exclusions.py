"""Reading the file that `input.exclude` names."""

from typing import NamedTuple

import pyarrow as pa

from persuasion_core.errors import InputError
from persuasion_core.ingest import columns, strings
from persuasion_core.ingest.kept_lists import read_list
from persuasion_core.ingest.settings import NO_SETTING, InputSettings
from persuasion_core.storage import Storage

_ROLES = ("user", "review_id")
_MOST_MB = 256


class Exclusions(NamedTuple):
    """The ids to leave out, by role. `digest` changes with the file's content."""

    ids: dict[str, pa.Array]
    digest: str = "none"


def read_exclusions(settings: InputSettings, storage: Storage) -> Exclusions:
    """The columns of review ids and of users in a CSV file, if one is named."""
    if not settings.exclude:
        return Exclusions({})
    named = {role: name for role in _ROLES if (name := getattr(settings, role)) != "none"}

    def roles_in(header: list[str]) -> columns.Found:
        return {
            role: at
            for role, at in columns.choose(header, named, InputSettings())[0].items()
            if role in _ROLES
        }

    file = read_list(settings.exclude, "input.exclude", storage, _MOST_MB, roles_in)
    if not file.header:
        raise InputError(f"{file.name} needs a column review_id or user_id. {NO_SETTING}")
    ids = {role: pa.concat_arrays(map(file.ids, places)) for role, places in roles_in(file.header).items()}
    listed = {role: values.filter(~strings.among(values, strings.MISSING)) for role, values in ids.items()}
    return Exclusions({role: values for role, values in listed.items() if len(values)}, file.digest)
