"""How work is spread. Every stage is a function on packets, which Spark or this process applies."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, Protocol, Self

import pyarrow as pa


class Packet(NamedTuple):
    """A block of many rows. `kind` says what they are, and `key` where they go."""

    kind: str
    key: int
    rows: pa.Table


Step = Callable[[Iterable[Packet]], Iterable[Packet]]


class Flow(Protocol):
    """Packets that are computed when they are needed."""

    def only(self, *kinds: str) -> Self:
        """The packets of these kinds."""

    def map(self, step: Step) -> Self:
        """Apply `step` to the packets, however they are divided among tasks."""

    def group(self, step: Step, groups: int, keys: int | None = None) -> Self:
        """Apply `step` to each of `groups` equal ranges of the keys 0..`keys`, by default one key each."""

    def union(self, other: Self) -> Self:
        """The packets of both."""

    def keep(self) -> Self:
        """Compute the packets once, however often they are used."""

    def collect(self) -> list[Packet]:
        """Bring the packets to the driver."""


class Engine(Protocol):
    """Where flows run."""

    @property
    def cores(self) -> int:
        """How many tasks run at once."""

    def spread(
        self, produce: Callable[[int], Iterable[Packet]], count: int, tasks: int | None = None
    ) -> Flow:
        """The packets of `produce(0)` to `produce(count - 1)`."""


def rows_of(packets: Iterable[Packet], kind: str) -> pa.Table | None:
    """All rows of one kind, or None if there is no such packet."""
    tables = [packet.rows for packet in packets if packet.kind == kind]
    return pa.concat_tables(tables) if tables else None


def gathered(packets: Iterable[Packet], kind: str) -> pa.Table:
    """All rows of a kind that is sure to be there."""
    return pa.concat_tables(packet.rows for packet in packets if packet.kind == kind)


@dataclass(frozen=True)
class LocalFlow:
    """A flow in this process."""

    packets: Callable[[], Iterable[Packet]]

    def only(self, *kinds: str) -> "LocalFlow":
        return self.map(lambda packets: (packet for packet in packets if packet.kind in kinds))

    def map(self, step: Step) -> "LocalFlow":
        return LocalFlow(lambda: step(self.packets()))

    def group(self, step: Step, groups: int, keys: int | None = None) -> "LocalFlow":
        def by_group(packets: Iterable[Packet]) -> Iterator[Packet]:
            members = defaultdict(list)
            for packet in packets:
                members[packet.key * groups // (keys or groups)].append(packet)
            return chain.from_iterable(map(step, members.values()))

        return self.map(by_group)

    def union(self, other: "LocalFlow") -> "LocalFlow":
        return LocalFlow(lambda: chain(self.packets(), other.packets()))

    def keep(self) -> "LocalFlow":
        kept = self.collect()
        return LocalFlow(lambda: kept)

    def collect(self) -> list[Packet]:
        return list(self.packets())


class LocalEngine:
    """Runs flows in this process, with no JVM."""

    cores = 1

    def spread(
        self, produce: Callable[[int], Iterable[Packet]], count: int, tasks: int | None = None
    ) -> LocalFlow:
        return LocalFlow(lambda: chain.from_iterable(map(produce, range(count))))
