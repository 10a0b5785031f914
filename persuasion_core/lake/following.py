"""Keeping the link `current`, and the catalog's views, on the current run."""

from persuasion_core.errors import PersuasionError
from persuasion_core.lake.catalog import Catalog
from persuasion_core.lake.commit import Commit
from persuasion_core.lake.current import point_link
from persuasion_core.lake.log import Log


class NotSwitchedError(PersuasionError):
    """A run was published, but other tools may not see it yet."""


def follow(log: Log, catalog: Catalog | None) -> None:
    """Point both at the current run. Every writer does this, which mends what a killed one left undone."""
    done = 0
    # A slower writer could undo a later one's switch, so each looks again after its own.
    while (head := log.head()).sequence != done and head.commit and not head.damaged:
        point_link(log, head.commit)
        if catalog:
            catalog.point_at(head.commit)
        done = head.sequence


def switch(log: Log, commit: Commit, catalog: Catalog | None) -> None:
    """Follow a commit that was just added. A failure here must not pass for a failure to publish."""
    try:
        follow(log, catalog)
    except Exception as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise NotSwitchedError(
            f"Run {commit.run_id} is published, but `current` or the catalog may still show the run before "
            f"({cause}). The next `persuasion run` or `persuasion prune` mends that."
        ) from error
