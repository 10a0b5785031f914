"""What a user may choose about the persuasion cascade."""

from dataclasses import dataclass, field
from typing import Literal

Rule = Literal["average", "median", "majority"]
MOST_READS = 50


@dataclass(frozen=True)
class CascadeSettings:
    """Xie's persuasion cascade: `--set cascade.KEY=VALUE`."""

    max_reads: int = field(
        default=15,
        metadata={"description": "N, the most reviews that a reviewer reads.", "ge": 1, "le": MOST_READS},
    )
    min_ratings: int = field(
        default=20,
        metadata={"description": "Shorter items take their category's gamma and beta.", "ge": 5},
    )
    beta0: float = field(
        default=0.0,
        metadata={
            "description": "The share of reviewers who read nothing, from outside evidence such as a survey.",
            "ge": 0,
            "le": 0.95,
        },
    )
    rule: Rule = field(
        default="average",
        metadata={"description": "How alpha becomes `cascade_score`: average, median or majority."},
    )
    tolerance: float = field(
        default=0.1,
        metadata={
            "description": "`ratings_needed` brings the mean within this many levels, 19 times in 20.",
            "ge": 0.001,
            "le": 10,
        },
    )
