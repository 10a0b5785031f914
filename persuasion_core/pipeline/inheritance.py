"""What a run can trust of the run before it."""

from dataclasses import replace
from typing import NamedTuple

from persuasion_core.lake.commit import Commit, DamagedRecordError
from persuasion_core.lake.damage import DAMAGED, described, faults_in, without_faults
from persuasion_core.lake.log import Log


class Inheritance(NamedTuple):
    """The highest commit's number, and the last sound commit, less whatever of its files is not sound."""

    sequence: int
    parent: Commit | None
    faults: tuple[str, ...]  # a sentence for each kind of damage


def inherit(log: Log) -> Inheritance:
    """Check the current commit, and every byte of its tables."""
    sequence, parent, damaged = log.head()
    faults = [f"The commit {log.root}/{path} is damaged, and was passed over." for path in damaged]
    if not parent:
        return Inheritance(sequence, None, tuple(faults))
    try:
        parent = replace(parent, inputs=tuple(parent.inputs))
    except DamagedRecordError as error:
        parent = replace(parent, inputs=())
        faults.append(f"{error} Every input was parsed again.")
    if found := faults_in(log, parent.files.values(), parent.checksums):
        parent = without_faults(parent, found)
        lost = {"items": "no changes are listed", "incidents": "every incident counts as new"}
        results = [
            result for table, result in lost.items() if parent.rows.get(table) and table not in parent.files
        ]
        so = f", so {' and '.join(results)}" if results else ""
        faults.append(f"{described(log, found)}{so}. This run's tables are whole.")
    return Inheritance(sequence, parent, tuple(faults))


def with_sound_staging(log: Log, inherited: Inheritance) -> Inheritance:
    """Check the staged rows too, which only a run with work to do needs. They may be deleted at will."""
    sequence, parent, faults = inherited
    if not parent:
        return inherited
    found = faults_in(log, parent.staged.values(), parent.checksums)
    if damaged := {path: kind for path, kind in found.items() if kind == DAMAGED}:
        faults += (f"{described(log, damaged)}, so its inputs were parsed again.",)
    return Inheritance(sequence, without_faults(parent, found), faults)
