"""Judging steps that are not stored. None of this needs a project."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import tee

from ...curate.assess import Assessment, assess, find_arrows
from ...curate.duplicates import DuplicateGroup, relations_named
from ...curate.formats.columns import ColumnChoice
from ...curate.formats.read import read_file
from ...curate.inference.arrows import Inference
from ...curate.parallel import map_items
from ...curate.record import Record
from ...curate.rows import AssessedRow, assessed_rows
from ...db.duplicates import groups_in_rows
from .base import AnyPath, Base, path_of, text_of, texts_of


class Checking(Base):
    def check(self, step: str | Record) -> Assessment:
        """Under the project's rules."""
        return assess(step if isinstance(step, Record) else text_of(step, "A step"), self.rules)

    def check_file(self, path: AnyPath, choice: ColumnChoice | None = None) -> Iterator[AssessedRow]:
        """A row for each record, in order, with the record and its assessment."""
        return assessed_rows(read_file(path_of(path), choice), self.rules)

    def find_arrows(self, records: Iterable[Record]) -> Iterator[tuple[Record, Inference]]:
        """Each record, with the step or the run of steps that its two sides imply."""
        given, copies = tee(records)
        return zip(given, map_items(partial(find_arrows, rules=self.rules), copies), strict=True)

    def duplicates_in_file(self, path: AnyPath, kinds: str | Iterable[str] = ()) -> list[DuplicateGroup]:
        """The groups hold line numbers."""
        relations = relations_named(texts_of(kinds, "A kind"))
        return groups_in_rows(self.check_file(path), relations)
