"""The molecules that are named in the text beside an arrow."""

import re
from collections.abc import Iterator

from rdkit import Chem

from ...molecules.smiles import read_smiles
from ...reagents.formulas import formula_smiles
from ...reagents.table import reagent_named
from ...reagents.typed import LOCANTS
from ...steps.notation import WrittenSide
from .page import PageMolecule, PageText

_PIECE = re.compile(rf"(?:{LOCANTS}|[^,;/·\n])+")
_JOINING_WORD = re.compile(r"\s(?:\+|then|and|in)\s")
_AMOUNT = re.compile(
    r"\s\([^()]*\)|^\s*(?:\d[.)]|[a-e]\)|[iv]+[.)]|\+|then|cat\.?|aq\.?|conc\.?|[\d.]+\s*(?:equiv\.?|eq\.?|M\s)?)\s*"
)


def named_molecules(words: str) -> Iterator[str]:
    """As SMILES."""
    for piece in _PIECE.findall(_JOINING_WORD.sub(";", words)):
        if smiles := _molecule(piece.strip()) or _molecule(_AMOUNT.sub("", piece).strip()):
            yield smiles


def _molecule(name: str) -> str | None:
    """Beside an arrow nothing is SMILES, so CO is carbon monoxide; and K is an equilibrium constant."""
    reagent = reagent_named(name) if len(name) > 1 else None
    return reagent.canonical_smiles if reagent else formula_smiles(name)


def as_structure(text: PageText, first_number: int) -> PageMolecule | None:
    """If the text is one formula, such as H2O or Br−. A curly arrow that reaches it can mean any of its atoms."""
    if not (smiles := _molecule(text.words)):
        return None
    mol = read_smiles(smiles)
    mol = Chem.AddHs(mol) if mol.GetNumHeavyAtoms() == 1 else mol
    for number, atom in enumerate(mol.GetAtoms(), first_number):
        atom.SetAtomMapNum(number)
    points = dict.fromkeys(range(first_number, first_number + mol.GetNumAtoms()), text.box.centre)
    return PageMolecule(WrittenSide(Chem.MolToSmiles(mol), {}), points, text.box, list(points), text=text.words)
