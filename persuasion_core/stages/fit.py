"""Fitting what a category's items share: first on a sample of all categories, then on each one's own."""

import pickle
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from persuasion_core.histories import Sample
from persuasion_core.models import MODELS, steps_of
from persuasion_core.settings import Settings
from persuasion_core.stages.context import Context
from persuasion_core.stages.frames import FITS
from persuasion_core.stages.sample import as_sample

Fit = dict[str, Any]  # by model


def fit_overall(drawn: pa.Table, context: Context) -> pa.Table:
    """OVERALL_SAMPLE to the one row of FITS that every category starts from and is shrunk toward."""
    # On matrices this small, BLAS threads only cost time, and make the last digits depend on their number.
    with threadpool_limits(1):
        overall = fit_models(as_sample(drawn, None, context), {}, context.settings)
    return pa.Table.from_pylist([{"group": 0, "index": 0, "fits": pickle.dumps(overall)}], FITS)


def fit(drawn: pa.Table, overall: Fit, context: Context) -> pa.Table:
    """A group's SAMPLE to its FITS."""
    drawn, settings, rows = drawn.sort_by("index"), context.settings, []
    indices, starts, sizes = np.unique(drawn["index"].to_numpy(), return_index=True, return_counts=True)
    with threadpool_limits(1):
        for index, start, size in zip(indices.tolist(), starts, sizes, strict=True):
            sample = as_sample(drawn.slice(start, size), index, context)
            own = overall if len(context.categories) == 1 else fit_models(sample, overall, settings)
            curves = [
                steps_of(name).curves(own[name], sample, context.scale, settings.seed) for name in MODELS
            ]
            row = {"group": context.group[index], "index": index}
            row |= {"sample_items": size, "sample_ratings": len(sample.times)}
            rows.append(row | {"fits": pickle.dumps(own), "curves": pickle.dumps([*chain(*curves)])})
    return pa.Table.from_pylist(rows, FITS)


def fits_in(rows: pa.Table) -> list[Fit]:
    """Each category's fit, in order, from the columns `index` and `fits` of FITS."""
    return [pickle.loads(fit) for fit in rows.sort_by("index")["fits"].to_pylist()]


def fit_models(sample: Sample, overall: Fit, settings: Settings) -> Fit:
    """Every model's fit to one sample."""
    return {
        name: steps_of(name).fit(sample, overall.get(name), getattr(settings, name), settings.seed)
        for name in MODELS
    }
