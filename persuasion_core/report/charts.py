"""The report's charts, for notebooks: `charts.theta(lake, "Books")`, `charts.history(lake, "books-1")`.

Each returns a `Chart`, which shows itself inline. `plot` draws any curves in the same style.
"""

from persuasion_core.lake import lookup
from persuasion_core.lake.lake import Lake
from persuasion_core.report import specs, timeline_spec
from persuasion_core.report.drawing import Chart
from persuasion_core.report.drawing import plot as plot
from persuasion_core.report.figures import (
    FORWARD,
    FOUND,
    GAP_BIN,
    NEEDED,
    ONE,
    REVERSED,
    Figure,
    bar_rows,
    beta_rows,
    curve_rows,
    gap_part_rows,
    lead_rows,
    level_rows,
    strength_rows,
    theta_rows,
)
from persuasion_core.report.specs import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, axis, bars, colours, lines
from persuasion_core.report.stretches import stretch_means
from persuasion_core.report.timeline import whole_life
from persuasion_core.report.words import GAP_PARTS

_HISTORY_READING = (
    "Dots are the means of stretches of ratings. Orange is the score that visitors saw; "
    "blue is the item's own, with its 95% interval."
)
_LONE = colours([ONE])
_ITEMS = axis("Share of items", "~%", zero=True)
_GAMMA = axis("γ, the likeness to the last few ratings", domain=[0, 1])
_MEAN_GAMMA = axis("Mean γ", zero=True)
_READS = axis("Mean number of reviews read", "d")
_SCORE = axis("Plain mean, rounded", "d")
_ORDERS = {"true_order": "True order", "block_shuffled": "Block shuffle", "shuffled": "Full shuffle"}
_ERRORS = {"opinion": "Mix of opinions", "quality": "Score"}

gap = Figure(
    "The gap of each item",
    "Items right of zero show a better score than their own quality earns; those left of it, a worse one.",
    bars(axis("Plain mean minus own quality", padding=12, zero=True), _ITEMS, _LONE),
    bar_rows("gap", {"score_gap": ONE}, GAP_BIN, in_levels=True),
)
gap_parts = Figure(
    "The gap's parts",
    "The further right a line reaches, the more that part moves scores.",
    lines(
        axis("Size of the part, either way", zero=True),
        axis("Share of items with more", "~%", domain=[0, 1]),
        colours(list(GAP_PARTS.values()), (RED, PURPLE, GREEN, ORANGE, GREY)),
    ),
    gap_part_rows(GAP_PARTS),
)
theta = Figure(
    "What each past rating invites (θ)",
    "Blue makes the next rating likelier, orange rarer. Herding and drift both give a blue diagonal, "
    "so this alone does not tell them apart.",
    specs.heat_maps("Past rating", "Next rating"),
    theta_rows,
    sampled=True,
)
lead = Figure(
    "Herding or drift",
    "Herding makes θ stronger forward in time than backward. Drift and chance give some lead too, so a "
    "verdict of herding needs the blue bar to pass the grey one, and a launch audience not to explain it.",
    specs.level_bars(
        axis("Strength of θ", zero=True), "Forward minus reversed", colours([FOUND, NEEDED], (BLUE, GREY))
    ),
    lead_rows,
    sampled=True,
)
strength = Figure(
    "The strength of θ, forward and reversed",
    "Drift and herding both raise these, and drift alone can put forward ahead. "
    "“Herding or drift” weighs that lead. Bars span 95%.",
    specs.estimates(
        axis("Strength: the mean of θ's diagonal", padding=12, nice=False),
        "Order of ratings",
        colours([FORWARD, REVERSED], (BLUE, GREY)),
    ),
    strength_rows,
    sampled=True,
)
gamma_placebo = Figure(
    "γ against shuffled ratings",
    "Copying moves the blue line right of both shuffles, and so does quick drift. "
    "The block shuffle keeps only slow drift.",
    lines(_GAMMA, axis("Share of long items", "~%"), colours(list(_ORDERS.values()), (BLUE, ORANGE, GREY))),
    curve_rows("gamma_placebo", _ORDERS),
    sampled=True,
)
beta = Figure(
    "How many reviews are read (β)",
    "A tall first bar means a likeness to the last rating. A tall last bar means a long memory, or drift.",
    bars(axis("Reviews read", "d"), axis("Share of γ", "~%"), _LONE),
    beta_rows,
    sampled=True,
)
mean_by_position = Figure(
    "Mean rating by position",
    "A slope is shared by all items, so it may be influence or a changing audience (Wang, Figure 1C).",
    lines(axis("Position in the item's history", ",d", nice=False), axis("Mean rating"), _LONE),
    curve_rows("mean_by_position", {"mean rating": ONE}, fewest=2),
    sampled=True,
)
history_correlation = Figure(
    "History against the next ten ratings",
    "Each line is one rating's share of the history. Above zero, it goes with higher ratings next "
    "(Wang, Figure 1B).",
    lines(
        axis("Ratings so far", ",d", nice=False),
        axis("Correlation across items", domain=[-1, 1]),
        colours(palette={"scheme": {"name": "viridis", "extent": [0.9, 0]}}, columns=5) | {"type": "ordinal"},
    ),
    level_rows,
    sampled=True,
)
dickey_fuller = Figure(
    "Whether ratings settle",
    "The first bar holds steady items. The rest may wander, or be too short to tell (Wang, Figure 1A).",
    bars(axis("Dickey-Fuller p-value", domain=[0, 1]), _ITEMS, _LONE),
    bar_rows("dickey_fuller", {"share of items": ONE}, 0.05),
    sampled=True,
)
gap_cdf = Figure(
    "Items within a given gap",
    "The sooner the line reaches the top, the more a plain mean can be trusted (Wang, Figure 4).",
    lines(
        axis("Size of the gap, either way", zero=True),
        axis("Share of items", "~%", domain=[0, 1]),
        _LONE,
        True,
    ),
    curve_rows("gap_cdf", {"score_gap": ONE}),
)
lengths = Figure(
    "Ratings per item",
    "Each dot counts the items with that many ratings, up to twice as many (Xie, Figure 8).",
    lines(axis("Ratings", ",d", type="log", base=2), _ITEMS, _LONE, dots=True),
    curve_rows("lengths", {"items": ONE}),
)
gamma = Figure(
    "γ of each fitted item",
    "Short items read too high by chance alone, so judge this against the shuffles (Xie, Figure 9).",
    bars(_GAMMA, _ITEMS, _LONE),
    bar_rows("gamma", {"fitted": ONE}, 0.05),
)
reads = Figure(
    "Reviews read, by item",
    "On the left, ratings resemble the last few; on the right, a long run of them (Xie, Figure 10).",
    bars(_READS, _ITEMS, _LONE),
    bar_rows("reads", {"fitted": ONE}, 1),
)
gamma_by_reads = Figure(
    "γ by reviews read",
    "If the line rises, γ is higher where the likeness reaches further back (Xie, Figure 11).",
    lines(_READS, _MEAN_GAMMA, _LONE, dots=True),
    curve_rows("gamma_by_reads", {"fitted": ONE}),
)
gamma_by_score = Figure(
    "γ by score",
    "If the bars are level, good and poor items have the same γ (Xie, Figure 9).",
    bars(_SCORE, _MEAN_GAMMA, _LONE),
    bar_rows("gamma_by_score", {"fitted": ONE}, 1, in_levels=True),
)
reads_by_score = Figure(
    "Reviews read, by score",
    "If the bars are level, the likeness reaches as far back in good items as in poor ones (Xie, Figure 11).",
    bars(_SCORE, axis("Mean number of reviews read"), _LONE),
    bar_rows("reads_by_score", {"fitted": ONE}, 1, in_levels=True),
)
estimation_error = Figure(
    "How soon ratings can be trusted",
    "How far an item's first ratings are from its fitted opinions, α (Xie, Figure 12).",
    lines(
        axis("Ratings so far", ",d"), axis("Mean error", "~%", zero=True), colours([*_ERRORS.values()]), True
    ),
    curve_rows("estimation_error", _ERRORS),
    sampled=True,
)


def history(lake: Lake, item: str) -> Chart:
    """One item's ratings in order, against its intrinsic score. `item` is an id or a title."""
    found, scale = lookup.find_item(lake, item), lake.commit.scale
    row = {name: found[name] for name in ("n_ratings", "intrinsic_score", "intrinsic_low", "intrinsic_high")}
    row["means"] = stretch_means(lookup.history(lake, found["item_id"])[0], 60).tolist()
    title = (found["title"] or found["item_id"])[:60]
    return Chart.of(specs.item_history(scale.low, scale.high), [row], title, _HISTORY_READING)


def timeline(lake: Lake, item: str) -> Chart:
    """One item's ratings by date, with their volume and its incidents. `item` is an id or a title."""
    found, spec = lookup.find_item(lake, item), timeline_spec.timeline(lake.commit.scale)
    title = (found["title"] or found["item_id"])[:60]
    return Chart.of(spec, [whole_life(lake, found["item_id"])], title, timeline_spec.READING)
