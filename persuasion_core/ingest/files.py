"""From a stored file to its text: decompression, and the head that recognition reads."""

import io
import lzma
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import pyarrow as pa

from persuasion_core.errors import InputError
from persuasion_core.storage import FileInfo, Storage

HEAD_BYTES, _TAIL_BYTES = 2**16, 2**20

_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\x28\xb5\x2f\xfd": "zstd", b"\xfd7zXZ": "xz"}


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


def compression_of(start: bytes) -> str | None:
    """The codec that a file's first bytes announce."""
    return next((codec for magic, codec in _COMPRESSIONS.items() if start.startswith(magic)), None)


def decompressed(file: Any, compression: str | None) -> Any:
    """The content of an open file."""
    if compression == "xz":
        return lzma.LZMAFile(file)
    return pa.CompressedInputStream(file, compression) if compression else file


def read_head(stream: BinaryIO, max_record_bytes: int) -> tuple[bytes, bool]:
    """The start of a text, with a few whole lines however long they are, and whether that is all of it."""
    head, wanted = b"", HEAD_BYTES
    while True:
        head += stream.read(wanted - len(head))
        if len(head) < wanted:
            return head, True
        if max(head.count(b"\n"), head.count(b"\r")) >= 8 or wanted > max_record_bytes:
            return head, False
        wanted *= 4


def read_tail(file: StoredFile, compression: str | None) -> bytes:
    """The end of a text, from a multiple of four bytes, where a character of UTF-16 can start."""
    if not compression:
        file.seek(max(0, file.seek(0, io.SEEK_END) - _TAIL_BYTES) // 4 * 4)
    stream, last = decompressed(file, compression), [b""]
    while piece := stream.read(_TAIL_BYTES):
        last = [last[-1], piece]
    return b"".join(last)


@contextmanager
def reading(name: str, container: str | None = None) -> Iterator[None]:
    """Turn a library's complaint about a file into a message that names the file."""
    try:
        yield
    except FileNotFoundError:
        raise  # the file was listed, so the fault is with the disk and not the input
    except (OSError, EOFError, lzma.LZMAError, pa.ArrowException) as error:
        cause = str(error).strip().partition("\n")[0]
        if container and not isinstance(error, PermissionError):
            raise InputError(
                f"{name}: the {container} data is cut off or damaged ({cause}). Download or export it again."
            ) from None
        raise InputError(f"{name}: cannot be read ({cause}).") from None


def too_long(name: str, max_record_bytes: int) -> InputError:
    """The error for a record past the size limit."""
    return InputError(
        f"{name}: a record is larger than {max_record_bytes >> 20} MB. Look for an unclosed quote or "
        "missing line breaks. If the record is sound, raise --set input.max_record_mb."
    )
