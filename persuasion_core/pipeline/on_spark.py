"""The job on Spark. `compute` is the whole of it, from parsed rows to tables."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame

from persuasion_core.hadoop import RoutedStorage
from persuasion_core.ingest.decisions import read_decisions
from persuasion_core.lake.commit import Counts
from persuasion_core.lake.tables import CATEGORIES
from persuasion_core.pipeline.blocks import collect, each, each_in_pandas, from_rows
from persuasion_core.pipeline.clock import Clock
from persuasion_core.pipeline.cluster import Cluster
from persuasion_core.pipeline.failures import earlier_files
from persuasion_core.pipeline.run import Findings, Run, Written
from persuasion_core.pipeline.staging import ratings_in, refused_in, stage_inputs, staged_frame
from persuasion_core.pipeline.writing import Output, write_all
from persuasion_core.settings import Settings
from persuasion_core.stages.buckets import bucket_count, reviewer_buckets
from persuasion_core.stages.changes import COMPARED
from persuasion_core.stages.context import Context
from persuasion_core.stages.count import COUNTED, account_for, count, notes_on
from persuasion_core.stages.curves import curves_table
from persuasion_core.stages.decided import MATCHES, decision_notes, match_decisions
from persuasion_core.stages.fit import fit, fit_overall, fits_in
from persuasion_core.stages.frames import (
    ACTIVITY,
    BY_REVIEWER,
    COUNTS,
    FITS,
    HISTOGRAMS,
    OVERALL_SAMPLE,
    P_VALUES,
    RANKS,
    RECORDS,
    REFUSED,
    SAMPLE,
    SCORED,
    SEQUENCES,
    STANDINGS,
    WHOLE,
    add_up,
    build,
)
from persuasion_core.stages.histograms import BINNED, bin_items
from persuasion_core.stages.incidents import incidents_table
from persuasion_core.stages.items import COMPARED_FROM, compared, items_table
from persuasion_core.stages.order import order
from persuasion_core.stages.ranks import RANKED, count_standings, rank
from persuasion_core.stages.read import refused_late, rejects_table
from persuasion_core.stages.reviewers import SENT_FROM, by_reviewer, look_up, notes_on_reviewers
from persuasion_core.stages.rules import Rules
from persuasion_core.stages.sample import draw, draw_overall
from persuasion_core.stages.score import SCORED_FROM, score
from persuasion_core.stages.set_aside import DATED, PUBLISHED, count_days, sequences_table
from persuasion_core.stages.significance import count_p_values, largest_significant
from persuasion_core.stages.summarise import categories_table

_CATEGORY_ROWS = pa.schema([WHOLE, *CATEGORIES.schema])


class Computed(NamedTuple):
    """The tables that wait to be written, by name, the kept frame of the items, and their COMPARED."""

    findings: Findings
    outputs: dict[str, Output]
    scored: DataFrame
    compared: DataFrame
    buckets: int


def compute(
    cluster: Cluster,
    staged: DataFrame,
    rules: Rules,
    settings: Settings,
    clock: Clock,
    guard: Callable[[Counts], None],
) -> Computed:
    """Order each item's ratings, fit each category on a sample, score every item, and sum up."""
    scale, buckets = rules.reading.scale, bucket_count(rules.rows, cluster.cores)
    keep, regroup = cluster.keep, cluster.regroup

    with clock.stage("ordering"):
        ratings = regroup(buckets, ratings_in(staged, buckets))
        sequences = keep(each(ratings, partial(order, rules=rules), SEQUENCES))
        totals = _total(cluster, sequences.select(*COUNTED), partial(count, settings=settings), COUNTS)
        guard(counts := account_for(rules.reading, totals))
        activity = _total(cluster, sequences.select(*DATED), count_days, ACTIVITY)
        decisions = read_decisions(settings.incidents.decisions, RoutedStorage(lambda: cluster.spark))
        context = Context.of(totals, activity, settings, scale, cluster.cores, decisions)
        notes = notes_on(rules.reading, totals, context)
        if decisions.name:
            match = partial(match_decisions, context=context)
            notes += decision_notes(_total(cluster, sequences.select(*PUBLISHED), match, MATCHES), decisions)

    with clock.stage("fitting"):
        people = reviewer_buckets(rules.rows, cluster.cores)
        sent = each(
            sequences.select(*SENT_FROM), partial(by_reviewer, buckets=people, context=context), BY_REVIEWER
        )
        records = each(regroup(people, sent), look_up, RECORDS)
        histories = keep(regroup(buckets, sequences=sequences.select(*SCORED_FROM), records=records))
        sample = keep(each(histories, partial(draw, context=context), SAMPLE))
        drawn = regroup(1, each(sample, partial(draw_overall, context=context), OVERALL_SAMPLE))
        (overall,) = fits_in(collect(each(drawn, partial(fit_overall, context=context), FITS), FITS)).each
        cluster.release(but=[histories, sample])
        notes += notes_on_reviewers(overall["reviewers"])
        fit_group = partial(fit, overall=overall, context=context)
        fits = keep(each(regroup(context.groups, sample), fit_group, FITS))
        shared = fits_in(collect(fits.select("group", "indices", "fits"), FITS))

    with clock.stage("scoring"):
        scored = keep(each_in_pandas(histories, partial(score, fits=shared, context=context), SCORED))
        p_values = _total(cluster, scored.select("bucket", "gamma_p_value"), count_p_values, P_VALUES)
        cut_off = largest_significant(p_values)

    with clock.stage("summarising"):
        bins = each(scored.select(*BINNED), partial(bin_items, cut_off=cut_off, context=context), HISTOGRAMS)
        summaries = keep(regroup(context.groups, histograms=bins, fits=fits))
        standings = each(scored.select(*RANKED), partial(count_standings, context=context), STANDINGS)
        ranks = keep(each(regroup(context.groups, standings), rank, RANKS))
        ranked = regroup(buckets, scored=scored, ranks=ranks)
        brief = regroup(buckets, scored=scored.select(COMPARED_FROM), ranks=ranks)
        outputs = {
            "sequences": Output(
                histories.where(histories["item_id"].isNotNull()).select(*PUBLISHED),
                partial(sequences_table, context=context),
            ),
            "incidents": Output(scored.select("bucket", "incidents"), incidents_table),
            "items": Output(ranked, partial(items_table, cut_off=cut_off, scale=scale)),
            "categories": Output(summaries, partial(categories_table, context=context)),
            "curves": Output(summaries, partial(curves_table, context=context)),
        }
        findings = Findings(scale, counts, notes, _gathered(outputs["categories"]))
    return Computed(findings, outputs, scored, each(brief, partial(compared, scale=scale), COMPARED), buckets)


def write_tables(cluster: Cluster, run: Run) -> Written:
    """Parse the run's new inputs, compute the tables, and write all but `categories`."""
    with run.clock.stage("reading"):
        read = stage_inputs(cluster, run)
        rules = Rules.of_inputs(run.plan.sources, read.inputs, run.settings, run.as_of)
        staged = staged_frame(cluster, run, [path for files in read.batches.values() for path in files])
    with earlier_files(f"{run.log.root}/staged"):
        computed = compute(cluster, staged, rules, run.settings, run.clock, run.guard)
    with run.clock.stage("writing"):
        outputs = {name: output for name, output in computed.outputs.items() if name != "categories"}
        if computed.findings.counts.n_rejected:
            outputs["rejects"] = _rejects(cluster, staged, rules, computed.buckets)
        tables = write_all(cluster, run, outputs, computed.compared, computed.buckets)
    return Written(read, computed.findings, tables)


def _rejects(cluster: Cluster, staged: DataFrame, rules: Rules, buckets: int) -> Output:
    late = from_rows(cluster.spark.range(1, numPartitions=1), lambda _: refused_late(rules), REFUSED)
    return Output(
        cluster.regroup(buckets, refused_in(staged, buckets).union(late)), partial(rejects_table, rules=rules)
    )


def _total(
    cluster: Cluster, frame: DataFrame, stage: Callable[[pa.Table], pa.Table], gives: pa.Schema
) -> pa.Table:
    """The sums of what a stage gives, by its first column after the key. Only they reach the driver."""
    parts = cluster.regroup(1, each(frame, stage, gives))
    return collect(each(parts, partial(add_up, by=gives.names[1]), gives), gives)


def _gathered(categories: Output) -> pa.Table:
    frame, stage = categories

    def keyed(**frames: pa.Table) -> pa.Table:
        rows = stage(**frames)
        return build(_CATEGORY_ROWS, {"whole": 0} | {name: rows[name] for name in rows.column_names})

    rows = collect(each(frame, keyed, _CATEGORY_ROWS), _CATEGORY_ROWS)
    return rows.drop_columns("whole").sort_by("category")
