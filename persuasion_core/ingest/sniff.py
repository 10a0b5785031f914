"""What the head of a text file shows: its syntax, its columns and their first values."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from persuasion_core.errors import InputError
from persuasion_core.ingest import columns, objects
from persuasion_core.ingest.formats import FORMATS
from persuasion_core.ingest.settings import NO_SETTING, InputSettings
from persuasion_core.ingest.source import HEAD_ROWS, Dialect, Head

DELIMITERS = (",", "\t", ";", "|", "::")
QUOTINGS: dict[str, dict[str, Any]] = {
    "double": {},
    "backslash": {"escapechar": "\\", "doublequote": False},
    "none": {"quoting": csv.QUOTE_NONE},
}
_TITLE_LINES = 30


def sniff(name: str, text: str, settings: InputSettings) -> Head | None:
    """Read whole lines from the start of a file. None for a JSON document without reviews."""
    lines = text.split("\n", 4 * HEAD_ROWS)[: 4 * HEAD_ROWS]
    filled = list(filter(None, map(str.strip, lines)))
    opening = "\n".join(["", *(line[:40] for line in filled[:40])])
    for key, declared in FORMATS.items():
        if declared.keys and sum(f"\n{start}" in opening for start in declared.keys) > 2:
            return Head(declared.keys, dialect=Dialect("blocks"), declaration=key)
    if re.match(r"\d+:\s+\d+,\d,\d{4}-", text):
        return Head(
            ("film", "customer", "rating", "date"), dialect=Dialect("sections"), declaration="netflix"
        )
    if objects.DOCUMENT.match(text):
        return objects.document_head(name, text, settings)
    if filled and 2 * sum(line.startswith("{") for line in filled[:20]) >= len(filled[:20]):
        head = objects.lines_head(name, filled)
        # One line may be a review, an item, or a document that wraps its reviews.
        lists = [
            value for at in range(len(head.names)) for value in head.values(at) if isinstance(value, list)
        ]
        found = columns.choose(head.names, {}, settings)[0].keys()
        wraps = len(filled) == 1 and lists and not {"rating", "time"} <= found
        if wraps and (
            "item" not in found or any(isinstance(v, dict) and "rating" in v for vs in lists for v in vs)
        ):
            return objects.document_head(name, text, settings)
        return head
    return _with_header(lines, settings) or _without_header(name, lines, settings)


def _split(lines: Sequence[str], delimiter: str, quoting: str = "double") -> list[list[str]]:
    """The first rows that are not empty."""
    # The csv module refuses long fields and bare carriage returns, and takes one-character delimiters.
    mark = delimiter if len(delimiter) == 1 else "\x1f"
    text = "\n".join(lines).replace("\r", "").replace(delimiter, mark) + "\n"
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    rows = csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True, **QUOTINGS[quoting])
    return [row for row in islice(rows, HEAD_ROWS) if "".join(row).strip()]


def _with_header(lines: list[str], settings: InputSettings) -> Head | None:
    """The header is the first line that names the most roles."""
    if any((name or "").isdigit() for name in (settings.item, settings.rating)):
        settings = InputSettings(quoting=settings.quoting)  # a row's values are not its names
    best: tuple[int, int, str, list[str]] = (0, 0, "", [])
    for number, line in enumerate(lines[:_TITLE_LINES]):
        for delimiter in (d for d in DELIMITERS if d in line and len(line) < 2**15):
            names = [name.strip() for row in _split([line], delimiter) for name in row]
            ratings, items = (columns.choose(names, {}, settings, metadata)[0] for metadata in (False, True))
            roles = max(len(ratings), len(items))
            score = roles + 10 * sum(role in ratings for role in columns.REQUIRED[1:])
            # Below the first line, one known word is chance, and so is a film called "Time" beside its id.
            plausible = not number or (roles > 1 and not (best[0] > 1 and any(map(str.isdigit, names))))
            if score > best[0] and plausible:
                best = (score, number, delimiter, names)
        if best[0] > 20:
            break
    score, number, delimiter, names = best
    return _table(lines, names, delimiter, number + 1, settings.quoting) if score else None


def _table(
    lines: list[str], names: list[str], delimiter: str, header_lines: int, quoting: str | None
) -> Head:
    """Settle the quoting and the number of fields from the first rows."""
    lines = lines[header_lines:]
    quoting = quoting or _quoting(lines, delimiter, len(names))
    rows = _split(lines, delimiter, quoting)
    if rows and all(len(r) == len(names) + 1 and r[0] == str(n) and r[-1] for n, r in enumerate(rows, 1)):
        names = ["", *names]  # R writes row numbers without a name above them
    named = max(at + 1 for at, name in enumerate(names) if name)
    padded = [len(row) for row in rows if len(row) > len(names) and not "".join(row[len(names) :]).strip()]
    widths = (named, max(padded) if 2 * len(padded) > len(rows) else len(names))
    contents = "".join(map("".join, rows))
    return Head(
        names,
        lambda at: [row[at] if at < len(row) else None for row in rows],
        Dialect("delimited", header_lines=header_lines, delimiter=delimiter, quoting=quoting, widths=widths),
        quoted_breaks="\n" in contents,
        needs_quotes="\n" in contents or delimiter in contents or all(line[:1] == '"' for line in lines[:1]),
    )


def _quoting(lines: list[str], delimiter: str, width: int) -> str:
    """RFC 4180, unless more of the first lines are whole records under another rule."""
    text = "\n".join(lines) + "\n"
    if '"' not in text:
        return "double"
    mark = re.escape(delimiter[0])
    bare = rf'[^"{mark}\n][^{mark}\n]*+|'
    fields = {"double": rf' *"(?:[^"]++|"")*+"[ \r]*|{bare}'}
    if re.search(rf'\\"[^{mark}\r\n]', text):  # or the backslash only ends a field
        fields["backslash"] = rf' *"(?:[^"\\]++|\\.)*+"[ \r]*|{bare}'
    if delimiter == "\t" and not any(re.match(r'"[^"\t]*"\t', line) for line in lines[:1]):
        fields["none"] = r"[^\t\n]*+"

    def sound_bytes(quoting: str) -> int:
        record = rf"(?ms)^(?:(?>{fields[quoting]}){mark}){{{width - 1}}}(?>{fields[quoting]})\n"
        return sum(len(match) for match in re.findall(record, text))

    return max(fields, key=sound_bytes) if len(fields) > 1 else "double"


def _without_header(name: str, lines: list[str], settings: InputSettings) -> Head:
    tables = {d: rows for d in DELIMITERS if d in "".join(lines[:40]) and (rows := _split(lines, d))}
    widths = {d: Counter(map(len, rows)).most_common(1)[0][0] for d, rows in tables.items()}
    by_number = any((column or "").isdigit() for column in (settings.item, settings.rating))

    def numbered(delimiter: str, quoting: str | None) -> Head:
        names = [str(number + 1) for number in range(widths[delimiter])]
        return _table(lines, names, delimiter, 0, settings.quoting or quoting)

    for key, declared in FORMATS.items():
        for delimiter in (d for d in tables if declared.shape and declared.delimiter in ("", d)):
            if declared.metadata or not (settings.format or by_number):
                joined = ["\t".join(map(str.strip, row)).rstrip("\t") for row in tables[delimiter]]
                fits = 2 * sum(bool(re.fullmatch(declared.shape, row)) for row in joined) > len(joined)
                fits |= name.rpartition("/")[2] == declared.file_name
            else:
                fits = settings.format == declared.name and widths[delimiter] == len(declared.columns)
            if fits:
                return replace(numbered(delimiter, declared.quoting), declaration=key)

    delimiter = max(widths, key=lambda d: widths[d], default="")
    if widths.get(delimiter, 0) < 2:
        raise InputError(
            f"{name}: unknown layout. It is not a table, JSON or a known dump. If it holds no ratings, leave "
            f"it out of the inputs. {NO_SETTING}"
        )
    if by_number:
        return numbered(delimiter, None)
    # A header of unknown names is passed on, so that the message can list them.
    for number, line in enumerate(lines):
        first = [value.strip() for row in _split([line], delimiter) for value in row]
        if len(first) == widths[delimiter]:
            if any(re.fullmatch(r"[\d.,:/ -]+", value) for value in first):
                break
            return _table(lines, first, delimiter, number + 1, settings.quoting)
    raise InputError(
        f"{name}: it has no header, and the ids do not show which column is the item. For Amazon's ratings, "
        "pass --format amazon-2014 (user, item, rating, time) or --format amazon-2018 (item, user, rating, "
        "time). Otherwise give the columns' numbers, as in --set input.item=1 --set input.rating=2 "
        "--set input.time=3"
    )
