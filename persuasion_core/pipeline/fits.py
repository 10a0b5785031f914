"""Fitting what a category's items share: first on a sample of all categories, then on each one's own."""

import pickle
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import pyarrow as pa
from threadpoolctl import threadpool_limits

from persuasion_core.cascade import category as cascade
from persuasion_core.cascade.model import CascadeModel
from persuasion_core.curve import Curve
from persuasion_core.herding import category as herding
from persuasion_core.herding.curves import sample_curves
from persuasion_core.herding.model import HerdingModel
from persuasion_core.herding.weighted import Weighted
from persuasion_core.pipeline.flow import Flow, Packet, gathered
from persuasion_core.pipeline.sample import Sampler
from persuasion_core.settings import Settings

_GROUP_RATINGS = 1_000_000


class Fit(NamedTuple):
    """Both models of one category, and the curves that are drawn from its sample."""

    herding: HerdingModel
    cascade: CascadeModel
    curves: tuple[Curve, ...] = ()


def fit_categories(candidates: Flow, sampler: Sampler, cores: int) -> list[Fit]:
    """A fit for each of the sampler's categories, in order."""
    settings, count = sampler.settings, len(sampler.categories)
    sample = sampler.weighted(gathered(candidates.map(sampler.overall).collect(), "sample"))
    # On matrices this small, BLAS threads only cost time, and make the last digits depend on their number.
    with threadpool_limits(1):
        overall = fit_overall(sample, settings)
        if count == 1:
            return [_with_curves(overall, sample, settings)]

    work = int(sampler.sizes.clip(2_000, settings.sample.ratings).sum())
    groups = min(count, max(2 * cores, work // _GROUP_RATINGS))
    samples = candidates.map(partial(sampler.by_category, groups=groups))
    fitted = samples.group(partial(_fit_group, sampler=sampler, overall=overall), groups).collect()
    return [pickle.loads(fit) for fit in gathered(fitted, "fits").sort_by("index")["fit"].to_pylist()]


def fit_overall(sample: Weighted, settings: Settings) -> Fit:
    """The fit that every category starts from and is shrunk toward."""
    return Fit(
        herding.fit_overall(sample, settings.herding),
        cascade.fit_overall(sample.histories, settings.cascade, settings.seed),
    )


def fit_category(sample: Weighted, overall: Fit, settings: Settings) -> Fit:
    """One category's fit, from its own sample."""
    return Fit(
        herding.fit_category(sample, overall.herding, settings.herding),
        cascade.fit_category(sample.histories, overall.cascade, settings.cascade, settings.seed),
    )


def _fit_group(packets: Iterable[Packet], sampler: Sampler, overall: Fit) -> Iterator[Packet]:
    settings, rows = sampler.settings, []
    with threadpool_limits(1):
        for index, sample in sampler.each_category(gathered(packets, "sample")):
            fit = _with_curves(fit_category(sample, overall, settings), sample, settings)
            rows.append({"index": index, "fit": pickle.dumps(fit)})
    yield Packet("fits", 0, pa.Table.from_pylist(rows))


def _with_curves(fit: Fit, sample: Weighted, settings: Settings) -> Fit:
    return fit._replace(curves=(*sample_curves(sample.histories, settings.seed), *fit.cascade.curves))
