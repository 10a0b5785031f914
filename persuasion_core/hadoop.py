"""Files at any URI that Spark can reach, through Hadoop's file systems."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

lazy from py4j.protocol import Py4JError, Py4JJavaError
lazy from pyspark.errors import PySparkException
lazy from pyspark.sql import DataFrame, SparkSession
lazy from pyspark.sql.types import StructType

from persuasion_core.storage import (
    SCHEME,
    ArrowStorage,
    Checksum,
    CorruptFileError,
    FileInfo,
    Storage,
    at_once,
    is_local,
    temporary_name,
)

_BLOCK = 1 << 20
_ERRORS = {"FileNotFoundException": FileNotFoundError, "ChecksumException": CorruptFileError}


def spark_uri(uri: str) -> str:
    """A resolved URI for Spark, to which a bare path would mean the cluster's default store."""
    return f"file://{uri}" if is_local(uri) else uri


def escape_glob(uri: str) -> str:
    """Spark reads every path as a pattern."""
    return re.sub(r"([\\*?\[\]{}])", r"\\\1", uri)


def read_parquet(spark: SparkSession, root: str, paths: Iterable[str], schema: StructType) -> DataFrame:
    """These files of a lake. A site's settings cannot make Spark pass over one that is damaged or gone."""
    reader = spark.read.schema(schema).options(ignoreCorruptFiles=False, ignoreMissingFiles=False)
    reader = reader.option("parquet.page.verify-checksum.enabled", True)
    return reader.parquet(*(escape_glob(spark_uri(f"{root}/{path}")) for path in paths))


def is_submitted() -> bool:
    """Whether spark-submit started this process, as the driver of a JVM."""
    return "PYSPARK_GATEWAY_PORT" in os.environ and "SPARK_REMOTE" not in os.environ


@contextmanager
def _as_os_error(uri: str) -> Iterator[None]:
    try:
        yield
    except Py4JJavaError as error:
        kind = _ERRORS.get(error.java_exception.getClass().getSimpleName(), OSError)
        cause = str(error.java_exception.getMessage()).partition("\n")[0]
        raise kind(f"{uri}: {cause}") from None
    except (Py4JError, PySparkException) as error:
        raise OSError(f"{uri}: {error}") from None


def _files_and_folders(statuses: Sequence[Any]) -> tuple[set[FileInfo], Sequence[Any]]:
    """Hadoop's listing, as files and the paths of folders."""
    files, folders = set(), []
    for status in statuses:
        path = status.getPath()
        if status.isDirectory():
            folders.append(path)
        else:
            files.add(FileInfo(path.toString(), status.getLen(), status.getModificationTime() * 1_000_000))
    return files, folders


class HadoopStorage:
    """The stores that the session's Hadoop settings name."""

    def __init__(self, spark: SparkSession) -> None:
        context: Any = spark.sparkContext
        self._conf, java, apache = (
            context._jsc.hadoopConfiguration(),
            context._jvm.java,
            context._jvm.org.apache,
        )
        # Each dot in a Java name is a call to the JVM, so the names are looked up once.
        self._path, self._buffer = apache.hadoop.fs.Path, java.io.ByteArrayOutputStream
        self._copy, self._consume = apache.commons.io.IOUtils.copyLarge, apache.commons.io.IOUtils.consume
        self._checked, self._crc = java.util.zip.CheckedInputStream, java.util.zip.CRC32

    def _open(self, uri: str) -> tuple[Any, Any]:
        path = self._path(uri)
        return path.getFileSystem(self._conf), path

    def resolve(self, uri: str) -> str:
        with _as_os_error(uri):
            system, path = self._open(uri)
            resolved = str(system.makeQualified(path).toString())
        return ArrowStorage().resolve(resolved) if resolved.startswith("file:") else resolved

    def exists(self, uri: str) -> bool:
        with _as_os_error(uri):
            system, path = self._open(uri)
            return bool(system.exists(path))

    def list(self, uri: str, pattern: bool = True) -> list[FileInfo]:
        with _as_os_error(uri):
            system, path = self._open(uri)

        def inside(folder: Any) -> tuple[set[FileInfo], Sequence[Any]]:
            with _as_os_error(uri):
                return _files_and_folders(system.listStatus(folder))

        try:
            found, folders = inside(path)  # a file lists as itself
        except FileNotFoundError:
            with _as_os_error(uri):
                found, folders = _files_and_folders((pattern and system.globStatus(path)) or [])
        while folders:
            level = at_once(inside, folders)
            found.update(*(files for files, _ in level))
            folders = [folder for _, below in level for folder in below]
        return sorted(found)

    def read(self, uri: str, start: int = 0, length: int | None = None) -> bytes:
        with _as_os_error(uri):
            system, path = self._open(uri)
            stream = system.open(path)
            try:
                stream.seek(start)
                sink = self._buffer()
                self._copy(stream, sink, 0, -1 if length is None else length)
                # py4j would decode an array of bytes one at a time, in Python.
                return str(sink.toString("ISO-8859-1")).encode("latin-1")
            finally:
                stream.close()

    def checksum(self, uri: str) -> Checksum:
        with _as_os_error(uri):
            system, path = self._open(uri)
            stream = self._checked(system.open(path), self._crc())
            try:
                return Checksum(self._consume(stream), stream.getChecksum().getValue())
            finally:
                stream.close()

    def write(self, uri: str, data: bytes) -> None:
        with _as_os_error(uri):
            system, path = self._open(uri)
            stream = system.create(path, True)
            try:
                for start in range(0, len(data), _BLOCK):
                    stream.write(bytearray(data[start : start + _BLOCK]))
            finally:
                stream.close()

    def publish(self, uri: str, data: bytes) -> None:
        temporary = temporary_name(uri)
        try:
            self.write(temporary, data)
            with _as_os_error(uri):
                system, path = self._open(uri)
                # HDFS refuses to rename onto a name that is taken. Other stores have only the first check.
                if system.exists(path) or not system.rename(self._path(temporary), path):
                    raise FileExistsError(uri)
        finally:
            with suppress(OSError):  # once published, nothing may report a failure
                self.delete(temporary)

    def rename(self, uri: str, new: str) -> None:
        with _as_os_error(uri):
            system, path = self._open(uri)
            if not system.rename(path, self._path(new)):
                raise OSError(f"{uri}: it could not be renamed")

    def delete(self, uri: str) -> None:
        with _as_os_error(uri):
            system, path = self._open(uri)
            system.delete(path, True)


class RoutedStorage:
    """Local paths go to Arrow, so a JVM starts only when one is needed. Others go to the session's Hadoop.

    A client of Spark Connect has no Hadoop, and reaches them through Arrow too.
    """

    def __init__(self, session: Callable[[], SparkSession]) -> None:
        self._session = session

    @cached_property
    def _remote(self) -> Storage:
        spark = self._session()
        return ArrowStorage() if ".connect." in type(spark).__module__ else HadoopStorage(spark)

    def _for(self, uri: str) -> Storage:
        return ArrowStorage() if is_local(uri) else self._remote

    def resolve(self, uri: str) -> str:
        has_scheme = re.match(SCHEME, uri)
        # On a cluster, a path without a scheme is on its default store, as it is for any Spark job.
        on_cluster = "HADOOP_CONF_DIR" in os.environ or is_submitted()
        if uri.startswith("file:") or not (has_scheme or on_cluster):
            return ArrowStorage().resolve(uri)
        # Hadoop would take whatever comes before a colon for a scheme.
        return self._remote.resolve(uri if has_scheme or uri.startswith("/") else f"./{uri}")

    def exists(self, uri: str) -> bool:
        return self._for(uri).exists(uri)

    def list(self, uri: str, pattern: bool = True) -> list[FileInfo]:
        uri = self.resolve(uri) if pattern else uri
        return self._for(uri).list(uri, pattern)

    def read(self, uri: str, start: int = 0, length: int | None = None) -> bytes:
        return self._for(uri).read(uri, start, length)

    def checksum(self, uri: str) -> Checksum:
        return self._for(uri).checksum(uri)

    def write(self, uri: str, data: bytes) -> None:
        self._for(uri).write(uri, data)

    def publish(self, uri: str, data: bytes) -> None:
        self._for(uri).publish(uri, data)

    def rename(self, uri: str, new: str) -> None:
        self._for(uri).rename(uri, new)

    def delete(self, uri: str) -> None:
        self._for(uri).delete(uri)
