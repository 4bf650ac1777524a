"""Bringing steps into the project."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from tempfile import TemporaryFile
from typing import IO

from ...curate.assess import Assessment
from ...curate.errors import NotFoundError
from ...curate.formats.columns import ColumnChoice
from ...curate.formats.read import ReadAgain, bytes_reader, file_reader, records_to_import
from ...curate.formats.typed_tables import field_text
from ...curate.record import Record
from ...curate.rows import AssessedRow, assessed_row, assessed_rows, assessment_fields, to_record
from ...curate.starter import STARTER_FILE, flawed_records, starter_records
from ...curate.vocabulary import GENERATED, Level, Split, chosen_or_none
from ...db.fetch import DATASETS, Dataset
from ...db.importing import import_rows
from ...db.overview import first_file
from ...db.records import Imported, ImportSummary
from ...db.writer import Change, Writer
from ...train.recipe.sources import CREDITS
from .base import AnyPath, Base, path_of, text_of, texts_of

Report = Callable[[str, float], None]  # a stage, and the share of it that is done
OnImported = Callable[[Imported], None]
DOWNLOADS = "downloads"
_PREVIEWED = 10
_PREVIEWED_SCHEMES, _PREVIEWED_STEPS = 50, 40
_REPORT_EVERY = 100  # records


def no_report(stage: str, done: float) -> None:
    pass


@dataclass(frozen=True)
class PreviewedScheme:
    """A mechanism in the file, as it was understood."""

    name: str
    steps: tuple[tuple[Record, Assessment], ...]


@dataclass(frozen=True)
class ImportPreview:
    file: str
    records: int
    summary: ImportSummary  # of the same import into a scratch copy of the project
    examples: tuple[tuple[Record, Assessment], ...]  # flagged records, or the first if there are none
    schemes: tuple[PreviewedScheme, ...]  # the first of them, in a file that has very many
    remarks: tuple[str, ...]  # what the reader passed over, such as hidden sheets
    spool: IO[bytes]  # every assessed row, so that importing need not check them again


class Importing(Base):
    def add(self, steps: str | Iterable[str], split: str | None = None, **fields: object) -> ImportSummary:
        """Add steps given as text. Other keywords stand for a file's columns, such as `citation`."""
        about = {name: field_text(name, value) for name, value in fields.items() if value is not None}
        given = chosen_or_none(Split, split or None)
        texts = enumerate(texts_of(steps, "A step"), 1)
        records = (Record(text, "python", line, split=given, metadata=about) for line, text in texts)
        return self.add_records(records, "import", "python")

    def add_records(
        self, records: Iterable[Record], action: str, why: str = "", each: OnImported | None = None
    ) -> ImportSummary:
        """`action` and `why` go into the history."""
        return self._store(assessed_rows(records, self.rules), action, why, each)

    def add_drawn(self, record: Record, action: str = "draw") -> Imported:
        """One step that is new work, even if one that has been edited since was first entered just like it."""
        stored: list[Imported] = []
        writer = Writer(self._checked, Change(self.reviewer, action))
        import_rows(writer, [assessed_row(record, self.rules)], stored.append, drawn=True)
        return stored[0]

    def import_file(self, path: AnyPath, split: str | None = None, kind: str | None = None) -> ImportSummary:
        choice = ColumnChoice(level=chosen_or_none(Level, kind or None))
        ((_, summary),) = self.import_files([path], choice, split)
        return summary

    def import_files(
        self,
        paths: Iterable[AnyPath],
        choice: ColumnChoice | None = None,
        split: str | None = None,
        licence: str | None = None,
        generated: bool = False,
        each: OnImported | None = None,
        report: Report = no_report,
    ) -> list[tuple[str, ImportSummary]]:
        """Each file's name and summary. `each` is told what became of every record."""
        given, marks = chosen_or_none(Split, split or None), {}
        if licence:
            marks["licence"] = text_of(licence, "A licence")
        if generated:
            marks["origin"] = GENERATED

        def as_given(record: Record) -> Record:
            return replace(record, split=given or record.split, metadata=record.metadata | marks)

        readers = {str(path): file_reader(path_of(path), choice) for path in paths}
        return self._import_all(readers, each, report, as_given)

    def dataset(self, name: str) -> Dataset:
        """A public dataset that can be fetched, with its credit and terms."""
        if text_of(name, "A dataset's name").lower() not in DATASETS:
            raise NotFoundError(
                f"There is no dataset '{name}' to fetch: choose from {', '.join([*DATASETS, *CREDITS])}."
            )
        return DATASETS[name.lower()]

    def fetch(
        self, name: str, mirror: str | None = None, each: OnImported | None = None, report: Report = no_report
    ) -> list[tuple[str, ImportSummary]]:
        """Download, verify and import it. A mirror is another address, or a folder, with the same files."""
        self.project.require_writable()
        return self._import_all(self.dataset(name).download(self.folder / DOWNLOADS, mirror), each, report)

    def holds_only_the_demo(self) -> bool:
        return first_file(self.project) in (None, STARTER_FILE)

    def import_demo(self, report: Report = no_report) -> list[tuple[str, ImportSummary]]:
        """The model-written starter set, and some submissions with deliberate faults."""
        return self._import_all({STARTER_FILE: starter_records, "flawed submissions": flawed_records}, None, report)

    def preview_import(
        self,
        file: str,
        data: bytes,
        choice: ColumnChoice | None = None,
        split: str | None = None,
        report: Report = no_report,
    ) -> ImportPreview:
        remarks: list[str] = []
        records, total = records_to_import(bytes_reader(file, data, choice, remarks.append))
        given, spool = chosen_or_none(Split, split or None), TemporaryFile()  # noqa: SIM115  # the preview keeps it
        first: list[AssessedRow] = []
        flagged: list[AssessedRow] = []
        by_mechanism: dict[str, list[AssessedRow]] = {}
        records = (replace(record, split=given or record.split) for record in records)
        for row in assessed_rows(_tracked(records, total, partial(report, "Checking")), self.rules):
            pickle.dump(row, spool)
            first = first or [row]
            if row["severity"] and len(flagged) < _PREVIEWED:
                flagged.append(row)
            name = to_record(row).metadata.get("mechanism")
            if name and (name in by_mechanism or len(by_mechanism) < _PREVIEWED_SCHEMES):
                by_mechanism[name] = [*by_mechanism.get(name, ()), row][:_PREVIEWED_STEPS]
        with self._checked.scratch_copy() as trial:
            summary = import_rows(Writer(trial, Change("preview", "import")), _spooled(spool, total))
        examples = _assessed(flagged or first)
        schemes = tuple(PreviewedScheme(name, _assessed(rows)) for name, rows in by_mechanism.items())
        return ImportPreview(file, total, replace(summary, change=None), examples, schemes, tuple(remarks), spool)

    def import_previewed(self, preview: ImportPreview) -> ImportSummary:
        return self._store(_spooled(preview.spool, preview.records), "import", preview.file)

    def _import_all(
        self,
        readers: Mapping[str, ReadAgain],
        each: OnImported | None,
        report: Report,
        adjust: Callable[[Record], Record] = lambda record: record,
    ) -> list[tuple[str, ImportSummary]]:
        """Every file is read through before any is stored, so a wrong file among them changes nothing."""
        checked = {name: records_to_import(read) for name, read in readers.items()}
        summaries = []
        for name, (records, total) in checked.items():
            tracked = _tracked(map(adjust, records), total, partial(report, f"Importing {name}"))
            summaries.append((name, self.add_records(tracked, "import", path_of(name).name, each)))
        return summaries

    def _store(
        self, rows: Iterable[AssessedRow], action: str, why: str, each: OnImported | None = None
    ) -> ImportSummary:
        return import_rows(Writer(self._checked, Change(self.reviewer, action, why)), rows, each)


def _tracked(records: Iterable[Record], total: int, report: Callable[[float], None]) -> Iterator[Record]:
    for done, record in enumerate(records):
        if done % _REPORT_EVERY == 0:
            report(done / total)
        yield record


def _assessed(rows: list[AssessedRow]) -> tuple[tuple[Record, Assessment], ...]:
    return tuple((to_record(row), Assessment(**assessment_fields(row))) for row in rows)


def _spooled(spool: IO[bytes], count: int) -> Iterator[AssessedRow]:
    spool.seek(0)
    return (pickle.load(spool) for _ in range(count))
