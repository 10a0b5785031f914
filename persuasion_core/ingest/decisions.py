"""Reading the file that `incidents.decisions` names."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime

from dateutil import parser

from persuasion_core.errors import InputError
from persuasion_core.incidents.columns import DECISIONS
from persuasion_core.incidents.decisions import Decision
from persuasion_core.ingest.kept_lists import KeptList, read_list
from persuasion_core.storage import Storage

_COLUMNS = ("item_id", "start", "end", "decision")
_MOST_MB = 16  # every task gets a copy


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
    file = read_list(name, "incidents.decisions", storage, _MOST_MB, _is_header)
    places, by_item, blank = _places(file), defaultdict(list), []
    for (line, row), item in zip(file.rows.items(), file.ids(places[0]).to_pylist(), strict=True):
        where = f"{name}, line {line}"
        if len(row) <= max(places):
            raise InputError(f"{where}: it has {len(row)} of the header's {len(file.header)} columns.")
        start, end, word = (row[place].strip() for place in places[1:])
        if not word:
            blank.append(line)
            continue
        if _plain(word) not in DECISIONS:
            raise InputError(f"{where}: the decision is {word!r}. Write count or set_aside.")
        first, last = _day(start, f"{where}: the start"), _day(end, f"{where}: the end")
        if last < first:
            raise InputError(f"{where}: the end, {end!r}, is before the start, {start!r}.")
        by_item[item.decode()].append(Decision(line, first, last, DECISIONS.index(_plain(word))))
    return Decisions(name, file.digest, dict(by_item), tuple(blank))


def _plain(word: str) -> str:
    return "_".join(word.lower().replace("-", " ").split())


def _is_header(row: list[str]) -> bool:
    return set(_COLUMNS) <= set(map(_plain, row))


def _places(file: KeptList) -> list[int]:
    """Where the four columns are. Others are people's own notes."""
    if not (names := list(map(_plain, file.header))):
        raise InputError(f"{file.name} needs the header {','.join(_COLUMNS)}.")
    if repeated := [column for column in _COLUMNS if names.count(column) > 1]:
        raise InputError(f"{file.name} has two columns named {repeated[0]}.")
    return [names.index(column) for column in _COLUMNS]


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
