"""Fitting what a category's items share: first on a sample of all categories, then on each one's own."""

import pickle
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from persuasion_core.histories import Sample
from persuasion_core.models import MODELS, steps_of
from persuasion_core.settings import Settings
from persuasion_core.stages.context import Context
from persuasion_core.stages.frames import FITS
from persuasion_core.stages.sample import as_sample

Fit = dict[str, Any]  # by model


class Fits(NamedTuple):
    """The distinct fits, and the place among them of each category's."""

    each: list[Fit]
    of_category: NDArray[np.int64]


def fit_overall(drawn: pa.Table, context: Context) -> pa.Table:
    """OVERALL_SAMPLE to the one row of FITS that every category starts from and is shrunk toward."""
    # On matrices this small, BLAS threads only cost time, and make the last digits depend on their number.
    with threadpool_limits(1):
        overall = fit_models(as_sample(drawn, None, context), {}, context.settings)
    return pa.Table.from_pylist([{"group": 0, "indices": [0], "fits": pickle.dumps(overall)}], FITS)


def fit(drawn: pa.Table, overall: Fit, context: Context) -> pa.Table:
    """A group's SAMPLE to its FITS. Its small categories share one, which is made from no ratings."""
    drawn = drawn.sort_by("index")
    indices, starts, sizes = np.unique(drawn["index"].to_numpy(), return_index=True, return_counts=True)
    is_small = context.is_small[indices]
    served = [(indices[k : k + 1], drawn.slice(starts[k], sizes[k])) for k in np.flatnonzero(~is_small)]
    if is_small.any():
        served.append((indices[is_small], drawn.slice(0, 0)))
    with threadpool_limits(1):
        return pa.Table.from_pylist([_fitted(*some, overall, context) for some in served], FITS)


def _fitted(indices: NDArray[np.int32], drawn: pa.Table, overall: Fit, context: Context) -> dict[str, Any]:
    sample, settings = as_sample(drawn, indices[0], context), context.settings
    own = overall if len(context.categories) == 1 else fit_models(sample, overall, settings)
    curves = (steps_of(name).curves(own[name], sample, context.scale, settings.seed) for name in MODELS)
    return {
        "group": context.group[indices[0]],
        "indices": indices,
        "sample_items": len(drawn),
        "sample_ratings": len(sample.times),
        "fits": pickle.dumps(own),
        "curves": pickle.dumps([*chain(*curves)] if len(drawn) else []),
    }


def fits_in(rows: pa.Table) -> Fits:
    """From the columns `indices` and `fits` of FITS. The categories come in the order of their indices."""
    indices = rows["indices"].combine_chunks()
    of_category = indices.value_parent_indices().to_numpy()[np.argsort(indices.flatten())]
    return Fits([pickle.loads(fit) for fit in rows["fits"].to_pylist()], of_category)


def fit_models(sample: Sample, overall: Fit, settings: Settings) -> Fit:
    """Every model's fit to one sample."""
    return {
        name: steps_of(name).fit(sample, overall.get(name), getattr(settings, name), settings.seed)
        for name in MODELS
    }
