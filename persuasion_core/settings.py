"""Every setting of a run, as one validated, frozen object."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import Field, asdict, dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

lazy from pydantic import TypeAdapter, ValidationError

from persuasion_core.errors import InputError
from persuasion_core.incidents.settings import IncidentSettings
from persuasion_core.ingest.settings import InputSettings, ScaleSettings
from persuasion_core.lake.settings import LakeSettings
from persuasion_core.models import Models
from persuasion_core.settings_file import assignments, flatten, read_settings_file


@dataclass(frozen=True)
class SampleSettings:
    """The sample on which a category's shared parameters are fitted."""

    ratings: int = field(
        default=500_000,
        metadata={
            "description": "About how many ratings of each category to fit its shared parameters on.",
            "ge": 1_000,
            "le": 20_000_000,
        },
    )
    min_ratings: int = field(
        default=200,
        metadata={"description": "A category with fewer takes the fit on all categories as it is.", "ge": 0},
    )


@dataclass(frozen=True)
class Settings(Models):
    """Make one with `Settings.of({"cascade.max_reads": 30})` or `Settings.load("conf/xie.toml")`."""

    __pydantic_config__: ClassVar = {"allow_inf_nan": False}

    seed: int = field(
        default=0,
        metadata={
            "description": "Fixes the order of ties, the samples and the shuffles.",
            "ge": 0,
            "le": 2**31,
        },
    )
    input: InputSettings = field(default_factory=InputSettings)
    scale: ScaleSettings = field(default_factory=ScaleSettings)
    incidents: IncidentSettings = field(default_factory=IncidentSettings)
    sample: SampleSettings = field(default_factory=SampleSettings)
    lake: LakeSettings = field(default_factory=LakeSettings)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Validate values given by dotted key, by section, or both."""
        known = dict(definitions())
        nested: dict[str, Any] = {}
        for key, value in flatten(values):
            if key not in known:
                raise InputError(f"There is no setting {key!r}. Did you mean {_nearest(key, known)!r}?")
            section, _, name = key.rpartition(".")
            (nested.setdefault(section, {}) if section else nested)[name] = value
        try:
            return TypeAdapter(cls).validate_python(nested)
        except ValidationError as error:
            first = error.errors()[0]
            key, why = ".".join(map(str, first["loc"][:2])), first["msg"].removeprefix("Value error, ")
            found = "" if isinstance(first["input"], dict) else f" cannot be {first['input']!r}"
            raise InputError(f"The setting {key}{found}: {why.rstrip('.')}.") from None

    @classmethod
    def load(cls, config: str | Path | None = None, overrides: Iterable[str] = ()) -> Self:
        """Read a TOML file, then apply `KEY=VALUE` texts over it."""
        return cls.of(read_settings_file(config).values | assignments(overrides))

    def changed(self) -> dict[str, Any]:
        """The settings that differ from their defaults, by dotted key."""
        defaults = dict(flatten(asdict(type(self)())))
        return {key: value for key, value in flatten(asdict(self)) if value != defaults[key]}


def definitions() -> Iterator[tuple[str, Field[Any]]]:
    """Each setting's dotted key and its definition."""
    defaults = Settings()
    for outer in fields(Settings):
        section = getattr(defaults, outer.name)
        if is_dataclass(section):
            yield from ((f"{outer.name}.{inner.name}", inner) for inner in fields(section))
        else:
            yield outer.name, outer


def _nearest(key: str, known: Iterable[str]) -> str:
    spellings = {name.rpartition(".")[2]: name for name in known} | {name: name for name in known}
    return spellings[difflib.get_close_matches(key, spellings, n=1, cutoff=0)[0]]
