"""The heads of JSON lines, JSON documents and Python literals."""

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from persuasion_core.errors import InputError
from persuasion_core.ingest import columns
from persuasion_core.ingest.settings import NO_SETTING, InputSettings
from persuasion_core.ingest.source import HEAD_ROWS, Dialect, Head, Syntax

DOCUMENT = re.compile(r'\s*(\[\s*(\{\s*"|\]\s*$)|\{\s*\n)')


def lines_head(name: str, lines: list[str]) -> Head:
    """The keys of objects that each take a line."""
    syntax: Syntax = "literals" if 2 * sum(line.startswith("{'") for line in lines) > len(lines) else "json"
    records = []
    for line in lines[:HEAD_ROWS]:
        with (
            suppress(ValueError, SyntaxError, TypeError, RecursionError),
            warnings.catch_warnings(action="ignore"),
        ):
            records.append(json.loads(line, strict=False) if syntax == "json" else ast.literal_eval(line))
    if not (head := _head(records, syntax)).names:
        raise InputError(f"{name}: its first lines start like JSON, but are cut off or damaged. {NO_SETTING}")
    return head


def document_head(name: str, text: str, settings: InputSettings) -> Head | None:
    """The keys of the objects in a document's one array of reviews, or None if that is empty."""
    try:
        document = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name}: this JSON document is cut off or damaged ({error}). {NO_SETTING}"
        ) from None
    values = dict(_flattened(document, 3)) if isinstance(document, dict) else {(): document}
    heads = {path: _head(value, "document") for path, value in values.items() if isinstance(value, list)}
    filled = [path for path, head in heads.items() if head.names]
    rated = [path for path in filled if "rating" in columns.choose(heads[path].names, {}, settings)[0]]
    if not rated and [] in values.values():
        return None
    if len(arrays := rated or filled) != 1:
        raise InputError(
            f"{name}: this JSON document has {len(arrays)} arrays of objects, and needs one. Write one "
            f"review on each line, for example with jq -c '.reviews[]'. {NO_SETTING}"
        )
    return replace(heads[arrays[0]], dialect=Dialect("document", array=arrays[0]))


def _head(values: list[Any], syntax: Syntax) -> Head:
    depth = 1 if syntax == "literals" else 3
    records = [dict(_flattened(value, depth)) for value in values[:HEAD_ROWS] if isinstance(value, dict)]
    keys = [path for path, _ in Counter(path for record in records for path in record).most_common()]
    # A key that holds an object in some records and null in others is not a column.
    parents = {path[:length] for path in keys for length in range(len(path))}
    paths = [path for path in keys if path not in parents]
    names = [".".join(path) for path in paths]
    return Head(names, lambda at: [record.get(paths[at]) for record in records], Dialect(syntax), paths=paths)


def _flattened(record: dict, depth: int) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in record.items():
        if not isinstance(value, dict):
            yield (str(key),), value
        elif depth > 1:
            yield from (((key, *path), inner) for path, inner in _flattened(value, depth - 1))
