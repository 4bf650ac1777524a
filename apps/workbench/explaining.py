"""Whole mechanisms for overall reactions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from ...curate.errors import InvalidError, NotFoundError, UnreadableError
from ...curate.explain.explanation import Explanation
from ...curate.formats.columns import ColumnChoice
from ...curate.formats.read import read_file
from ...curate.formats.typed_reactions import typed_reactions
from ...curate.mechanisms.checks import stated_sides
from ...curate.molecules.smiles import plain_smiles, read_smiles
from ...curate.parallel import map_items
from ...curate.reagents.typed import is_reaction, read_flask
from ...curate.record import Record
from ...curate.steps.step import reactants_of
from ...curate.vocabulary import MODEL_MADE, Level, Mode
from ...db.records import ImportSummary
from ...db.search import Query, search
from ...db.steps import fetch_steps
from .base import AnyPath, path_of, text_of, texts_of
from .importing import Report, no_report
from .predicting import Predicting
lazy from ...curate.explain.additions import with_later_additions
lazy from ...curate.explain.matching import explain_by_template
lazy from ...train.pathways.guided import explain_by_search
lazy from ...train.prediction import Predictor

_NO_MECHANISM = "No mechanism was found that leads from this flask to this product."
_PER_CHUNK = 10  # reactions; one that no template fits takes a second or more
_STORED_AT_ONCE = 2_000  # reactions; enough to be worth sharing among cores


@dataclass(frozen=True)
class Explained:
    """What came of one reaction."""

    record: Record
    flask: str = ""  # the reactants and reagents, as they were read
    product: str = ""
    explanation: Explanation | None = None
    message: str | None = None  # why there is none


class ExplainedStore(NamedTuple):
    reactions: int
    explained: int


class Explaining(Predicting):
    def explain(self, reaction: str, then: str | Iterable[str] = ()) -> Explained:
        """A mechanism for `flask>>product`, with the later additions in `then`; or `NotFoundError`."""
        (result,) = self.explain_records([Record(text_of(reaction, "A reaction"), "explain")], then)
        if not result.explanation:
            raise (NotFoundError if result.flask else InvalidError)(result.message)
        return result

    def explain_file(self, path: AnyPath, then: str | Iterable[str] = ()) -> Iterator[Explained]:
        file = path_of(path)
        return self.explain_records(typed_reactions(file) or read_file(file, ColumnChoice(level=Level.OVERALL)), then)

    def explain_records(self, records: Iterable[Record], then: str | Iterable[str] = ()) -> Iterator[Explained]:
        """One result for each, in order, failures included."""
        additions = [reactants_of(read_flask(text).smiles) for text in texts_of(then, "An addition")]
        explained = partial(_explained, [plain_smiles(read_smiles(each)) for each in additions])
        return map_items(explained, records, _PER_CHUNK)

    def add_explanations(self, results: Iterable[Explained]) -> ImportSummary:
        """Each explanation becomes a model-made mechanism that waits for review."""

        def records() -> Iterator[Record]:
            for result in results:
                if found := result.explanation:
                    name = f"{found.template or 'route'}: {found.product}"
                    yield from found.records(name, result.flask, MODEL_MADE, "explain", result.record.line)

        return self.add_records(records(), "explain")

    def explain_stored(self, report: Report = no_report) -> ExplainedStore:
        """Add a mechanism for every stored overall reaction that has one. What is already there is not added again."""
        numbers, explained = list(search(self._checked, Query(mode=Mode.OVERALL))["id"]), 0
        for start in range(0, len(numbers), _STORED_AT_ONCE):
            stored = fetch_steps(self._checked, numbers[start : start + _STORED_AT_ONCE], self.reviewer)
            found = []
            for done, result in enumerate(self.explain_records(Record(s.step or "", line=s.id) for s in stored), start):
                report("Explaining", done / len(numbers))
                if result.explanation:
                    found.append(result)
            if found:
                self.add_explanations(found)
            explained += len(found)
        return ExplainedStore(len(numbers), explained)


def _explained(additions: Sequence[str], record: Record) -> Explained:
    """By a template, or else by a search with the built-in model."""
    if not is_reaction(record.text) and not record.problem:
        return Explained(record, message="This is not a reaction: write the flask, then >>, then the product.")
    try:
        reactants, reagents, products = stated_sides(read_flask(record.text.removesuffix(f" {Mode.OVERALL}")).smiles)
    except UnreadableError as error:
        return Explained(record, message=record.problem or str(error))
    read = Explained(record, ".".join([*reactants, *reagents, *additions]), ".".join(products))
    explanation = explain_by_template(read.flask, read.product) or _by_search(read.flask, read.product)
    if explanation and additions:
        explanation = with_later_additions(explanation, ".".join(reactants + reagents), additions)
    return replace(read, explanation=explanation, message=None if explanation else _NO_MECHANISM)


def _by_search(flask: str, product: str) -> Explanation | None:
    try:
        return explain_by_search(Predictor(None), flask, product)
    except InvalidError:  # an atom that cannot exist, which no model takes
        return None
