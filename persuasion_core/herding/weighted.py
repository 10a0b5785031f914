"""A sample in which some items count for less."""

from typing import NamedTuple, Self

import numpy as np

from persuasion_core.herding.model import Floats
from persuasion_core.histories import Histories


class Weighted(NamedTuple):
    """An item's `presence` falls to 0 before it leaves a growing category's sample, so that no fit jumps."""

    histories: Histories
    presence: Floats

    @classmethod
    def even(cls, histories: Histories) -> Self:
        """Every item in full."""
        return cls(histories, np.ones(len(histories)))
