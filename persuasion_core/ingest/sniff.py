"""What the head of a text file shows: its syntax, its columns and their first values."""

import ast
import csv
import io
import json
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from persuasion_core.errors import InputError
from persuasion_core.ingest import columns
from persuasion_core.ingest.formats import FORMATS, NAMES
from persuasion_core.ingest.settings import InputSettings
from persuasion_core.ingest.source import Dialect, Syntax

DELIMITERS = (",", "\t", ";", "|", "::")
QUOTINGS: dict[str, dict[str, Any]] = {
    "double": {},
    "backslash": {"escapechar": "\\", "doublequote": False},
    "none": {"quoting": csv.QUOTE_NONE},
}
_SAMPLE_ROWS = 200
_TITLE_LINES = 30


@dataclass(frozen=True)
class Head:
    """The columns of a file or table, with the first rows of a text."""

    names: Sequence[str]
    dialect: Dialect = field(default_factory=Dialect)
    rows: Sequence[Sequence[Any]] = ()
    declaration: str | None = None  # where the syntax itself tells the format
    paths: Sequence[tuple[str, ...]] = ()  # for JSON, the keys that lead to each column
    quoted_breaks: bool = False
    needs_quotes: bool = False  # the rows cannot be read with quotes as plain text
    checksum: int = 0
    periods: dict[str, str] = field(default_factory=dict)  # the frequency of each column of pandas periods
    types: dict[str, str] = field(default_factory=dict)  # how Parquet stores each column
    from_one: frozenset[str] = frozenset()  # Parquet columns whose least value is 0 or 1


def sniff(name: str, text: str, settings: InputSettings) -> Head:
    """Read whole lines from the start of a file."""
    lines = text.split("\n", 4 * _SAMPLE_ROWS)[: 4 * _SAMPLE_ROWS]
    filled = [line.strip() for line in lines if line.strip()]
    for key, declared in FORMATS.items():
        if declared.keys and sum(any(line.startswith(k) for line in filled[:40]) for k in declared.keys) > 2:
            return Head(declared.keys, Dialect("blocks"), declaration=key)
    if re.match(r"\s*(\[\s*[{\]]|\{\s*\n)", text):
        raise InputError(
            f"{name}: this is one JSON document, not JSON lines. Write one review on each line, "
            "for example with: jq -c '.[]'"
        )
    if 2 * sum(line.startswith("{") for line in filled[:20]) >= len(filled[:20]):
        return _objects(name, filled[:_SAMPLE_ROWS])
    return _with_header(lines, settings) or _without_header(name, lines, settings)


def last_rows(name: str, text: str, head: Head) -> Head:
    """The head of a table or of JSON lines, with the rows that end this text in place of its own."""
    lines = text.rstrip().split("\n")[-_SAMPLE_ROWS:]
    if head.dialect.syntax == "delimited":
        return replace(head, rows=_split(lines, head.dialect.delimiter, head.dialect.quoting))
    return _objects(name, lines)


def _objects(name: str, lines: list[str]) -> Head:
    syntax: Syntax = "literals" if sum(line.startswith("{'") for line in lines) > len(lines) / 2 else "json"
    records = []
    for line in lines:
        try:
            with warnings.catch_warnings(action="ignore"):
                record = json.loads(line, strict=False) if syntax == "json" else ast.literal_eval(line)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        if isinstance(record, dict):
            records.append(dict(_flattened(record, depth=3 if syntax == "json" else 1)))
    if not records:
        raise InputError(f"{name}: its first lines start like JSON, but none is a whole JSON object.")
    # Common keys come first, so that one record's odd spelling of a key is not chosen.
    paths = [path for path, _ in Counter(path for record in records for path in record).most_common()]
    # A key that holds an object in some records and null in others is not a column.
    parents = {path[:length] for path in paths for length in range(len(path))}
    leaves = {".".join(path): path for path in paths if path not in parents}
    rows = [[record.get(path) for path in leaves.values()] for record in records]
    return Head(list(leaves), Dialect(syntax), rows, paths=list(leaves.values()))


def _flattened(record: dict, depth: int) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in record.items():
        if not isinstance(value, dict):
            yield (str(key),), value
        elif depth > 1:
            yield from (((key, *path), inner) for path, inner in _flattened(value, depth - 1))


def _split(lines: Sequence[str], delimiter: str, quoting: str) -> list[list[str]]:
    """The first rows that are not empty."""
    # The csv module refuses long fields and bare carriage returns, and takes one-character delimiters.
    mark = delimiter if len(delimiter) == 1 else "\x1f"
    text = "\n".join(lines).replace("\r", "").replace(delimiter, mark) + "\n"
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    rows = csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True, **QUOTINGS[quoting])
    return [row for row in islice(rows, _SAMPLE_ROWS) if "".join(row).strip()]


def _with_header(lines: list[str], settings: InputSettings) -> Head | None:
    """The header is the first line that names the most roles."""
    if (settings.item or "").isdigit():
        settings = InputSettings(quoting=settings.quoting)  # a row's values are not its names
    best: tuple[int, int, str, list[str]] = (0, 0, "", [])
    for number, line in enumerate(lines[:_TITLE_LINES]):
        for delimiter in (d for d in DELIMITERS if d in line and len(line) < 2**15):
            names = [name.strip() for row in _split([line], delimiter, "double") for name in row]
            ratings = columns.choose(names, {}, settings)
            roles = max(len(ratings), len(columns.choose(names, {}, settings, metadata=True)))
            score = roles + 10 * sum(role in ratings for role in columns.REQUIRED[1:])
            # Below the first line, one known word is chance, and so is a film called "Time" beside its id.
            plausible = not number or (roles > 1 and not (best[0] > 1 and any(map(str.isdigit, names))))
            if score > best[0] and plausible:
                best = (score, number, delimiter, names)
        if best[0] > 20:
            break
    score, number, delimiter, names = best
    if not score:
        return None
    return _table(lines[number + 1 :], names, delimiter, number + 1, settings.quoting)


def _table(
    lines: list[str], names: list[str], delimiter: str, header_lines: int, quoting: str | None
) -> Head:
    """Settle the quoting and the number of fields from the first rows."""
    quoting = quoting or _quoting(lines, delimiter, len(names))
    rows = _split(lines, delimiter, quoting)
    widths = Counter(len(row) for row in rows)
    if set(widths) == {len(names) + 1} and all(row[0].isdigit() and row[-1].strip() for row in rows):
        numbers = [int(row[0]) for row in rows]
        if numbers == list(range(1, len(rows) + 1)):  # R writes row numbers without a name above them
            names = ["", *names]
    named = max(at + 1 for at, name in enumerate(names) if name)
    padded = [len(row) for row in rows if len(row) > len(names) and not "".join(row[len(names) :]).strip()]
    most = max(padded) if 2 * len(padded) > len(rows) else len(names)
    dialect = Dialect(
        "delimited", header_lines=header_lines, delimiter=delimiter, quoting=quoting, widths=(named, most)
    )
    contents = "".join(map("".join, rows))
    needs_quotes = (
        "\n" in contents or delimiter in contents or all(line.startswith('"') for line in lines[:1])
    )
    return Head(names, dialect, rows, quoted_breaks="\n" in contents, needs_quotes=needs_quotes)


def _quoting(lines: list[str], delimiter: str, width: int) -> str:
    """RFC 4180, unless more of the first lines are whole records under another rule."""
    text = "\n".join(lines) + "\n"
    if '"' not in text:
        return "double"
    mark = re.escape(delimiter[0])
    bare = rf'[^"{mark}\n][^{mark}\n]*+|'
    fields = {"double": rf' *"(?:[^"]++|"")*+"[ \r]*|{bare}'}
    if '\\"' in text:
        fields["backslash"] = rf' *"(?:[^"\\]++|\\.)*+"[ \r]*|{bare}'
    if delimiter == "\t" and not any(re.match(r'"[^"\t]*"\t', line) for line in lines[:1]):
        fields["none"] = r"[^\t\n]*+"

    def sound_bytes(quoting: str) -> int:
        record = rf"(?ms)^(?:(?>{fields[quoting]}){mark}){{{width - 1}}}(?>{fields[quoting]})\n"
        return sum(len(match) for match in re.findall(record, text))

    return max(fields, key=sound_bytes) if len(fields) > 1 else "double"


def _without_header(name: str, lines: list[str], settings: InputSettings) -> Head:
    start = "".join(lines[:40])
    tables = {d: rows for d in DELIMITERS if d in start and (rows := _split(lines, d, "double"))}
    widths = {d: Counter(map(len, rows)).most_common(1)[0][0] for d, rows in tables.items()}
    by_number = (settings.item or "").isdigit()

    def numbered(delimiter: str, quoting: str | None) -> Head:
        names = [str(number + 1) for number in range(widths[delimiter])]
        return _table(lines, names, delimiter, 0, settings.quoting or quoting)

    for key, declared in FORMATS.items():
        for delimiter in (d for d in tables if declared.shape and declared.delimiter in ("", d)):
            if declared.metadata or not (settings.format or by_number):
                joined = ["\t".join(map(str.strip, row)) for row in tables[delimiter]]
                fits = 2 * sum(bool(re.fullmatch(declared.shape + "\t*", row)) for row in joined) > len(
                    joined
                )
                fits |= name.rpartition("/")[2] == declared.file_name
            else:
                fits = settings.format == declared.name and widths[delimiter] == len(declared.columns)
            if fits:
                return replace(numbered(delimiter, declared.quoting), declaration=key)
    delimiter = max(widths, key=lambda d: widths[d], default="")
    if not delimiter or widths[delimiter] < 2:
        raise InputError(
            f"{name}: unknown layout. It is not a table, JSON lines or a known dump ({', '.join(NAMES)}). "
            "If it holds no ratings, leave it out of the inputs."
        )
    if by_number:
        return numbered(delimiter, None)
    # A header of unknown names is passed on, so that the message can list them.
    for number, line in enumerate(lines):
        first = [value.strip() for row in _split([line], delimiter, "double") for value in row]
        if len(first) == widths[delimiter]:
            if any(re.fullmatch(r"[\d.,:/ -]+", value) for value in first):
                break
            return _table(lines[number + 1 :], first, delimiter, number + 1, settings.quoting)
    raise InputError(
        f"{name}: it has no header, and the ids do not show which column is the item. For Amazon's ratings, "
        "pass --format amazon-2014 (user, item, rating, time) or --format amazon-2018 (item, user, rating, "
        "time). Otherwise give column numbers: --set input.item=1 --set input.rating=2 --set input.time=3."
    )
