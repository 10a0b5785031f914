"""Settings files, which are TOML. Their section `run` may name the inputs and the lake."""

import json
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from persuasion_core.errors import InputError


class SettingsFile(NamedTuple):
    """The settings by dotted key, and apart from them the places, which change no result."""

    values: dict[str, Any]
    inputs: list[str]
    lake: str | None


def read_settings_file(path: str | Path | None) -> SettingsFile:
    """With no path, an empty one."""
    try:
        values = dict(flatten(tomllib.loads(Path(path).read_text(encoding="utf-8-sig") if path else "")))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{path} is not a UTF-8 TOML file: {error}.") from None
    inputs, lake = values.pop("run.inputs", []), values.pop("run.lake", "")
    inputs = inputs if isinstance(inputs, list) else [inputs]
    misplaced = any(key in ("inputs", "lake") or key.startswith("run.") for key in values)
    if misplaced or not all(isinstance(place, str) for place in [*inputs, lake]):
        raise InputError(
            f'{path}: name the inputs and the lake under [run], as inputs = ["a.csv"] and lake = "lake".'
        )
    return SettingsFile(values, inputs, lake or None)


def assignments(texts: Iterable[str]) -> dict[str, str]:
    """The values of `KEY=VALUE` texts, by key."""
    values = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, such as cascade.max_reads=30, not {text!r}.")
        values[key.strip()] = value.strip()
    return values


def flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value of nested sections, with its dotted key."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def as_toml(values: Mapping[str, Any]) -> str:
    """A file of these values by dotted key. It is ASCII, so it survives any terminal and redirection."""
    sections: dict[str, str] = defaultdict(str, {"": ""})
    for key, value in values.items():
        section, _, name = key.rpartition(".")
        text = json.dumps(value, ensure_ascii=False)
        text = "".join(char if " " <= char <= "~" else f"\\U{ord(char):08X}" for char in text)
        sections[section] += f"{name} = {text}\n"
    return "\n".join(f"[{name}]\n{lines}" if name else lines for name, lines in sections.items() if lines)
