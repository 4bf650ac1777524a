"""A question's flask as a model takes it: what goes in at each stage, what is in excess, and what the model expects."""

from collections.abc import Sequence
from enum import IntEnum, auto
from functools import cache
from itertools import chain

from ...curate.errors import InvalidError
from ...curate.explain.salts import as_ions
from ...curate.molecules.smiles import read_smiles, smarts
from ...curate.reagents.table import Role, is_solvent, reagents
from ...curate.vocabulary import Mode
from ..model import AT_REST, MORE, Focus, Forecast
from ..prediction import Predictor
from ..registry import builtin_model
from .question import Question
from .species import neutral_key, species
from .targets import Structure
from .workup import organic_size


class Experiment:
    def __init__(self, predictor: Predictor, question: Question) -> None:
        if Mode.OVERALL in predictor.saved:
            raise InvalidError("A pathway is made of elementary steps: choose chain, two-stage or lstm.")
        predictor.require(question.mode)
        self.predictor, self.question = predictor, question
        stages, excess, self.targets = question.read()
        self.saved = predictor.saved[mode := question.mode or predictor.likely_mode(stages[0])]
        predictor.model(mode)  # loading it is not the search's time
        # A fine-tuned model's card has no table of by-products, and one trained from scratch has no endings either.
        endings, fallback = self.saved.card["architecture"].get("endings"), builtin_model().card
        self.by_products = self.saved.card.get("by_products") or fallback["by_products"]
        self.implied = {
            neutral_key(molecule)
            for ending in endings or fallback["architecture"]["endings"]
            if ending not in (AT_REST, MORE)
            for molecule in ending.split(".")
        }
        self._knows_flasks = bool(endings)
        self.stages = [self.molecules(stage) for stage in stages]
        if self._knows_flasks:
            self.stages = list(map(_with_active_catalyst, self.stages))
        self.materials = sorted({molecule for stage in self.stages for molecule in stage})
        self.given = set(map(neutral_key, self.materials))
        self.structures = [
            Structure.among(text, self.molecules(smiles), self.given)
            for text, smiles in self.targets.structures.items()
        ]
        self.reagents = {molecule for molecule in self.materials if _standing(molecule) == _Standing.REAGENT}
        self.substrate = max(self.stages[0], key=lambda molecule: (_standing(molecule), organic_size(molecule)))
        named = {molecule for text in excess for molecule in self.molecules(text)}
        if absent := named - set(self.materials):
            raise InvalidError(f"{min(absent)} is said to be in excess, but is not in the flask: add it there too.")
        # In a flask of nothing but reagents and solvents, such as acetone and LDA, a solvent is what is meant to react.
        has_substrate = _standing(self.substrate) > _Standing.SOLVENT
        self.solvents = {m for m in self.materials if is_solvent(m) and (has_substrate or m == "O")} - named
        self.in_excess = named | self.solvents

    def molecules(self, mixture: str) -> list[str]:
        """The built-in model and its offspring have mostly seen salts as ions."""
        return (as_ions(mixture) if self._knows_flasks else mixture).split(".")

    def as_salts(self, molecules: Sequence[str], stage: int) -> list[str]:
        """With the counter-ions that the flask has by then, as far as it has ones of a single atom and charge."""
        charge = sum(species(molecule).formula.charge for molecule in molecules)
        for ion in map(species, sorted(chain(*self.stages[: stage + 1]))):
            if ion.mol.GetNumAtoms() == 1 and abs(ion.formula.charge) == 1 and ion.formula.charge * charge < 0:
                return [*molecules, *[ion.smiles] * abs(charge)]
        return list(molecules)

    def forecasts(self, mixtures: Sequence[str], focus: Focus) -> list[Forecast]:
        """Each has endings: the built-in model's, for a model that cannot say when a reaction is over."""
        question = self.question
        found = [
            forecast for _, forecast in self.predictor.forecast(mixtures, question.branching, question.mode, focus)
        ]
        if all(forecast.endings for forecast in found):
            return found
        advice = Predictor(None).forecast(mixtures, 1, None, Focus(floor=1))
        return [
            own._replace(endings=own.endings or builtin.endings)
            for own, (_, builtin) in zip(found, advice, strict=True)
        ]


class _Standing(IntEnum):
    """How likely a molecule is to be what the reaction is run for."""

    REAGENT = auto()
    SOLVENT = auto()
    BUILDING_BLOCK = auto()  # an everyday electrophile or nucleophile
    UNNAMED = auto()


def _standing(smiles: str) -> _Standing:
    if is_solvent(smiles):
        return _Standing.SOLVENT
    if not organic_size(smiles):
        return _Standing.REAGENT
    if smiles not in _roles():
        return _Standing.UNNAMED
    return _Standing.BUILDING_BLOCK if _roles()[smiles] in (Role.ELECTROPHILE, Role.NUCLEOPHILE) else _Standing.REAGENT


@cache
def _roles() -> dict[str, Role]:
    """Of each molecule in the table of reagents, by its first entry."""
    return {part: each.role for each in reversed(reagents()) for part in each.canonical_smiles.split(".")}


def _with_active_catalyst(molecules: list[str]) -> list[str]:
    """Cycles are drawn on the bare metal that a precatalyst gives."""
    with_metal = [molecule for molecule in molecules if "Pd" in molecule]
    if not with_metal or "[Pd]" in with_metal:
        return molecules
    is_in_the_cycle = read_smiles(".".join(with_metal)).HasSubstructMatch(smarts("[Pd]-[#6,#1]"))
    return molecules if is_in_the_cycle else [*molecules, "[Pd]"]
