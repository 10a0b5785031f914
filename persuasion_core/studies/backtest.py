"""How well a lake's models would have forecast: fitted up to a date, against what followed."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from persuasion_core.cascade.forecast import predict_later_mean
from persuasion_core.errors import InputError
from persuasion_core.herding.paths import band_coverage
from persuasion_core.herding.posterior import posterior
from persuasion_core.histories import HORIZON, Histories, Ratings, Sample, offsets_of
from persuasion_core.incidents.calendar import Calendar, activity_by_day
from persuasion_core.incidents.find import find_incidents
from persuasion_core.lake.lake import Lake
from persuasion_core.settings import Settings
from persuasion_core.stages.buckets import item_hashes
from persuasion_core.stages.fit import fit_models
from persuasion_core.stages.sample import draws, window
from persuasion_core.stages.score import score_models

SHARES = (0.5, 0.7, 0.85)
LEAST_LATER = 10  # ratings that must follow the cut
METHODS = ("forecast_score", "recency_mean", "herding", "cascade", "running_mean", "bayesian_average")


@dataclass(frozen=True)
class Backtests:
    """Root mean square errors on the input's scale, by method, for each cut."""

    category: str
    items: int
    ratings: int
    sampled: bool  # whether those are only a part of the category's
    shares: tuple[float, ...]  # of the ratings, that came by each cut
    dates: tuple[str, ...]
    errors: dict[str, list[float]]
    band_coverage: float  # of the forecasts' 90% bands, at the first cut


def backtest_lake(lake: Lake, category: str | None = None, shares: Sequence[float] = SHARES) -> Backtests:
    """Backtest one category, by default the largest, with the run's settings.

    Incidents are sought, and every model is fitted, on the ratings up to each cut and on no others.
    """
    if not shares or not all(0 < share < 1 for share in shares):
        raise InputError(f"Each share of the ratings to fit on must be between 0 and 1; found {shares}.")
    settings, step = Settings.of(lake.commit.settings), lake.commit.scale.step
    rows = lake.arrow("categories", ["category", "n_ratings"]).sort_by([("n_ratings", "descending")])
    sizes = dict(zip(*rows.to_pydict().values(), strict=True))
    if category is not None and category not in sizes:
        largest = ", ".join(map(repr, list(sizes)[:10]))
        raise InputError(f"There is no category {category!r}. The largest are {largest}.")
    category = category or next(iter(sizes))
    ratings = _sample(lake, category, settings)
    cuts = np.quantile(ratings.times, shares, method="lower")
    with threadpool_limits(1), ThreadPoolExecutor(pa.cpu_count()) as pool:
        found = list(pool.map(lambda cut: _errors(ratings, cut, settings, cut == cuts[0]), cuts))
    return Backtests(
        category=category,
        items=len(ratings.histories),
        ratings=len(ratings.times),
        sampled=len(ratings.times) < sizes[category],
        shares=tuple(shares),
        dates=tuple(np.datetime_as_string(cuts.astype("datetime64[us]"), "D").tolist()),
        errors={name: [step * errors[name] for errors in found] for name in METHODS},
        band_coverage=found[0]["coverage"],
    )


def recency_mean(histories: Histories) -> NDArray[np.float64]:
    """The simple peer: weights halve every 50 ratings, plus five ratings at the mean of the items' means."""
    newer = np.repeat(histories.offsets[1:] - 1, histories.lengths) - np.arange(len(histories.levels))
    counts = histories.counts(0.5 ** (newer / 50))
    usual = np.mean(histories.totals() / histories.lengths)
    return np.asarray((counts @ np.arange(1, histories.n_levels + 1) + 5 * usual) / (counts.sum(axis=1) + 5))


def _errors(ratings: Ratings, cut: int, settings: Settings, with_bands: bool) -> dict[str, float]:
    """Each method's error, in levels, on the mean of an item's next HORIZON ratings."""
    histories, early = ratings.histories, ratings.times <= cut
    before = np.add.reduceat(early, histories.offsets[:-1], dtype=np.int64)
    judged = (before > 0) & (histories.lengths - before >= LEAST_LATER)
    if not judged.any():
        raise InputError(
            f"A backtest needs items with a rating up to {np.datetime64(int(cut), 'us').astype('M8[D]')}, "
            f"and {LEAST_LATER} ratings or more after it. This category has none."
        )
    later = histories.select(judged, before[judged], before[judged] + HORIZON)
    known, judged = ratings.only(early), judged[before > 0]

    calendar = Calendar.of(*activity_by_day(known.times, known.histories.offsets))
    aside = find_incidents(known, calendar, settings.incidents).set_aside(len(known.times))
    kept = replace(known.only(~aside), dated=calendar.dated)
    fit = fit_models(Sample(**vars(kept), presence=np.ones(len(judged))), {}, settings)
    scores = score_models(kept, np.zeros(len(judged), np.int64), [fit], settings)

    prefixes = kept.histories.select(judged)
    predictions = {
        "forecast_score": scores["forecast_score"][judged],
        "recency_mean": recency_mean(known.histories)[judged],
        "herding": posterior(prefixes, [fit["herding"]], horizon=later.lengths).future,
        "cascade": predict_later_mean(prefixes, later.lengths, settings.cascade, fit["cascade"]),
        "running_mean": (known.histories.totals() / known.histories.lengths)[judged],
        "bayesian_average": scores["bayes_score"][judged],
    }
    actual = later.totals() / later.lengths
    errors = {name: float(np.sqrt(np.mean((guess - actual) ** 2))) for name, guess in predictions.items()}
    if with_bands:
        errors["coverage"] = band_coverage(
            prefixes, later, fit["herding"], predictions["forecast_score"], settings.seed
        )
    return errors


def _sample(lake: Lake, category: str, settings: Settings) -> Ratings:
    """The files are buckets of a hash, so the first few already hold a random sample."""
    # Half of a run's sample, because it is fitted several times while the user waits.
    scale, parts, size, most = lake.commit.scale, [], 0, settings.sample.ratings // 2
    for file in lake.dataset("sequences").get_fragments():
        parts.append(
            file.to_table(columns=["item_id", "ratings", "times"], filter=pc.field("category") == category)
        )
        size += np.minimum(pc.list_value_length(parts[-1]["ratings"]).to_numpy(), window(settings)).sum()
        if size >= most:
            break
    rows = pa.concat_tables(parts)
    rows = rows.take(np.argsort(draws(item_hashes(rows["item_id"]), settings.seed)))
    lengths = np.minimum(pc.list_value_length(rows["ratings"]).to_numpy(), window(settings))
    lengths = lengths[np.cumsum(lengths) <= most]
    values, times = (
        pc.list_flatten(pc.list_slice(rows[name][: len(lengths)], 0, window(settings)))
        for name in ("ratings", "times")
    )
    histories = Histories(scale.to_levels(values.to_numpy()) - 1, offsets_of(lengths), scale.levels)
    return Ratings.anonymous(histories, times.cast(pa.int64()).to_numpy(), dated=True)
