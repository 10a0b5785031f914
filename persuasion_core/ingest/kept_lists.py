"""Reading a CSV file that a person keeps and a setting names: the decisions, or the exclusions."""

import csv
import hashlib
import io
import re
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import NamedTuple

import pyarrow as pa

from persuasion_core.errors import InputError
from persuasion_core.ingest import strings
from persuasion_core.ingest.files import reading
from persuasion_core.ingest.settings import NO_SETTING
from persuasion_core.storage import Storage

_HEADER_WITHIN = 30  # lines
_ESCAPED = re.compile(r"^'(?=[=+\-@])")


class KeptList(NamedTuple):
    """`digest` changes with the file's content."""

    name: str  # with its setting, for messages
    digest: str
    header: list[str]  # empty if there is none
    rows: dict[int, list[str]]  # those below it that are not blank, by line

    def ids(self, place: int) -> pa.Array:
        """A column as the ratings' ids are read, less the apostrophe that `export` puts before a sign."""
        cells = [_ESCAPED.sub("", row[place]) if place < len(row) else "" for row in self.rows.values()]
        try:
            return strings.as_ids(pa.array(cells, pa.string()))
        except strings.RoundedError as error:
            raise InputError(f"{self.name}: its {error}. Save them as text. {NO_SETTING}") from None


def read_list(
    name: str, setting: str, storage: Storage, most_mb: int, is_header: Callable[[list[str]], object]
) -> KeptList:
    """The header is the first line that `is_header` accepts."""
    named = f"{name} ({setting})"
    with reading(named):
        files = storage.list(uri := storage.resolve(name), pattern=False)
        if [file.uri for file in files] != [uri]:
            raise InputError(f"{named}: there is no such file. {NO_SETTING}")
        if files[0].size > most_mb << 20:
            raise InputError(f"{named} is over {most_mb} MB. Is it the right file? {NO_SETTING}")
        content = storage.read(uri)
    header, rows, line = [], {}, 0
    try:
        lines = io.StringIO(content.decode("utf-8-sig"), newline=None)
        for above, text in enumerate(islice(lines, _HEADER_WITHIN), 1):
            split = partial(csv.reader, delimiter=max(",;\t|", key=text.count), skipinitialspace=True)
            if is_header(names := next(split([text]))):
                # A lenient reader would let an unclosed quote swallow the rows after it.
                header, reader, line = names, split(lines, strict=True), above
                for row in reader:
                    rows[line := above + reader.line_num] = row
    except UnicodeDecodeError:
        raise InputError(f"{named} is not UTF-8 text. Save it as CSV UTF-8. {NO_SETTING}") from None
    except csv.Error as error:
        raise InputError(f"{named}, line {line + 1}: {error}. Look for a stray quote. {NO_SETTING}") from None
    filled = {line: row for line, row in rows.items() if "".join(row).strip()}
    return KeptList(named, hashlib.sha256(content).hexdigest()[:24], header, filled)
