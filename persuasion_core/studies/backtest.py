"""Wang's (2014) Figure 2 on a lake: how well each item's later mean follows from the start of its history."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from threadpoolctl import threadpool_limits

from persuasion_core.cascade.forecast import predict_later_mean
from persuasion_core.errors import InputError
from persuasion_core.herding.backtest import MIN_RATINGS, backtest
from persuasion_core.histories import Histories
from persuasion_core.lake.lake import Lake
from persuasion_core.settings import Settings
from persuasion_core.stages.buckets import item_hashes
from persuasion_core.stages.sample import draws, window

SHARES = (0.1, 0.25, 0.5, 0.75, 0.9)
COVERAGE_SHARE = 0.5


@dataclass(frozen=True)
class Backtests:
    """Root mean square errors on the input's scale, by method, for each share of the history used."""

    category: str
    items: int
    ratings: int
    shares: tuple[float, ...]
    errors: dict[str, list[float]]
    band_coverage: float  # of the herding model's 90% bands, from half of the history


def backtest_lake(lake: Lake, category: str | None = None, shares: Sequence[float] = SHARES) -> Backtests:
    """Backtest a sample of one category, by default the largest, with the run's settings.

    Every parameter and prior is fitted again on the ratings before each cut, and on no others.
    """
    settings, step = Settings.of(lake.commit.settings), lake.commit.scale.step
    names = (
        lake.arrow("categories", ["category", "n_ratings"])
        .sort_by([("n_ratings", "descending")])["category"]
        .to_pylist()
    )
    if category is not None and category not in names:
        raise InputError(
            f"There is no category {category!r}. The largest are {', '.join(map(repr, names[:10]))}."
        )
    category = category or names[0]
    sample = _sample(lake, category, settings)

    def errors_at(share: float) -> dict[str, float]:
        result = backtest(sample, share, settings.herding)
        cascade = predict_later_mean(result.prefixes, result.later.lengths, settings.cascade)
        errors = {
            name: step * result.rmse(predicted)
            for name, predicted in (result.predictions | {"cascade": cascade}).items()
        }
        return errors | (
            {"coverage": result.band_coverage(seed=settings.seed)} if share == COVERAGE_SHARE else {}
        )

    wanted = list(dict.fromkeys([COVERAGE_SHARE, *shares]))  # the slowest first
    with threadpool_limits(1), ThreadPoolExecutor(pa.cpu_count()) as pool:
        found = dict(zip(wanted, pool.map(errors_at, wanted), strict=True))
    methods = ("herding", "cascade", "running_mean", "bayesian_average")
    errors = {name: [found[share][name] for share in shares] for name in methods}
    return Backtests(
        category, len(sample), len(sample.levels), tuple(shares), errors, found[COVERAGE_SHARE]["coverage"]
    )


def _sample(lake: Lake, category: str, settings: Settings) -> Histories:
    """The files are buckets of a hash, so the first few already hold a random sample."""
    # Half of a run's sample, because it is fitted five times while the user waits.
    scale, parts, size, most = lake.commit.scale, [], 0, settings.sample.ratings // 2
    wanted = (pc.field("category") == category) & (pc.list_value_length(pc.field("ratings")) >= MIN_RATINGS)
    for file in lake.dataset("sequences").get_fragments():
        parts.append(file.to_table(columns=["item_id", "ratings"], filter=wanted))
        size += np.minimum(pc.list_value_length(parts[-1]["ratings"]).to_numpy(), window(settings)).sum()
        if size >= most:
            break
    if not size:
        raise InputError(
            f"A backtest needs items with {MIN_RATINGS} ratings or more, and {category!r} has none."
        )
    rows = pa.concat_tables(parts)
    lists = rows["ratings"].combine_chunks()
    histories = Histories(
        scale.to_levels(lists.flatten().to_numpy()) - 1, lists.offsets.to_numpy(), scale.levels
    )
    order = np.argsort(draws(item_hashes(rows["item_id"]), settings.seed))
    within = np.cumsum(np.minimum(histories.lengths[order], window(settings))) <= most
    return histories.select(order[within], stop=window(settings))
