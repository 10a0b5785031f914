"""Turning what Spark and the system raise into one short message."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

from persuasion_core.errors import InputError, PersuasionError

# The job gives pandas only frames of bytes, so this says nothing about it.
PANDAS_WARNING = "PySpark does not yet fully support pandas"

_MARK = "persuasion-error:"
_DAMAGED = (
    r"Unexpected end of input stream|not a gzip file|ZipException|is not a Parquet file|bad block header"
    r"|ChecksumException|CRC checksum verification failed"
)
_KNOWN = {
    "OutOfMemoryError": (
        "Spark ran out of memory. Raise spark.executor.memory, or in local mode --driver-memory."
    ),
    "getSubject is": "This Spark does not run on Java 23 or later. Set JAVA_HOME to Java 17 or 21.",
}


@contextmanager
def carried_to_driver() -> Iterator[None]:
    """On an executor: Spark passes on only an error's text, so put its kind and message there."""
    try:
        yield
    except (PersuasionError, OSError) as error:
        raise RuntimeError(_MARK + json.dumps([isinstance(error, InputError), str(error)])) from None


@contextmanager
def plain_errors() -> Iterator[None]:
    """On the driver: raise `PersuasionError` in place of a system error or a Spark trace."""
    try:
        yield
    except OSError as error:
        raise PersuasionError(str(error)) from error
    except MemoryError as error:
        raise PersuasionError(f"This machine ran out of memory. {error}".strip()) from error
    except Exception as error:
        library = type(error).__module__.partition(".")[0]
        if library == "pyarrow":
            raise PersuasionError(f"A file could not be read: {root_cause(str(error))}") from error
        if library not in ("pyspark", "py4j"):
            raise
        raise _explained(str(error)) from error


@contextmanager
def earlier_files(folder: str) -> Iterator[None]:
    """On the driver: do not blame an input when Spark fails on one of the lake's files under `folder`."""
    try:
        yield
    except Exception as error:
        if not (damage := re.search(_DAMAGED, str(error))):
            raise
        named = re.search(r"(?:file:/*(?=/))?(\S+/part-\S+?\.parquet)", str(error))
        raise PersuasionError(
            f"Spark could not read {unquote(named[1]) if named else f'a file in {folder}'} ({damage[0]}). "
            "Run again. If the same file fails once more, move it aside, and the run will do without it."
        ) from error


def root_cause(trace: str) -> str:
    """The line of a Python or Java trace that names what first went wrong."""
    python = re.findall(r"^(?:\w+\.)*\w+(?:Error|Exception): .+", trace, re.MULTILINE)
    java = re.findall(r"^Caused by: (.+)", trace, re.MULTILINE)
    lines = [line.strip() for line in trace.splitlines() if line.strip()]
    return str((python or java or lines[:2] or ["no cause was given"])[-1])[:500]


def _explained(trace: str) -> PersuasionError:
    if carried := re.search(re.escape(_MARK) + r"(\[(true|false), .*\])", trace):
        is_input, message = json.loads(carried[1])
        return InputError(message) if is_input else PersuasionError(message)
    file = re.search(r"while reading file (\S+?)\.?(\s|$)", trace)
    if damage := re.search(_DAMAGED, trace):
        return InputError(f"{file[1] if file else 'An input'} is cut off or damaged ({damage[0]}).")
    for sign, advice in _KNOWN.items():
        if sign in trace:
            return PersuasionError(advice)
    return PersuasionError(f"Spark failed: {root_cause(trace).rstrip('.')}.")
