"""What a user may say about the reviewers model."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ReviewerSettings:
    """Whether scores allow for who rated: `--set reviewers.enabled=false`."""

    enabled: bool = field(
        default=True,
        metadata={"description": "Allow for harsh, generous and first-time reviewers, and test for copying."},
    )
