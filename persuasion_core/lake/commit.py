"""What the lake records about one run."""

import json
from dataclasses import asdict, dataclass
from typing import Any, Self

from persuasion_core.errors import InputError
from persuasion_core.scale import Scale

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Counts:
    """Where every record went: records = kept + repeats + later + rejected."""

    records: int
    kept: int
    repeats: int
    later: int  # after the as-of day
    rejected: dict[str, int]  # by reason

    @property
    def n_rejected(self) -> int:
        """Rejected records, whatever the reason."""
        return sum(self.rejected.values())


@dataclass(frozen=True)
class Input:
    """A file or table that a run read, and where its parsed rows are staged."""

    name: str
    format: str
    description: str  # the format with the columns that were chosen
    role: str
    size: int
    records: int
    tag: str  # changes with the file, the way it is read and the package's code
    batch: str  # the folder under `staged/`
    slot: int  # the number that its rows carry in that batch
    reused: bool  # parsed by an earlier run
    tally: str
    uri: str = ""  # where it was; the first release did not record that


@dataclass(frozen=True)
class Commit:
    """A published run. Paths are relative to the lake, and map to their size in bytes."""

    run_id: str
    published_at: str
    previous_run: str | None
    as_of: str | None
    scale: Scale
    counts: Counts
    rows: dict[str, int]  # by table
    files: dict[str, dict[str, int]]  # by table
    staged: dict[str, dict[str, int]]  # by batch
    inputs: tuple[Input, ...]
    skipped: dict[str, str]  # file name: reason
    notes: tuple[str, ...]
    settings: dict[str, Any]
    versions: dict[str, str]
    timings: dict[str, float]  # seconds by stage
    sequence: int = 0  # 0 for an as-of run
    rollback: bool = False
    format_version: int = FORMAT_VERSION

    def to_json(self) -> bytes:
        """The commit file's content."""
        return json.dumps(asdict(self), indent=1).encode()

    @classmethod
    def from_json(cls, content: bytes, uri: str) -> Self:
        """The inverse of `to_json`."""
        fields = versioned(content, uri)
        fields["scale"], fields["counts"] = Scale(**fields["scale"]), Counts(**fields["counts"])
        fields["inputs"] = tuple(Input(**entry) for entry in fields["inputs"])
        fields["notes"] = tuple(fields["notes"])
        return cls(**fields)


def versioned(content: bytes, uri: str) -> dict[str, Any]:
    """Parse one of the lake's JSON files, unless a later release wrote it."""
    try:
        fields: dict[str, Any] = json.loads(content)
        newer = fields["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{uri} is damaged, or is not part of a persuasion lake.") from None
    if newer:
        raise InputError(
            f"{uri} has lake format {fields['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade persuasion to open it."
        )
    return fields
