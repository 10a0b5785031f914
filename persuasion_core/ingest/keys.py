"""User and review ids as the fingerprints by which repeats are found."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.errors import InputError
from persuasion_core.ingest import strings
from persuasion_core.ingest.fingerprint import fingerprint
from persuasion_core.ingest.hints import ROUNDED
from persuasion_core.ingest.source import Source

# Names and ids that many reviews share.
PLACEHOLDERS = (
    *strings.MISSING,
    *("-1", "-1.0", "undefined", "00000000-0000-0000-0000-000000000000"),
    *("anonymous", "anon", "anonym", "anonyme", "anonymous user", "unknown", "guest", "user"),
    *("customer", "a customer", "amazon customer", "kindle customer", "verified buyer", "verified customer"),
    *("a tripadvisor member", "lass=", "a google user", "deleted", "[deleted]", "deleted user"),
)
_SALTS = {"user": b"", "review_id": b"review"}

Keys = dict[str, NDArray[np.uint64]]  # by role; 0 where a row has no id, or a placeholder


def read_keys(source: Source, fields: dict[str, pa.Array], salt: bytes) -> Keys:
    """The fingerprints of whichever of the two ids the source has."""
    keys = {}
    for role in (role for role in _SALTS if role in fields):
        ids = strings.as_bytes(fields[role])
        text = (ids.buffers()[2] or pa.py_buffer(b"")).to_pybytes()  # searched far faster than the rows
        if b"+" in text and b"E+" in text and _any_rounded(ids):
            raise InputError(
                f"{source.name}: a spreadsheet has rounded the ids in {source.layout.columns[role].name!r} "
                "to numbers like 1.23E+12, so different reviews would merge. Export it again with that "
                f"column formatted as text, or do without it: --set input.{role}=none."
            )
        ids = _without_point(ids) if b"." in text else ids
        zero = () if role == "review_id" and source.layout.ids_from_zero else ("0",)
        keys[role] = fingerprint(ids, salt + _SALTS[role])
        keys[role][strings.among(ids, (*PLACEHOLDERS, *zero))] = 0
    return keys


def _any_rounded(ids: pa.Array) -> bool:
    suspects = ids.filter(pc.equal(pc.binary_slice(ids, -4, -2), b"E+"))
    return bool(pc.match_substring_regex(suspects, f"^{ROUNDED}$").true_count)


def _without_point(ids: pa.Array) -> pa.Array:
    """pandas writes 7003 as 7003.0 as soon as one id in the column is missing."""
    pointed = pc.ends_with(ids, ".0")
    if not pointed.true_count:
        return ids
    whole = pc.binary_slice(ids, 0, -2)
    return pc.if_else(pc.and_(pointed, pc.ascii_is_decimal(whole.view(pa.string()))), whole, ids)
