"""From a stored file to its text. A file's extension tells how it is packed, as it does for Spark."""

import csv
import io
import lzma
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from persuasion_core.errors import InputError
from persuasion_core.ingest.settings import NO_SETTING, option
from persuasion_core.storage import FileInfo, Storage

HEAD_BYTES = 2**16
PACKINGS = {"gz": "gzip", "bz2": "bz2", "zst": "zstd", "xz": "xz", "xlsx": "xlsx"}


class StoredFile(io.RawIOBase):
    """A file of any storage, for the libraries that seek and read."""

    def __init__(self, storage: Storage, file: FileInfo) -> None:
        self._storage, self._file, self._at = storage, file, 0
        self.start = storage.read(file.uri, 0, min(file.size, HEAD_BYTES))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self._file.size)[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        stop = min(self._at + len(buffer), self._file.size)
        data = self.start[self._at : stop]
        if self._at + len(data) < stop:
            data += self._storage.read(self._file.uri, self._at + len(data), stop - self._at - len(data))
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)


def stem(uri: str) -> str:
    """A file's name without its extensions."""
    return re.sub(
        rf"(?i)(\.([ct]sv|txt|dat|(nd)?jsonl?|snappy|parquet|{'|'.join(PACKINGS)}))+$",
        "",
        uri.rpartition("/")[2],
    )


def unpacked(file: Any, name: str, packing: str | None, sheet: str | None) -> Any:
    """The text in an open file. A workbook's sheet becomes CSV."""
    if packing == "xz":
        return lzma.LZMAFile(file)
    if packing != "xlsx":
        return pa.CompressedInputStream(file, packing) if packing else file
    book = CalamineWorkbook.from_filelike(file)
    sheets = {title: book.get_sheet_by_name(title, load_merged_cells=False) for title in book.sheet_names}
    filled = [title for title in sheets if sheets[title].height]
    if sheet not in filled and len(filled) > 1:
        options = " or ".join(option("sheet", title) for title in filled)
        raise InputError(f"{name}: it has {len(filled)} sheets. Choose one with {options}")
    text = io.StringIO()
    for title in filled:
        if title == sheet or len(filled) == 1:
            csv.writer(text).writerows(sheets[title].to_python())
    return io.BytesIO(text.getvalue().encode())


@contextmanager
def reading(name: str, packing: str | None = None) -> Iterator[None]:
    """Turn a library's complaint about a file into a message that names the file."""
    try:
        yield
    except FileNotFoundError:
        raise  # the file was listed, so the fault is with the disk and not the input
    except (OSError, EOFError, lzma.LZMAError, pa.ArrowException, CalamineError) as error:
        cause = str(error).strip().partition("\n")[0]
        problem = f"cannot be read ({cause})"
        if packing and not isinstance(error, PermissionError):
            problem = f"the {packing} data is cut off, damaged or misnamed ({cause}). Get the file again"
        raise InputError(f"{name}: {problem}. {NO_SETTING}") from None


def too_long(name: str, max_record_bytes: int) -> InputError:
    """The error for a record past the size limit."""
    way_out = NO_SETTING if max_record_bytes >> 28 else "If it is sound, pass --set input.max_record_mb=256"
    return InputError(
        f"{name}: a record is larger than {max_record_bytes >> 20} MB. Look for an unclosed quote or missing "
        f"line breaks. A JSON document counts as one record, and JSON lines have no limit. {way_out}"
    )
