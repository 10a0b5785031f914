"""The settings of the lake."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class LakeSettings:
    """How one run follows another."""

    change: float = field(
        default=0.05,
        metadata={"description": "How far a score must move to be listed in `changes`.", "ge": 0},
    )
    keep_runs: int = field(default=14, metadata={"description": "How many runs `prune` keeps.", "ge": 1})
    catalog: str | None = field(
        default=None,
        metadata={"description": "A database of Spark's catalog, in which views follow the current run."},
    )
