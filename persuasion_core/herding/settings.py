"""What a user may say about the herding model."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class HerdingSettings:
    """How Wang's model is fitted: `--set herding.KEY=VALUE`."""

    estimator: Literal["default", "paper"] = field(
        default="default",
        metadata={"description": "`paper` fits Wang's Equation 2 as printed. It is biased."},
    )
    c: float | None = field(
        default=None,
        metadata={
            "description": "The length at which a history has half its influence. Unset, it is fitted.",
            "ge": 1,
            "le": 1000,
        },
    )
    min_ratings: int = field(
        default=10,
        metadata={"description": "The fewest ratings of an item that helps to fit θ.", "ge": 5, "le": 1000},
    )
    ridge: float = field(
        default=0.01,
        metadata={"description": "The paper estimator's penalty on θ and μ.", "ge": 0.0001, "le": 100},
    )
