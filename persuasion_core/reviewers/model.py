"""What is learned about reviewers, and what it makes of each rating."""

import json
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from persuasion_core.histories import Ratings

Floats = NDArray[np.float64]
Status = Literal["fitted", "disabled", "no_ids", "no_regulars"]

# Reviewers are grouped by how many items they rated: 1, 2 to 4, 5 to 19, or more. Group 0 is the unknown.
_GROUP_STARTS = (1, 2, 5, 20)
N_GROUPS = len(_GROUP_STARTS) + 1
_GROUP_OF = np.searchsorted(_GROUP_STARTS, np.arange(_GROUP_STARTS[-1] + 1), side="right")
# An item's ratings weigh the same until it has this many. Raising any one of them then raises its scores.
_EVEN_UNTIL, _UNEVEN_FROM = 9, 20


class Copying(NamedTuple):
    """The result of the test of copying."""

    estimate: float
    se: float


@dataclass(frozen=True, eq=False)
class ReviewerModel:
    """rating = the item's quality + the reviewer's generosity + what their group shares on the item + noise.

    A harsh reviewer's generosity is negative. It is `offsets[group] + slope · lead / (mass + k)`, less the
    category's `centre`. All is in levels, and the arrays have an entry for each group.
    """

    status: Status
    k: float = 1.0
    slope: float = 0.0
    offsets: Floats = field(default_factory=lambda: np.zeros(N_GROUPS))
    noise: Floats = field(default_factory=lambda: np.ones(N_GROUPS))  # the variance of one rating
    shared: Floats = field(default_factory=lambda: np.zeros(N_GROUPS))  # of a group's deviation on an item
    plain_noise: float = 1.0  # of one rating, with nothing known of its reviewer
    prior_ratings: float = 1.0  # an item with this many ratings is trusted by half
    centre: float = 0.0
    copying: Copying | None = None

    @property
    def is_fitted(self) -> bool:
        """Otherwise it leaves every score as it is."""
        return self.status == "fitted"

    def generosity(self, records: NDArray[np.void]) -> Floats:
        """How far above others each rating's reviewer is expected to rate, before the centre is taken off."""
        return self.offsets[groups_of(records)] + self.slope * records["lead"] / (records["mass"] + self.k)

    def to_json(self) -> str:
        """Strict JSON."""
        return json.dumps(vars(self), default=np.ndarray.tolist, allow_nan=False)


class Weighed(NamedTuple):
    """Some items' ratings, made fair to who gave them."""

    generosity: Floats  # of each rating's reviewer
    gap: Floats  # each item's plain mean less its fair mean, as far as its ratings are trusted
    reach: Floats  # how far that gap falls when the centre rises by 1
    noise_ratio: Floats  # the fair mean's sampling variance, as a multiple of the plain mean's
    shared_variance: Floats  # what its groups' deviations add to that

    @classmethod
    def of(cls, ratings: Ratings, model: ReviewerModel, centres: Floats) -> Self:
        """Each group's mean on an item counts by its precision, which many ratings cannot raise for ever."""
        histories, lengths, group = ratings.histories, ratings.histories.lengths, groups_of(ratings.reviewers)
        cell = cells_of(ratings)
        counts = np.bincount(cell, minlength=len(lengths) * N_GROUPS).reshape(-1, N_GROUPS)
        known = lengths - counts[:, 0]
        precision = 1 / (model.noise + counts * model.shared)
        total = np.einsum("ig,ig->i", counts[:, 1:], precision[:, 1:])
        uneven = np.clip((known - _EVEN_UNTIL) / (_UNEVEN_FROM - _EVEN_UNTIL), 0, 1)
        by_group = 1 + uneven[:, None] * (precision * (known / np.maximum(total, 1e-12))[:, None] - 1)
        by_group[:, 0] = 1

        weights = by_group.ravel()[cell]  # they average 1 over an item
        generosity = model.generosity(ratings.reviewers) - centres.repeat(lengths) * (group > 0)
        moved = histories.levels - weights * (histories.levels - generosity)
        trust, say = lengths / (lengths + model.prior_ratings), by_group * counts / lengths[:, None]
        noise_ratio = (say * by_group) @ model.noise / model.plain_noise
        return cls(
            generosity,
            gap=trust * np.add.reduceat(moved, histories.offsets[:-1]) / lengths,
            reach=trust * known / lengths,
            noise_ratio=1 + trust * (noise_ratio - 1),
            shared_variance=trust**2 * (say**2 @ model.shared),
        )


def groups_of(records: NDArray[np.void]) -> NDArray[np.int64]:
    """The group of each rating's reviewer."""
    return _GROUP_OF[np.minimum(records["items"], _GROUP_STARTS[-1])]


def cells_of(ratings: Ratings) -> NDArray[np.int64]:
    """Each rating's place in a table with a row for each item and a column for each group."""
    lengths = ratings.histories.lengths
    return np.repeat(np.arange(len(lengths)) * N_GROUPS, lengths) + groups_of(ratings.reviewers)
