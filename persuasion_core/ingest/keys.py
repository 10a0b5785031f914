"""User and review ids as the fingerprints by which repeats are found."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from persuasion_core.hashing import fingerprint
from persuasion_core.ingest import strings

# Names and ids that many reviews share.
PLACEHOLDERS = (
    *strings.MISSING,
    *("0", "-1", "undefined", "00000000-0000-0000-0000-000000000000"),
    *("anonymous", "anon", "anonym", "anonyme", "anonymous user", "unknown", "guest", "user"),
    *("customer", "a customer", "amazon customer", "kindle customer", "verified buyer", "verified customer"),
    *("a tripadvisor member", "lass=", "a google user", "deleted", "[deleted]", "deleted user"),
)
_SALTS = {"user": b"", "review_id": b"review"}

Keys = dict[str, NDArray[np.uint64]]  # by role; 0 where a row has no id, or a placeholder


def read_keys(fields: dict[str, pa.Array], salt: bytes) -> Keys:
    """The fingerprints of whichever of the two ids the source has."""
    keys = {}
    for role in (role for role in _SALTS if role in fields):
        keys[role] = fingerprint(fields[role], salt + _SALTS[role])
        keys[role][strings.among(fields[role], PLACEHOLDERS)] = 0
    return keys
