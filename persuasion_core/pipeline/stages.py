"""The stages that the job and `analyze` share, from ordered ratings to finished tables."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from operator import itemgetter
from typing import NamedTuple

import pyarrow as pa

from persuasion_core.errors import InputError, PersuasionError
from persuasion_core.ingest.review import Reading
from persuasion_core.lake.commit import Counts
from persuasion_core.pipeline.aggregates import assemble, summarise
from persuasion_core.pipeline.clock import Clock
from persuasion_core.pipeline.fits import fit_categories
from persuasion_core.pipeline.flow import Flow, Packet, gathered
from persuasion_core.pipeline.sample import Sampler
from persuasion_core.pipeline.scores import Scorer
from persuasion_core.pipeline.store import IN_FLOW, Shelf
from persuasion_core.scale import Scale
from persuasion_core.settings import Settings


class Tables(NamedTuple):
    """The `items` packets, the `current` ones that `changes` needs, and the two small tables."""

    items: Flow
    current: Flow
    categories: pa.Table
    curves: pa.Table


def _totals(packets: Sequence[Packet]) -> Counter[str]:
    return sum((Counter(p.rows.to_pylist()[0]) for p in packets if p.kind == "counts"), Counter[str]())


def notes_on(reading: Reading, packets: Sequence[Packet]) -> tuple[str, ...]:
    """What a user should know about how the inputs were read and ordered."""
    totals, notes = _totals(packets), list(reading.notes)
    if totals["disputed"]:
        notes.append(
            f"Repeats with the same review id and time, but another rating: {totals['disputed']:,}. The file "
            "whose name sorts last was believed. A column such as updated_at would settle it."
        )
    if totals["metadata"] and 2 * totals["described"] < totals["items"]:
        notes.append(
            f"The metadata describes only {totals['described']:,} of the {totals['items']:,} items. "
            "Check that it uses the same ids as the ratings."
        )
    return tuple(notes)


def count_records(reading: Reading, packets: Sequence[Packet]) -> Counts:
    """Add up the buckets' `counts`, and stop unless every record is accounted for."""
    kept, repeats, later = itemgetter("kept", "repeats", "later")(_totals(packets))
    counts = Counts(
        reading.records, kept, repeats + reading.copied, later, dict(reading.rejected.most_common())
    )
    found = counts.kept + counts.repeats + counts.later + counts.n_rejected
    if found != counts.records:
        raise PersuasionError(
            f"The inputs hold {counts.records:,} records, but {found:,} were accounted for."
        )
    if not kept:
        raise InputError(f"All {later:,} ratings are later than the as-of day.")
    return counts


def fit_and_score(
    ordered: Flow,
    notes: Sequence[Packet],
    buckets: int,
    cores: int,
    scale: Scale,
    settings: Settings,
    clock: Clock,
    shelf: Shelf = IN_FLOW,
) -> Tables:
    """Fit each category on its sample, then both models to every item, a bucket of items at a time."""
    with clock.stage("fitting"):
        sampler = Sampler.of(gathered(notes, "sizes"), settings, scale.levels)
        fits = fit_categories(ordered.only("candidates").map(shelf.take), sampler, cores)
    with clock.stage("scoring"):
        groups = min(len(fits), buckets, cores)
        herding, cascade = [fit.herding for fit in fits], [fit.cascade for fit in fits]
        scorer = Scorer(sampler.categories, herding, cascade, scale, settings, groups)
        scored = ordered.only("histories").group(scorer, buckets).map(shelf.put).keep()
        summaries = scored.only("tallies").group(partial(summarise, scale=scale), groups).collect()
        categories, curves, ranker = assemble(summaries, sampler.categories, fits, scale)
    return Tables(
        scored.only("scored").map(shelf.take).map(ranker), scored.only("current"), categories, curves
    )
