"""Using models: next steps, their probabilities, and routes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from ...curate.errors import InvalidError
from ...curate.formats.atomic import atomic_write
from ...curate.record import Record
from ...curate.rows import assessed_rows
from ...curate.vocabulary import Mode, chosen_or_none
from ...db.records import ImportSummary
from ...train.pathways.question import Question, peaks_in
from ...train.pathways.report import route_records, writer_for
from ...train.pathways.results import Answer, FoundRoute, Refusal
from ...train.presets import DEFAULT_KIND
from .base import number_of, text_of, texts_of
from .importing import Importing
lazy from ...curate.formats.read import contents_of
lazy from ...train.model import Prediction
lazy from ...train.pathways.answer import answer_each, find_pathways
lazy from ...train.pathways.stages import Staged, mixture_after, predict_after
lazy from ...train.prediction import MixtureResult, Predictor

_LISTS_OF_TEXT = ("structures", "formulas", "mzs", "masses", "adducts", "then", "excess")


class Predicting(Importing):
    def predictor(self, model: str = DEFAULT_KIND, device: str = "cpu", threshold: float | None = None) -> Predictor:
        """The current models of a kind, or one model by name, for many mixtures at a time. No project is needed."""
        root = self.project.models if self.has_project else None
        return Predictor(root, text_of(model, "A model's name"), device, threshold, self.rules)

    def predict(
        self,
        reactants: str,
        top: int = 10,
        mode: str | None = None,
        model: str = DEFAULT_KIND,
        then: str | Iterable[str] = (),
    ) -> list[Prediction]:
        """The next steps of a flask, or of what it has become by the last of the additions in `then`."""
        flasks, additions = [text_of(reactants, "The reactants")], list(texts_of(then, "An addition"))
        request = number_of(top), chosen_or_none(Mode, mode or None)
        (outcome,) = self.predict_each(self.predictor(model), flasks, additions, *request)
        if outcome.error:
            raise InvalidError(outcome.error)
        return outcome.predictions

    def predict_each(
        self, predictor: Predictor, flasks: Iterable[str], then: Sequence[str], top: int, mode: Mode | None
    ) -> Iterator[MixtureResult]:
        """One outcome for each flask, in order; one that cannot be read has an `error`."""
        if not then:
            return predictor.predict(flasks, top, mode)
        return predict_after(predictor, flasks, then, top, mode)

    def mixture_after(
        self, flask: str, then: Sequence[str], mode: Mode | None = None, model: str = DEFAULT_KIND
    ) -> Staged:
        """What the flask most likely holds once the last addition has gone in."""
        return mixture_after(self.predictor(model), Question(flask, mode=mode, then=then))

    def score(self, steps: str | Iterable[str], model: str = DEFAULT_KIND) -> list[float | None]:
        """Each step's probability: 0 if it has an error, and None if it cannot be read or has no model."""
        rows = assessed_rows(map(Record, texts_of(steps, "A step")), self.rules)
        return [found.probability for found in self.predictor(model).score(rows)]

    def pathways(self, reactants: str, peaks: str | Path | None = None, **options: Any) -> Answer:
        """`peaks` is a peak list's file, the options are the fields of `Question`, and the answer is as `--json`."""
        if unknown := options.keys() - {field.name for field in fields(Question)}:
            raise InvalidError(f"'{min(unknown)}' is not a setting of a search.")
        for name in options.keys() & _LISTS_OF_TEXT:
            several = isinstance(options[name], Iterable) and not isinstance(options[name], str)
            options[name] = list(map(str, options[name] if several else [options[name]]))
        if "intensities" in options:
            options["intensities"] = [None if value is None else float(value) for value in options["intensities"]]
        question = Question(text_of(reactants, "The reactants"), **options)
        return self.answer(question.with_peaks(peaks_in(str(peaks), contents_of(Path(peaks)))) if peaks else question)

    def answer(
        self, question: Question, device: str = "cpu", report: Callable[[float], None] = lambda done: None
    ) -> Answer:
        return find_pathways(self.predictor(question.model, device), question, report)

    def answers(self, questions: Sequence[Question], device: str = "cpu") -> Iterator[Answer | Refusal]:
        """On all cores, with the first question's model."""
        return self.predictor(questions[0].model, device).in_chunks(answer_each, questions, 1)

    def save_answers(self, answers: Sequence[Answer | Refusal], path: str | Path, overwrite: bool = False) -> None:
        """As HTML, CSV or JSON, by the file's ending."""
        text = writer_for(Path(path))(answers)
        with atomic_write(Path(path), overwrite) as draft:
            draft.write_text(text, "utf-8", newline="")

    def add_routes(self, routes: Iterable[tuple[Answer, FoundRoute]]) -> ImportSummary:
        """Each route, given with its answer, becomes a model-made mechanism that waits for review."""
        records = (record for answer, route in routes for record in route_records(answer, route))
        return self.add_records(records, "add route")
