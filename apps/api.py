"""curlyarrow from Python. See docs/python.md."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from ..curate.assess import assess
from ..curate.errors import CurlyarrowError
from ..curate.formats.columns import ColumnChoice
from ..curate.formats.read import file_reader, records_to_import
from ..curate.record import Record
from ..curate.rows import assessed_rows
from ..curate.vocabulary import Level, Mode, Split
from ..db.history import Change
from ..db.importing import ImportSummary, import_records
from ..db.project import Project, default_reviewer
from ..db.rechecking import recheck
from ..db.search import Query, fetch_found, search
from ..db.versions.create import Selection, create_snapshot
from ..db.versions.snapshot import Snapshot, find_snapshot
from ..train.model import Prediction
from ..train.pathways.question import Question
from ..train.presets import DEFAULT_KIND

if TYPE_CHECKING:
    from ..train.prediction import Predictor

__all__ = ["CurlyarrowError", "Workbench", "assess"]


class Workbench:
    """A project, opened for scripts and notebooks. It is safe to use while the app or a command is running."""

    def __init__(self, folder: Path | str = ".", reviewer: str | None = None) -> None:
        self.project = Project(folder)
        self.reviewer = reviewer or default_reviewer()
        self._predictors: dict[str, Predictor] = {}
        recheck(self.project)

    @classmethod
    def create(cls, folder: Path | str, reviewer: str | None = None) -> "Workbench":
        return cls(Project.create(folder).folder, reviewer)

    def add(self, steps: str | Iterable[str], split: str | None = None, **metadata: object) -> ImportSummary:
        """Add steps given as text. Other keywords become their metadata."""
        texts = [steps] if isinstance(steps, str) else steps
        about = {name: str(value) for name, value in metadata.items()}
        return self._add(
            (Record(text, "python", line, metadata=about) for line, text in enumerate(texts, 1)), split, "python"
        )

    def import_file(self, path: Path | str, split: str | None = None, kind: str | None = None) -> ImportSummary:
        reader = file_reader(Path(path), ColumnChoice(level=Level(kind) if kind else None))
        return self._add(records_to_import(reader)[0], split, Path(path).name)

    def _add(self, records: Iterable[Record], split: str | None, origin: str) -> ImportSummary:
        if split:
            records = (replace(record, split=Split(split)) for record in records)
        return import_records(self.project, records, Change(self.reviewer, "import", origin))

    def steps(self, **conditions: Any) -> pl.DataFrame:
        """The live steps that meet the conditions, which are the fields of `db.search.Query`."""
        found = search(self.project, Query(**conditions))
        return fetch_found(self.project, found)

    def create_snapshot(self, name: str, message: str = "", accepted_only: bool = False) -> Snapshot:
        return create_snapshot(self.project, name, self.reviewer, message, Selection(accepted_only))

    def snapshot(self, name: str | None = None) -> Snapshot:
        """By name or hash; the latest by default. Its `steps()` is a Polars frame."""
        return find_snapshot(self.project.snapshots, name)

    def predict(
        self, reactants: str, top: int = 10, mode: str | None = None, model: str = DEFAULT_KIND
    ) -> list[Prediction]:
        """With the models that were current at the first call."""
        (outcome,) = self._predictor(model).predict([reactants], top, Mode(mode) if mode else None)
        if outcome.error:
            raise CurlyarrowError(outcome.error)
        return outcome.predictions

    def score(self, steps: Iterable[str], model: str = DEFAULT_KIND) -> list[float | None]:
        """Each step's probability: 0 if it has an error, and None if it cannot be read or has no model."""
        rows = assessed_rows(map(Record, steps), self.project.rules)
        return [found.probability for found in self._predictor(model).score(rows)]

    def pathways(self, reactants: str, **options: Any) -> dict[str, Any]:
        """The options are the fields of `train.pathways.question.Question`, and the answer is as `pathway --json`."""
        from ..train.pathways.answer import find_pathways

        for name in options.keys() & {"structures", "formulas", "mzs", "masses", "adducts"}:
            options[name] = list(
                map(str, [options[name]] if isinstance(options[name], str | float | int) else options[name])
            )
        question = Question(reactants, **options)
        return find_pathways(self._predictor(question.model), question)

    def _predictor(self, model: str) -> "Predictor":
        from ..train.prediction import Predictor

        if model not in self._predictors:
            self._predictors[model] = Predictor(self.project.models, model)
        return self._predictors[model]
