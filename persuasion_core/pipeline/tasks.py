"""Sharing out files on a disk among the tasks that parse them."""

from collections.abc import Mapping
from typing import NamedTuple

from persuasion_core.ingest.source import Source

_TASK_BYTES = (8 << 20, 256 << 20)
_OPEN_COST = 64 << 10  # opening a file, in bytes that could be parsed meanwhile
_EXPANSION = 4  # of a compressed or Parquet file, to weigh it against plain text


class Piece(NamedTuple):
    """A range of the bytes of one source."""

    origin: int
    start: int
    stop: int


def share_out(sources: Mapping[int, Source], cores: int) -> list[list[Piece]]:
    """Each task's pieces: about equal work, in a multiple of `cores` tasks, the longest first."""

    def weight(source: Source) -> int:
        return 1 if source.kind == "text" and source.splittable else _EXPANSION

    total = sum(source.size * weight(source) + _OPEN_COST for source in sources.values())
    waves = -(-total // (_TASK_BYTES[1] * cores))
    target = max(_TASK_BYTES[0], -(-total // (waves * cores)))
    tasks: list[list[Piece]] = [[]]
    loads = [0]
    for origin, source in sorted(sources.items(), key=lambda item: -item[1].size):
        start, can_cut = 0, source.splittable or source.kind == "parquet"
        while True:
            if loads[-1] >= target:
                tasks.append([])
                loads.append(0)
            room = -(-(target - loads[-1]) // weight(source))
            stop = min(source.size, start + room) if can_cut else source.size
            tasks[-1].append(Piece(origin, start, stop))
            loads[-1] += (stop - start) * weight(source) + (_OPEN_COST if stop == source.size else 0)
            if (start := stop) == source.size:
                break
    return tasks
