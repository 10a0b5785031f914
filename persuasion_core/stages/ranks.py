"""Each item's rank in its category. Buckets send counts of rounded scores to a group, and get ranks back."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.stages.context import Context
from persuasion_core.stages.frames import RANKS, STANDINGS, build

RANK_STEPS = 10_000  # `ranking_score` is rounded to this fraction of a level
RANKED = ("bucket", "index", "ranking_score")


def rounded_score(score: NDArray[np.float64]) -> NDArray[np.float64]:
    """Scores as they are ranked and published."""
    return np.rint(score * RANK_STEPS) / RANK_STEPS


def count_standings(scored: pa.Table, context: Context) -> pa.Table:
    """The columns RANKED of a bucket's SCORED, to STANDINGS."""
    standing, items = np.unique(_standings(scored), return_counts=True)
    place = {"group": context.group[standing >> 32], "bucket": scored["bucket"][0].as_py()}
    return build(STANDINGS, place | {"standing": standing, "items": items})


def rank(standings: pa.Table) -> pa.Table:
    """A group's STANDINGS to RANKS. An item's rank is one more than the number with a higher score."""
    distinct, which = np.unique(standings["standing"].to_numpy(), return_inverse=True)
    through = np.cumsum(np.bincount(which, standings["items"].to_numpy())).astype(np.int64)
    category_ends = through[np.searchsorted(distinct >> 32, distinct >> 32, side="right") - 1]
    ranks = (category_ends - through + 1)[which]
    return build(RANKS, {"bucket": standings["bucket"], "standing": standings["standing"], "rank": ranks})


def ranks_of(scored: pa.Table, ranks: pa.Table) -> pa.ChunkedArray:
    """The rank of each item of a bucket."""
    return ranks["rank"].take(pc.index_in(_standings(scored), ranks["standing"].combine_chunks()))


def _standings(scored: pa.Table) -> NDArray[np.int64]:
    steps = np.rint(scored["ranking_score"].to_numpy() * RANK_STEPS).astype(np.int64)
    return (scored["index"].to_numpy().astype(np.int64) << 32) + steps
