"""Files, wherever they live. This adapter needs no JVM; `hadoop.py` has the one for any URI."""

import errno
import os
import re
import uuid
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple, Protocol
from urllib.parse import quote

from pyarrow import fs

from persuasion_core.listing import local_files

SCHEME = r"[A-Za-z][A-Za-z0-9+.-]+:/"
RUN_ID = r"\d{8}T\d{6}Z-[0-9a-f]{6}"
# No file of any lake is ever an input, wherever the lake lies and however it is reached.
LAKE_FILE = (
    rf"/(lake\.json|commits/\.?\d{{10}}\.json.*|(runs|staged|active|as-of)/\.?{RUN_ID}.*"
    rf"|current/([a-z]+/)?[^/]*-{RUN_ID}[^/]*)$"
)
_BLOCK = 4 << 20


class CorruptFileError(OSError):
    """The store's own checksums show that a file is damaged."""


@dataclass(frozen=True, order=True)
class FileInfo:
    """A file's place and what shows that it changed. A local file's `uri` is its absolute path."""

    uri: str
    size: int
    modified_ns: int
    changed_ns: int = 0  # a local disk's record of any change, which no program can set back


class Checksum(NamedTuple):
    """How many bytes a file was found to hold, and their CRC-32."""

    size: int
    crc: int


class Storage(Protocol):
    """The few file operations that inputs and lakes need. Failures raise `OSError`."""

    def resolve(self, uri: str) -> str:
        """The absolute form of a path or URI, as `list` would give it."""

    def exists(self, uri: str) -> bool:
        """Whether there is a file or a folder at a resolved URI."""

    def list(self, uri: str, pattern: bool = True) -> list[FileInfo]:
        """The file itself, or every file below a folder or matching a glob, sorted. Empty if none.

        With `pattern` off, `uri` must be resolved and is taken literally.
        """

    def read(self, uri: str, start: int = 0, length: int | None = None) -> bytes:
        """A file's raw bytes, or a range of them."""

    def checksum(self, uri: str) -> Checksum:
        """Read a whole file, with only a little of it in memory at a time."""

    def write(self, uri: str, data: bytes) -> None:
        """Create a file and its folders."""

    def publish(self, uri: str, data: bytes) -> None:
        """Make a whole file appear in one step. Raise `FileExistsError` if the name is taken."""

    def rename(self, uri: str, new: str) -> None:
        """Give a file a name that is free."""

    def delete(self, uri: str) -> None:
        """Remove a file, or a folder and all in it, if it exists."""


def is_local(uri: str) -> bool:
    """Whether a resolved URI is a path on a disk that this process has mounted."""
    return uri.startswith("/")


def outside_lakes(files: list[FileInfo]) -> list[FileInfo]:
    """The files that are no lake's. In `current`, an old run's files are known only by their twins."""
    ours = {file.uri for file in files if re.search(LAKE_FILE, file.uri)}
    ours |= {re.sub(rf"/runs/{RUN_ID}/", "/current/", uri) for uri in ours}
    return [file for file in files if file.uri not in ours]


def temporary_name(uri: str) -> str:
    """A hidden name beside `uri`, under which to write before publishing."""
    folder, _, name = uri.rpartition("/")
    return f"{folder}/.{name}.{uuid.uuid4().hex}.tmp"


def at_once[Given, Found](request: Callable[[Given], Found], each: Iterable[Given]) -> list[Found]:
    """Make many requests of a store, several at a time, since each mostly waits. The first error ends it."""
    pool = ThreadPoolExecutor(16)
    try:
        return list(pool.map(request, each))
    finally:
        pool.shutdown(cancel_futures=True)


def sync(path: str) -> None:
    """Wait until a local file, or the names in a folder, would survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network disks cannot sync a folder
            raise
    finally:
        os.close(descriptor)


def _matches(uri: str, pattern: str) -> bool:
    """Whether a file, or a folder above it, matches a glob."""
    names, patterns = uri.split("/"), pattern.split("/")
    return len(names) >= len(patterns) and all(map(fnmatchcase, names, patterns, strict=False))


def _link(temporary: str, path: str) -> None:
    try:
        os.link(temporary, path)
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.ENOTSUP, errno.EPERM):
            raise
        raise OSError(
            f"The disk of {os.path.dirname(path)} has no hard links, which a lake needs to publish a run in "
            "one step. Put the lake on another disk or, if this is a mounted object store, give its URI."
        ) from None


class ArrowStorage:
    """Local disks, and the stores that `pyarrow.fs` reaches."""

    def resolve(self, uri: str) -> str:
        if uri.startswith("file:"):
            uri = "/" + uri.removeprefix("file:").lstrip("/")
        return uri.rstrip("/") if re.match(SCHEME, uri) else os.path.abspath(os.path.expanduser(uri))

    def open(self, uri: str) -> tuple[fs.FileSystem, str]:
        """The file system that holds `uri`, and the path in it."""
        uri = self.resolve(uri)
        if is_local(uri):
            return fs.LocalFileSystem(), uri
        try:
            # The URI that a run was given must work here too. Hadoop says s3a, and escapes nothing.
            return fs.FileSystem.from_uri(quote(re.sub("^s3a:", "s3:", uri), safe=":/@"))
        except ValueError:
            raise OSError(
                f"{uri}: only Spark's JVM reaches this store. Run the job with spark-submit, and read the "
                "lake with Lake.read(table, spark=...) or from a copy."
            ) from None

    def exists(self, uri: str) -> bool:
        system, path = self.open(uri)
        return bool(system.get_file_info(path).type != fs.FileType.NotFound)

    def list(self, uri: str, pattern: bool = True) -> list[FileInfo]:
        uri = self.resolve(uri)
        if is_local(uri):
            files = local_files(uri, pattern)
            return sorted({FileInfo(path, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in files})
        if pattern and (glob := re.search(r"/[^/]*[*?[]", uri)) and not self.exists(uri):
            below = self.list(uri[: glob.start()], pattern=False)
            return [file for file in below if _matches(file.uri, uri)]
        system, path = self.open(uri)
        found = [system.get_file_info(path)]
        if found[0].type == fs.FileType.Directory:
            found = system.get_file_info(fs.FileSelector(path, allow_not_found=True, recursive=True))
        prefix = uri.removesuffix(path)
        return sorted(FileInfo(prefix + f.path, f.size, f.mtime_ns or 0) for f in found if f.is_file)

    def read(self, uri: str, start: int = 0, length: int | None = None) -> bytes:
        system, path = self.open(uri)
        with system.open_input_file(path) as file:
            file.seek(start)
            return bytes(file.read(length))

    def checksum(self, uri: str) -> Checksum:
        (system, path), size, crc = self.open(uri), 0, 0
        with system.open_input_stream(path, compression=None) as file:
            while block := file.read_buffer(_BLOCK):
                size, crc = size + len(block), zlib.crc32(block, crc)
        return Checksum(size, crc)

    def write(self, uri: str, data: bytes) -> None:
        system, path = self.open(uri)
        system.create_dir(path.rpartition("/")[0])
        with system.open_output_stream(path, compression=None) as file:
            file.write(data)

    def publish(self, uri: str, data: bytes) -> None:
        uri = self.resolve(uri)
        temporary = temporary_name(uri)
        try:
            self.write(temporary, data)
            if is_local(uri):
                sync(temporary)
                _link(temporary, uri)
                with suppress(OSError):
                    sync(os.path.dirname(uri))
            elif self.exists(uri):  # Arrow has no step that fails if the name is taken
                raise FileExistsError(uri)
            else:
                self.rename(temporary, uri)
        finally:
            with suppress(OSError):  # once published, nothing may report a failure
                self.delete(temporary)

    def rename(self, uri: str, new: str) -> None:
        system, path = self.open(uri)
        system.move(path, self.open(new)[1])

    def delete(self, uri: str) -> None:
        system, path = self.open(uri)
        kind = system.get_file_info(path).type
        if kind == fs.FileType.Directory:
            system.delete_dir(path)
        elif kind == fs.FileType.File:
            system.delete_file(path)
