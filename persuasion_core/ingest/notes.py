"""What the run's summary should say about the inputs, above all where they bend the models."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from persuasion_core.ingest import rows
from persuasion_core.ingest.formats import FORMATS
from persuasion_core.ingest.scales import Grading
from persuasion_core.ingest.source import Source
from persuasion_core.ingest.tally import Tally
from persuasion_core.ingest.time_forms import TimeForm

# The share of sampled reviews under several items from which the summary mentions it.
_SHARED = 0.01
_COPY = "the same ratings as another input, counted once."


def notes(
    sources: Sequence[Source],
    tallies: Sequence[Tally],
    used: Sequence[bool],
    grading: Grading,
    forms: Sequence[TimeForm],
) -> tuple[str, ...]:
    """One sentence for each finding, naming the files that show it."""
    files = defaultdict(list)
    for source, tally, original, form in zip(sources, tallies, used, forms, strict=True):
        for finding in _findings(source, tally, form) if original else [_COPY]:
            files[finding].append(source.name)
    found = [f"{_named(names)}: {finding}" for finding, names in files.items()]
    found += dict.fromkeys(note for source in sources if (note := FORMATS[source.layout.declaration].note))
    if grading.grouped or grading.halves:
        found.append(
            f"The models see the ratings in {grading.scale.levels} levels. Plain means are as given."
        )
    if any(source.layout.excluded for source in sources) and not any(
        t.rejected[rows.EXCLUDED] for t in tallies
    ):
        found.append("input.exclude matched no rating. Check that it lists the ids that the inputs use.")
    return tuple(found)


def _findings(source: Source, tally: Tally, form: TimeForm) -> list[str]:
    found = []
    core = re.search(r"_(5|10)\.(json|csv)[^/]*$|[/_.-](5|10)[-_]?core", source.uri)
    if core and source.role == "ratings" and source.format.startswith("amazon"):
        found.append(
            f"a {core[1] or core[3]}-core subset, which lacks most of each item's history. Reviewers saw "
            "ratings that are not here, so the estimates of influence are unreliable. Prefer the full file."
        )
    copies = Counter(review for review, _ in tally.sample)
    if sum(count for count in copies.values() if count > 1) > _SHARED * len(tally.sample):
        found.append(
            "the same reviews appear under several items, because Amazon shares one pool of reviews among a "
            "product's variants. Such items are not independent, so a category's errors are understated."
        )
    if tally.signs["garbled"]:
        found.append(f"some names are not {source.dialect.encoding}. Try --set input.encoding=cp1252")
    if tally.flagged(rows.CODED & form.other):
        found.append("numbers such as 2019, 20190130 or a spreadsheet's 43495 were read as dates.")
    elif tally.flagged(rows.UNLIKELY & ~form.refused):
        found.append("some times fall before 1973 or in the future. Small numbers are read as seconds.")
    if 4 * tally.rejected[rows.UNRATED] > tally.records > 20:
        found.append("many reviews have no rating. If two columns share them, pass --set input.rating=A,B")
    if tally.examples.get("rating off the scale") == "0":
        found.append("ratings of 0 were rejected. If 0 is the lowest rating, pass --set scale.low=0")
    if source.role == "metadata" and tally.rejected:
        reason = tally.rejected.most_common(1)[0][0]
        found.append(f"{tally.rejected.total():,} metadata records were left out, mostly for: {reason}.")
    return found


def _named(names: list[str]) -> str:
    return " and ".join(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1:,} other files"
