"""What the lake records about one run."""

import gzip
import json
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

from persuasion_core.errors import InputError
from persuasion_core.scale import Scale
from persuasion_core.storage import CorruptFileError

FORMAT_VERSION = 1


class DamagedRecordError(InputError):
    """One of the lake's JSON files cannot be understood."""

    def __init__(self, uri: str) -> None:
        super().__init__(f"{uri} is damaged.")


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
class StoredInputs(Sequence[Input]):
    """A long list of inputs. It has a file of its own, which is read only when the list is used."""

    path: str
    read: Callable[[str], bytes] = field(compare=False, repr=False)

    @staticmethod
    def content_of(inputs: Iterable[Input]) -> bytes:
        """What that file holds."""
        return gzip.compress(json.dumps(list(map(vars, inputs))).encode(), compresslevel=1)

    @cached_property
    def _loaded(self) -> tuple[Input, ...]:
        try:
            return _entries(json.loads(gzip.decompress(self.read(self.path))))
        except FileNotFoundError, CorruptFileError, gzip.BadGzipFile, EOFError, zlib.error, ValueError:
            raise DamagedRecordError(self.path) from None

    def __len__(self) -> int:
        return len(self._loaded)

    def __getitem__(self, place: Any) -> Any:
        return self._loaded[place]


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
    inputs: Sequence[Input]
    skipped: dict[str, str]  # file name: reason
    notes: tuple[str, ...]
    settings: dict[str, Any]
    versions: dict[str, str]
    timings: dict[str, float]  # seconds by stage
    sequence: int = 0  # 0 for an as-of run
    rollback: bool = False
    format_version: int = FORMAT_VERSION
    # The first release recorded none of these.
    checksums: dict[str, int] = field(default_factory=dict)  # the CRC-32 of each file
    most_kept: int = 0  # the most ratings of any run since a change of size was last allowed
    decisions: str | None = None  # a hash of the file of decisions

    @property
    def catalog(self) -> str | None:
        """The database whose views follow the lake."""
        database: str | None = self.settings["lake"].get("catalog")
        return database

    def to_json(self) -> bytes:
        """The commit file's content."""
        inputs = self.inputs.path if isinstance(self.inputs, StoredInputs) else list(map(vars, self.inputs))
        values = asdict(replace(self, inputs=())) | {"inputs": inputs}
        return json.dumps(values | {"checksum": _checksum(values)}, indent=1).encode()

    @classmethod
    def from_json(cls, content: bytes, uri: str, read: Callable[[str], bytes]) -> Self:
        """The inverse of `to_json`. `read` gives a file of the lake. Raises `DamagedRecordError`."""
        values = versioned(content, uri)
        try:
            if values.keys() & {"checksums", "checksum"} and values.pop("checksum") != _checksum(values):
                raise DamagedRecordError(uri)
            if "keep_runs" not in values["settings"]["lake"] or "items" not in values["rows"]:
                raise DamagedRecordError(uri)
            values["scale"], values["counts"] = (
                Scale(**values["scale"]),
                Counts(**_known(values["counts"], Counts)),
            )
            values["notes"], inputs = tuple(values["notes"]), values["inputs"]
            values["inputs"] = StoredInputs(inputs, read) if isinstance(inputs, str) else _entries(inputs)
            return cls(**_known(values, cls))
        except KeyError, TypeError, ValueError:
            raise DamagedRecordError(uri) from None


def _checksum(values: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(values, sort_keys=True).encode())


def _known(values: dict[str, Any], record: type) -> dict[str, Any]:
    """A later release may add fields within a format, and they must not pass for damage."""
    return {one.name: values[one.name] for one in fields(record) if one.name in values}


def _entries(inputs: list[dict[str, Any]]) -> tuple[Input, ...]:
    return tuple(Input(**_known(entry, Input)) for entry in inputs)


def versioned(content: bytes, uri: str) -> dict[str, Any]:
    """Parse one of the lake's JSON files, unless a later release wrote it."""
    try:
        values: dict[str, Any] = json.loads(content)
        newer = values["format_version"] > FORMAT_VERSION
    except ValueError, KeyError, TypeError:
        raise DamagedRecordError(uri) from None
    if newer:
        raise InputError(
            f"{uri} has lake format {values['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade persuasion to open it."
        )
    return values
