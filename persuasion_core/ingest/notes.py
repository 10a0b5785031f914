"""What the run's summary should say about the inputs, above all where they bend the models."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from persuasion_core.ingest.formats import FORMATS
from persuasion_core.ingest.scales import Grading
from persuasion_core.ingest.source import Source
from persuasion_core.ingest.tally import Tally

# The share of sampled reviews under several items from which the summary mentions it.
_SHARED = 0.01


def notes(
    sources: Sequence[Source], tallies: Sequence[Tally], used: Sequence[bool], grading: Grading
) -> tuple[str, ...]:
    """One sentence for each finding, naming the files that show it."""
    files = defaultdict(list)
    for source, tally, original in zip(sources, tallies, used, strict=True):
        for finding in (
            _findings(source, tally) if original else ["the same ratings as another input, counted once."]
        ):
            files[finding].append(source.name)
    found = [f"{_named(names)}: {finding}" for finding, names in files.items()]
    found += dict.fromkeys(note for source in sources if (note := FORMATS[source.layout.declaration].note))
    if grading.grouped:
        found.append(f"Each rating was moved to the nearest of {grading.scale.levels} levels.")
    return tuple(found)


def _findings(source: Source, tally: Tally) -> list[str]:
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
    if tally.signs["garbled labels"]:
        found.append(
            f"some categories or titles are not {source.dialect.encoding}, and show \ufffd for those bytes. "
            "Name the encoding, as in --set input.encoding=cp1252."
        )
    if source.layout.small_times == "days":
        found.append("the times were read as a spreadsheet's day numbers.")
    elif tally.signs["early times"]:
        found.append(
            "some times fall before 1973. Small numbers are read as seconds, which keeps their order."
        )
    if source.role == "metadata" and tally.rejected:
        reason = tally.rejected.most_common(1)[0][0]
        found.append(f"{tally.rejected.total():,} metadata records were left out, mostly for: {reason}.")
    return found


def _named(names: list[str]) -> str:
    return " and ".join(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1:,} other files"
