"""The same stages in this process, with no JVM: for `analyze` on pandas, and for the notebooks' lakes."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import pyarrow as pa

from persuasion_core.ingest.decisions import read_decisions
from persuasion_core.ingest.local import cut_local
from persuasion_core.ingest.parse import parse
from persuasion_core.ingest.rows import Parsed
from persuasion_core.ingest.tally import Tally
from persuasion_core.lake.commit import Counts
from persuasion_core.pipeline.run import Findings, Run, Staged, Written, input_entry
from persuasion_core.pipeline.writing_in_memory import write_all
from persuasion_core.settings import Settings
from persuasion_core.stages import frames
from persuasion_core.stages.buckets import reviewer_buckets
from persuasion_core.stages.context import Context
from persuasion_core.stages.count import account_for, count, notes_on
from persuasion_core.stages.curves import curves_table
from persuasion_core.stages.decided import decision_notes, match_decisions
from persuasion_core.stages.fit import fit, fit_overall, fits_in
from persuasion_core.stages.histograms import bin_items
from persuasion_core.stages.incidents import incidents_table
from persuasion_core.stages.items import items_table
from persuasion_core.stages.order import order
from persuasion_core.stages.ranks import count_standings, rank
from persuasion_core.stages.read import read, refused_late, rejects_table, tallies_by_origin
from persuasion_core.stages.reviewers import by_reviewer, look_up, notes_on_reviewers
from persuasion_core.stages.rules import Rules, origin_of
from persuasion_core.stages.sample import draw, draw_overall
from persuasion_core.stages.score import score
from persuasion_core.stages.set_aside import count_days, sequences_table
from persuasion_core.stages.significance import count_p_values, largest_significant
from persuasion_core.stages.summarise import categories_table
from persuasion_core.storage import ArrowStorage


class Rows(NamedTuple):
    """What the parser gave: each bucket's RATINGS, all REFUSED, and each origin's tally."""

    buckets: dict[int, pa.Table]
    refused: list[pa.Table]
    tallies: dict[int, Tally]


class Computed(NamedTuple):
    """Three tables, and what they were made from."""

    findings: Findings
    items: pa.Table
    curves: pa.Table
    incidents: pa.Table
    sequences: pa.Table
    context: Context


def gather(parsed: Iterable[Parsed], buckets: int) -> Rows:
    """Sort out what the stage `read` makes of each origin's parsed parts."""
    *tables, tallies = read(parsed, buckets)
    tables = [table.rename_columns({"slice": "bucket"}) for table in tables]
    refused = [table for table in tables if "reason" in table.column_names]
    ratings = _regrouped(table for table in tables if "reason" not in table.column_names)
    return Rows(ratings, refused, tallies_by_origin(tallies))


def _regrouped(tables: Iterable[pa.Table]) -> dict[int, pa.Table]:
    """The rows of each key."""
    parts = defaultdict(list)
    for table in tables:
        for key, rows in frames.split(table):
            parts[key].append(rows)
    return {key: pa.concat_tables(parts[key], promote_options="default") for key in sorted(parts)}


def compute(rows: Rows, rules: Rules, settings: Settings, guard: Callable[[Counts], None]) -> Computed:
    """As `on_spark.compute`. Only the stages that work on single ratings go a bucket at a time."""
    scale = rules.reading.scale
    buckets = {key: order(ratings, rules) for key, ratings in rows.buckets.items()}
    sequences = pa.concat_tables(buckets.values())
    totals = count(sequences, settings)
    guard(counts := account_for(rules.reading, totals))
    decisions = read_decisions(settings.incidents.decisions, ArrowStorage())
    context = Context.of(totals, count_days(sequences), settings, scale, 1, decisions)
    notes = notes_on(rules.reading, totals, context)
    notes += decision_notes(match_decisions(sequences, context), decisions)

    people = reviewer_buckets(rules.rows, cores=1)
    sent = _regrouped(by_reviewer(bucket, people, context) for bucket in buckets.values())
    records = _regrouped(map(look_up, sent.values()))

    def each_history(stage: Callable[..., pa.Table], **given: object) -> pa.Table:
        return pa.concat_tables(
            stage(bucket, context=context, records=records.get(key), **given)
            for key, bucket in buckets.items()
        )

    sample = each_history(draw)
    (overall,) = fits_in(fit_overall(draw_overall(sample, context), context)).each
    notes += notes_on_reviewers(overall["reviewers"])
    fits = fit(sample, overall, context)

    scored = each_history(score, fits=fits_in(fits))
    cut_off = largest_significant(count_p_values(scored))

    histograms = bin_items(scored, cut_off, context)
    items = items_table(scored, rank(count_standings(scored, context)), cut_off, scale)
    categories, curves = categories_table(histograms, fits, context), curves_table(histograms, fits, context)
    findings = Findings(scale, counts, notes, categories)
    return Computed(findings, items, curves, incidents_table(scored), sequences, context)


def write_tables(run: Run) -> Written:
    """As `on_spark.write_tables`, for files and a lake on a disk. Nothing is staged for a later run."""
    salt, sources = run.log.salt(), {origin_of("", slot): s for slot, s in enumerate(run.plan.sources)}
    rows = gather(parse(((origin, s, cut_local(s, 0, s.size)) for origin, s in sources.items()), salt), 1)
    inputs = tuple(
        input_entry(s, salt, rows.tallies[origin], "", slot)
        for slot, (origin, s) in enumerate(sources.items())
    )
    rules = Rules.of_inputs(run.plan.sources, inputs, run.settings, run.as_of)
    findings, items, curves, incidents, sequences, context = compute(rows, rules, run.settings, run.guard)

    tables = {"items": items, "curves": curves, "incidents": incidents}
    tables["sequences"] = sequences_table(sequences, context)
    if findings.counts.n_rejected:
        tables["rejects"] = rejects_table(pa.concat_tables([*rows.refused, *refused_late(rules)]), rules)
    return Written(Staged(inputs, {}), findings, write_all(run, tables))
