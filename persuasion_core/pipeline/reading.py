"""The reading stage: parse the sources that no earlier run has staged."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, cast

from persuasion_core.environment import versions
from persuasion_core.errors import InputError, PersuasionError
from persuasion_core.ingest.local import read_local
from persuasion_core.ingest.source import Source
from persuasion_core.ingest.tally import Tally
from persuasion_core.lake.commit import Commit, Input
from persuasion_core.lake.draft import batches_of
from persuasion_core.lake.log import Log
from persuasion_core.pipeline.blocks import blocks, tallies_by_slot
from persuasion_core.pipeline.failures import plain_errors
from persuasion_core.pipeline.flow import Engine, Flow, Packet
from persuasion_core.pipeline.store import Store

if TYPE_CHECKING:
    from persuasion_core.pipeline.spark_flow import SparkEngine

_TASK_BYTES = (8 << 20, 256 << 20)
_OPEN_COST = 64 << 10  # opening a file, in bytes that could be parsed meanwhile
_EXPANSION = 4  # of a compressed or Parquet file, to weigh it against plain text

SHARED_DISK = (
    "A local path must be on a disk that the driver and every executor mount at the same place. "
    "Otherwise use a URI such as hdfs:// or s3a://."
)


class Piece(NamedTuple):
    """A range of the bytes of the source in `slot`."""

    slot: int
    start: int
    stop: int


class Read(NamedTuple):
    """One entry for each source, in order, and the files of every batch that they name."""

    inputs: tuple[Input, ...]
    staged: dict[str, dict[str, int]]


def tag_of(source: Source, salt: bytes) -> str:
    """Staged rows can be reused for as long as this stays the same."""
    text = f"{source.uri} {source.fingerprint} {versions()['persuasion']} {versions()['code']}"
    return hashlib.sha256(salt + text.encode()).hexdigest()[:24]


def read_sources(
    sources: Sequence[Source], parent: Commit | None, run_id: str, log: Log, store: Store, engine: Engine
) -> Read:
    """Stage every source that `parent` does not have. A table is always read."""
    staged = {
        batch: files for batch, files in (parent.staged if parent else {}).items() if log.is_intact(files)
    }
    known = {entry.tag: entry for entry in (parent.inputs if parent else ()) if entry.batch in staged}
    salt = log.salt()
    tags = [tag_of(source, salt) for source in sources]
    inputs = {
        slot: replace(known[tags[slot]], name=source.name, reused=True)
        for slot, source in enumerate(sources)
        if source.kind != "table" and tags[slot] in known
    }
    waiting = {slot: source for slot, source in enumerate(sources) if slot not in inputs}
    for batch in batches_of(run_id):
        if not waiting:
            break
        with plain_errors([source.name for source in waiting.values() if source.dialect.compression]):
            staged[batch], packets = store.stage(_blocks(engine, waiting, salt, batch), f"staged/{batch}")
        if not log.is_intact(staged[batch]):
            raise PersuasionError(
                f"The driver cannot see what the executors wrote to {log.root}. {SHARED_DISK}"
            )
        tallies = tallies_by_slot(packets)
        for slot, source in waiting.items():
            if slot not in tallies and source.kind == "text":
                raise InputError(
                    f"Spark read nothing from {source.name}. It skips names that begin with _ or a dot."
                )
            inputs[slot] = _entry(source, tags[slot], tallies[slot], batch, slot)
        waiting = {
            slot: replace(sources[slot], splittable=False)
            for slot in waiting
            if tallies[slot].needs_whole_file
        }
    used = {entry.batch for entry in inputs.values()}
    return Read(
        tuple(inputs[slot] for slot in sorted(inputs)), {batch: staged[batch] for batch in sorted(used)}
    )


def share_out(sources: Mapping[int, Source], cores: int) -> list[list[Piece]]:
    """Each task's pieces: about equal work, in a multiple of `cores` tasks, the longest first."""

    def weight(source: Source) -> int:
        return 1 if source.kind == "text" and source.splittable else _EXPANSION

    total = sum(source.size * weight(source) + _OPEN_COST for source in sources.values())
    waves = -(-total // (_TASK_BYTES[1] * cores))
    target = max(_TASK_BYTES[0], -(-total // (waves * cores)))
    tasks: list[list[Piece]] = [[]]
    loads = [0]
    for slot, source in sorted(sources.items(), key=lambda item: -item[1].size):
        start, can_cut = 0, source.splittable or source.kind == "parquet"
        while True:
            if loads[-1] >= target:
                tasks.append([])
                loads.append(0)
            room = -(-(target - loads[-1]) // weight(source))
            stop = min(source.size, start + room) if can_cut else source.size
            tasks[-1].append(Piece(slot, start, stop))
            loads[-1] += (stop - start) * weight(source) + (_OPEN_COST if stop == source.size else 0)
            if (start := stop) == source.size:
                break
    return tasks


def _entry(source: Source, tag: str, tally: Tally, batch: str, slot: int) -> Input:
    return Input(
        name=source.name,
        format=source.format,
        description=source.description,
        role=source.role,
        size=source.size,
        records=tally.records,
        tag=tag,
        batch=batch,
        slot=slot,
        reused=False,
        tally=tally.to_json(),
    )


def _blocks(engine: Engine, sources: Mapping[int, Source], salt: bytes, batch: str) -> Flow:
    local = {slot: source for slot, source in sources.items() if source.is_on_disk}
    remote = {slot: source for slot, source in sources.items() if slot not in local}
    flows: list[Flow] = []
    if local:
        tasks = share_out(local, engine.cores)

        def produce(task: int) -> Iterator[Packet]:
            pieces = ((slot, read_local(local[slot], start, stop, salt)) for slot, start, stop in tasks[task])
            try:
                yield from blocks(((slot, part) for slot, parts in pieces for part in parts), batch)
            except FileNotFoundError as error:
                raise PersuasionError(f"An executor did not find an input ({error}). {SHARED_DISK}") from None

        flows.append(engine.spread(produce, len(tasks), len(tasks)))
    if remote:
        from persuasion_core.pipeline.spark_inputs import remote_blocks

        flows.append(remote_blocks(cast("SparkEngine", engine), remote, salt, batch))
    return flows[0].union(flows[1]) if len(flows) > 1 else flows[0]
