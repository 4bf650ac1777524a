"""An overall reaction as two sequences of tokens."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from rdkit import Chem

from ...curate.molecules.smiles import read_smiles
from ...curate.steps.step import Step

MAX_INPUT, MAX_OUTPUT, MAX_PRODUCTS = 150, 80, 3
_SPELLINGS = 24


class Spelled(NamedTuple):
    text: NDArray[np.uint8]  # the input, a space, the output


def why_dropped(text: str) -> str | None:
    """The paper's filters, on a stored reaction."""
    given, _, products = text.partition(" ")[0].rpartition(">")
    if len(given) > MAX_INPUT:
        return f"with an input over {MAX_INPUT} characters"
    if len(products) > MAX_OUTPUT:
        return f"with products over {MAX_OUTPUT} characters"
    return f"with over {MAX_PRODUCTS} products" if products.count(".") >= MAX_PRODUCTS else None


def aligned_products(reaction: Step) -> str:
    """Spelled as like the reactants as can be found, so that the model mostly copies and need not learn to reorder."""
    reactants = reaction.plain_reactants.split(".")
    joined = sorted(reactants, key=len, reverse=True)
    templates = {joined[0], "".join(joined[:2]), "".join(joined[:2][::-1])}

    def closest(smiles: str) -> str:
        mol = read_smiles(smiles)
        rooted = [Chem.MolToSmiles(mol, rootedAtAtom=index) for index in range(mol.GetNumAtoms())]
        spellings = [smiles, *rooted, *Chem.MolToRandomSmilesVect(mol, _SPELLINGS, randomSeed=1)]
        distances = process.cdist(spellings, list(templates), scorer=Levenshtein.distance)
        return spellings[int(distances.min(1).argmin())]

    return ".".join(map(closest, reaction.plain_products.split(".")))


def spelled_reaction(text: str) -> Spelled:
    reaction = Step.parse(text)
    return Spelled(np.frombuffer(f"{reaction.mixture} {aligned_products(reaction)}".encode(), np.uint8))
