"""What a user may say about incidents."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class IncidentSettings:
    """`--set incidents.KEY=VALUE`."""

    enabled: bool = field(
        default=True,
        metadata={"description": "Whether to look for incidents, and keep their ratings out of every fit."},
    )
    decisions: str | None = field(
        default=None,
        metadata={"description": "A CSV file of `item_id,start,end,decision` that overrules the search."},
    )
