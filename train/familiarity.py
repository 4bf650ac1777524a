"""Telling when an input is unlike anything that a model was trained on."""

from collections.abc import Iterable

from ..curate.molecules.tokens import elements_in
from ..curate.wording import listed
from .card import Card, TrainingScope


def _heavy_atoms(text: str) -> list[str]:
    """Of the reactants and reagents, read from the text, as that is far faster than RDKit."""
    return [element for element in elements_in(text.rsplit(">", 1)[0]) if element != "H"]


def scope_of(steps: Iterable[str], inherited: TrainingScope | None = None) -> TrainingScope:
    atoms, parent = list(map(_heavy_atoms, steps)), inherited or TrainingScope(elements=[], atoms=0)
    return {"elements": sorted(set(parent["elements"]).union(*atoms)), "atoms": max(parent["atoms"], *map(len, atoms))}


def cautions(card: Card, mixture: str) -> list[str]:
    if not (scope := card.get("scope")):
        return []
    atoms, found = _heavy_atoms(mixture + ">"), []
    if unseen := sorted(set(atoms) - set(scope["elements"])):
        found.append(f"No training step has {listed(unseen)}, so these predictions are guesses.")
    if len(atoms) > scope["atoms"]:
        found.append(f"The mixture has {len(atoms)} heavy atoms, and the largest in training had {scope['atoms']}.")
    return found
