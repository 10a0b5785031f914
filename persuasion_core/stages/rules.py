"""What the driver decides about a run's parsed rows, once it has every input's tally."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np
from numpy.typing import NDArray

from persuasion_core.histories import DAY
from persuasion_core.ingest.review import Reading, review
from persuasion_core.ingest.source import Source
from persuasion_core.ingest.tally import Tally
from persuasion_core.lake.commit import Input
from persuasion_core.settings import Settings
from persuasion_core.stages.repeats import name_ranks

_NEVER = 2**63 - 1


@dataclass(frozen=True)
class Rules:
    """`origins`, `names` and `file_ranks` have an entry for each input."""

    reading: Reading
    origins: list[int]
    names: list[str | None]  # None for metadata, whose refused records are not published
    file_ranks: NDArray[np.int32]
    rows: int  # that the parser kept
    seed: int
    cutoff: int  # ratings from this moment on are left out

    @classmethod
    def of(
        cls,
        sources: Sequence[Source],
        tallies: dict[int, Tally],
        settings: Settings,
        as_of: date | None = None,
    ) -> Self:
        """From each source's tally, by its origin. Raises `InputError` if the rows cannot be trusted."""
        return cls(
            reading=review(sources, list(tallies.values()), settings.input, settings.scale),
            origins=list(tallies),
            names=[source.name if source.role == "ratings" else None for source in sources],
            file_ranks=name_ranks([source.name for source in sources]),
            rows=sum(tally.rows for tally in tallies.values()),
            seed=settings.seed,
            cutoff=((as_of - date(1970, 1, 1)).days + 1) * DAY if as_of else _NEVER,
        )

    @classmethod
    def of_inputs(
        cls, sources: Sequence[Source], inputs: Sequence[Input], settings: Settings, as_of: date | None
    ) -> Self:
        """From the commit's record of each source."""
        tallies = {origin_of(entry.batch, entry.slot): Tally.from_json(entry.tally) for entry in inputs}
        return cls.of(sources, tallies, settings, as_of)


def origin_of(batch: str, slot: int) -> int:
    """The number on the rows of one input in one batch. A batch keeps the rows of inputs that have gone."""
    return int.from_bytes(hashlib.sha256(f"{batch} {slot}".encode()).digest()[:8], signed=True)
