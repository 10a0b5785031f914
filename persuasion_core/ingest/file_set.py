"""Recognising a run's files: each alone, and then in the light of the others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from persuasion_core.ingest import columns, hints, numbering
from persuasion_core.ingest.formats import PLAIN
from persuasion_core.ingest.heads import head_of, parquet_rows, tail_of
from persuasion_core.ingest.metadata import item_column
from persuasion_core.ingest.recognise import recognise
from persuasion_core.ingest.settings import InputSettings
from persuasion_core.ingest.sniff import Head
from persuasion_core.ingest.source import Source
from persuasion_core.storage import FileInfo, Storage

# How many of the largest ratings files show what item ids look like.
_SAMPLED_FILES = 8


@dataclass(frozen=True)
class FileSet:
    """The files by URI. Heads are read again where they are needed, since there may be very many."""

    files: dict[str, FileInfo]
    settings: InputSettings
    storage: Storage

    def source(self, uri: str, name: str, is_metadata: bool) -> Source | None:
        """None for a file with nothing in it."""
        file, settings = self.files[uri], self.settings
        head = head_of(file, name, settings, self.storage)
        if head is None:
            return None
        if head.dialect.syntax != "columns":
            return recognise(file, name, "text", head, settings, is_metadata)
        source = recognise(file, name, "parquet", head, settings, is_metadata)
        if source.role == "metadata" and source.format in PLAIN and not is_metadata:
            # Names alone do not show ratings under unknown headers.
            return recognise(file, name, "parquet", self._head(source, head.names), settings)
        return source

    def without_row_numbers(self, sources: list[Source]) -> list[Source]:
        """Set review ids aside in the files that each number different reviews from 1."""
        suspects = [source for source in sources if source.numbering or source.may_be_numbered]
        if self.settings.review_id or len(suspects) < 2:
            return sources
        numbered = {s.uri: found for s in suspects if (found := s.numbering or self._numbering(s))}
        if not numbering.differ(numbered.values()):
            return sources
        without = replace(self.settings, review_id="none")
        return [self._again(s, without) if s.uri in numbered else s for s in sources]

    def with_matching_items(self, sources: list[Source]) -> list[Source]:
        """In each table of items with several columns of ids, use the one that the ratings use."""
        rated = [s for s in sources if s.role == "ratings" and "item" in s.layout.columns]
        choices = {s.uri for s in sources if len(s.item_columns) > 1 and s.format in PLAIN}
        if not (rated and choices):
            return sources
        names, ids = {s.layout.columns["item"].name for s in rated}, set()
        for source in sorted(rated, key=lambda s: -s.size)[:_SAMPLED_FILES]:
            column = source.layout.columns["item"].name
            head = self._head(source, [column])
            ids.update(hints.texts(head, columns.position(head.names, column)))

        def matched(source: Source) -> Source:
            column = item_column(source.name, self._head(source, source.item_columns), names, ids)
            return self._again(source, replace(self.settings, item=column))

        return [matched(source) if source.uri in choices else source for source in sources]

    def _again(self, source: Source, settings: InputSettings) -> Source:
        changed = replace(self, settings=settings)
        return changed.source(source.uri, source.name, source.role == "metadata") or source

    def _head(self, source: Source, names: Sequence[str]) -> Head:
        """A head with rows, of these columns at least."""
        file = self.files[source.uri]
        if source.kind == "parquet":
            return parquet_rows(file, source.name, names, self.storage)
        return head_of(file, source.name, self.settings, self.storage) or Head(names)

    def _numbering(self, source: Source) -> tuple[int, ...]:
        file, found = self.files[source.uri], source.layout.columns
        names = [found[role].name for role in numbering.ROLES if role in found]
        head = self._head(source, names)
        if first := numbering.numbering(head, found):
            return first
        if source.kind == "text":
            return numbering.numbering(tail_of(file, source.name, head, self.storage), found)
        return numbering.numbering(parquet_rows(file, source.name, names, self.storage, last=True), found)
