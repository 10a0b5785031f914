"""Which files hold the same ratings as another, told from their tallies."""

from collections import defaultdict
from collections.abc import Sequence

from persuasion_core.errors import InputError
from persuasion_core.ingest.settings import NO_SETTING
from persuasion_core.ingest.source import Source
from persuasion_core.ingest.tally import Tally

# Below so many rows, equal ratings may be chance: in parts of one export, and in files with other columns.
_FEW_IN_PARTS, _FEW = 20, 5

File = tuple[Source, Tally]


def originals(sources: Sequence[Source], tallies: Sequence[Tally]) -> tuple[bool, ...]:
    """False for each copy. Of two files with the same ratings, the one that says more about them is used."""
    used = [True] * len(sources)
    alike: dict[tuple[int, int], list[File]] = defaultdict(list)

    def preference(at: int) -> tuple[int, int, str]:
        layout = sources[at].layout
        return -len(tallies[at].details), -len(layout.columns) - len(layout.constants), sources[at].uri

    for at in sorted(range(len(sources)), key=preference):
        source, tally = sources[at], tallies[at]
        if source.role == "ratings" and tally.rows:
            earlier = alike[tally.rows, tally.digest]
            used[at] = not any(_is_copy((source, tally), original) for original in earlier)
            if used[at]:
                earlier.append((source, tally))
    return tuple(used)


def _is_copy(file: File, original: File) -> bool:
    """Whether a file with the original's items, times and ratings holds the same reviews, and no more."""
    (source, tally), (first, known) = file, original
    folder, _, name = source.uri.rpartition("/")
    if name.startswith("part-") and first.uri.startswith(f"{folder}/part-") and tally.rows < _FEW_IN_PARTS:
        return False
    shared = tally.details.keys() & known.details.keys()
    if any(tally.details[role] != known.details[role] for role in shared):
        return False
    if tally.rows < _FEW:
        return tally.details == known.details
    if shared == tally.details.keys():
        return True
    if "review_id" in shared:  # both are read, and the ids find the repeats
        return False
    its, others = (min(one.details.keys() - shared).replace("_", " ") for one in (tally, known))
    raise InputError(
        f"{source.name}: it has the same ratings as {first.name}, but only it has a {its} column, and only "
        f"the other a {others} column. Leave one of them out, or export one file with both columns. "
        + NO_SETTING
    )
