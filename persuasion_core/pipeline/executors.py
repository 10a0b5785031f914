"""The first task: do the executors run what the driver runs?"""

from collections.abc import Iterator
from importlib import import_module

import pyarrow as pa

from persuasion_core.environment import versions
from persuasion_core.errors import PersuasionError
from persuasion_core.pipeline.failures import root_cause
from persuasion_core.pipeline.flow import Engine, Packet, gathered

_REMEDY = (
    "Pack one environment with `make pack`, pass it with --archives, and point spark.pyspark.python "
    "at its Python (see docs/operations.md). --py-files cannot carry numba."
)


def check_executors(engine: Engine, tasks: int) -> None:
    """Stop with the remedy if the executor of any task lacks the package or has other versions."""
    try:
        found = gathered(engine.spread(_describe, tasks, tasks).collect(), "versions")
    except Exception as error:
        cause = root_cause(str(error))
        raise PersuasionError(f"The executors cannot run persuasion ({cause}). {_REMEDY}") from error
    differences = [
        f"{name} {other} against the driver's {ours}"
        for name, ours in versions().items()
        for other in sorted(set(found[name].to_pylist()) - {ours})
    ]
    if differences:
        raise PersuasionError(f"The executors have {', '.join(differences)}. {_REMEDY}")


def _describe(_: int) -> Iterator[Packet]:
    # This shows a broken library now, and saves loading it later.
    import_module("persuasion_core.pipeline.run")
    yield Packet("versions", 0, pa.Table.from_pylist([versions()]))
