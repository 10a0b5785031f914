"""Reading the file that `incidents.decisions` names."""

import csv
import hashlib
import io
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime

from dateutil import parser

from persuasion_core.errors import InputError
from persuasion_core.incidents.columns import DECISIONS
from persuasion_core.incidents.decisions import Decision
from persuasion_core.storage import Storage

_COLUMNS = ("item_id", "start", "end", "decision")
_DELIMITERS = ",;\t|"
_MOST_BYTES = 16 << 20  # every task gets a copy


@dataclass(frozen=True)
class Decisions:
    """Each item's decisions, in the order of the file. `digest` changes with the file's content."""

    name: str = ""
    digest: str | None = None
    by_item: dict[str, list[Decision]] = field(default_factory=dict)
    blank: tuple[int, ...] = ()  # the lines that give no decision yet


def read_decisions(name: str | None, storage: Storage) -> Decisions:
    """The decisions in the file at this path or URI, if one is named."""
    if not name:
        return Decisions()
    content = _content(name, storage)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{name} (incidents.decisions) is not UTF-8 text. Save it as CSV UTF-8.") from None
    by_item, blank = defaultdict(list), []
    for line, (item, start, end, word) in _rows(name, text):
        where = f"{name}, line {line}"
        if not word:
            blank.append(line)
            continue
        if _plain(word) not in DECISIONS:
            raise InputError(f"{where}: the decision is {word!r}. Write count or set_aside.")
        first, last = _day(start, f"{where}: the start"), _day(end, f"{where}: the end")
        if last < first:
            raise InputError(f"{where}: the end, {end!r}, is before the start, {start!r}.")
        by_item[item].append(Decision(line, first, last, DECISIONS.index(_plain(word))))
    return Decisions(name, hashlib.sha256(content).hexdigest()[:24], dict(by_item), tuple(blank))


def _content(name: str, storage: Storage) -> bytes:
    uri = storage.resolve(name)
    files = storage.list(uri, pattern=False)
    if [file.uri for file in files] != [uri]:
        raise InputError(f"{name} (incidents.decisions): there is no such file.")
    if files[0].size > _MOST_BYTES:
        raise InputError(
            f"{name} (incidents.decisions) is over {_MOST_BYTES >> 20} MB. Is it the right file?"
        )
    return storage.read(uri)


def _plain(word: str) -> str:
    return "_".join(word.lower().replace("-", " ").split())


def _rows(name: str, text: str) -> Iterator[tuple[int, list[str]]]:
    """The number and the four values of each line below the header. Other columns are people's own notes."""
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
        try:
            header = next((row for row in reader if set(_COLUMNS) <= set(map(_plain, row))), None)
            rows = [(reader.line_num, row) for row in reader if "".join(row).strip()]
        except csv.Error as error:
            raise InputError(f"{name}, line {reader.line_num}: {error}.") from None
        if header:
            break
    else:
        raise InputError(f"{name} (incidents.decisions) needs the header {','.join(_COLUMNS)}.")
    names = list(map(_plain, header))
    if repeated := [column for column in _COLUMNS if names.count(column) > 1]:
        raise InputError(f"{name} (incidents.decisions) has two columns named {repeated[0]}.")
    places = [names.index(column) for column in _COLUMNS]
    for line, row in rows:
        if len(row) <= max(places):
            raise InputError(f"{name}, line {line}: it has {len(row)} of the header's {len(names)} columns.")
        yield line, [row[place].strip() for place in places]


def _day(text: str, what: str) -> int:
    """The day in UTC. A date is refused if the order of its parts, or a missing part, could change it."""
    readings = set()
    with suppress(ValueError, OverflowError):  # no custom puts the day between the year and the month
        readings = {parser.isoparse(text.replace("/", "-"))} if len(text) >= len("2024-03-15") else set()
    with suppress(ValueError, OverflowError):
        readings = readings or {
            parser.parse(
                text, default=datetime(2000 + n, 1 + 2 * n, 1 + n), dayfirst=n == 1, yearfirst=n == 2
            )
            for n in range(3)
        }
    if len(readings) != 1:
        fault = "could be more than one day" if readings else "is not a date"
        raise InputError(f"{what}, {text!r}, {fault}. Write it as in 2024-03-15.")
    (moment,) = readings
    return ((moment.astimezone(UTC) if moment.tzinfo else moment).date() - date(1970, 1, 1)).days
