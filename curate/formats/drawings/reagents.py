"""The molecules that are named in the text beside an arrow."""

import re
from collections.abc import Iterator

from rdkit import Chem

from ...molecules.abbreviations import group_smiles, is_known_name
from ...molecules.smiles import plain_smiles, read_smiles, set_charge, smarts
from ...steps.notation import Side
from .page import Structure, Text

_SEPARATOR = re.compile(r"[,;/\n]|\s\+\s|\s(?:then|and|in)\s")
_AMOUNT = re.compile(
    r"\s\([^()]*\)|^\s*(?:\d[.)]|[a-e]\)|[iv]+[.)]|\+|then|cat\.?|aq\.?|conc\.?|[\d.]+\s*(?:equiv\.?|eq\.?|M\s)?)\s*"
)
_NOT_A_FORMULA = re.compile(r"[IVX]+|[-–−].*|.*(?:R|Ar|X).*")  # a compound's number, something lost, a generic name
_ACRONYM = re.compile(
    r"(?!H|.*OH|.*CN)[A-Z]{3,}"
)  # unless it is a known name; its letters may spell a molecule by chance
_IONIC_BOND = "[Li,Na,K,Cs]-[#7,#8,#16,F,Cl,Br,I]"


def named_molecules(words: str) -> Iterator[str]:
    """As SMILES."""
    for piece in _SEPARATOR.split(words):
        if smiles := _formula(_AMOUNT.sub("", piece).strip()):
            yield smiles


def _formula(name: str) -> str | None:
    if _ACRONYM.fullmatch(name) and not is_known_name(name):
        return None
    if _NOT_A_FORMULA.fullmatch(name) or not (smiles := group_smiles(name, bonds=0)):
        return None
    mol = Chem.RWMol(read_smiles(plain_smiles(read_smiles(smiles))))
    for metal, other in mol.GetSubstructMatches(smarts(_IONIC_BOND)):
        set_charge(mol.GetAtomWithIdx(metal), 1)
        set_charge(mol.GetAtomWithIdx(other), mol.GetAtomWithIdx(other).GetFormalCharge() - 1)
        mol.RemoveBond(metal, other)
    mol.UpdatePropertyCache(strict=False)
    return str(Chem.MolToSmiles(mol))


def as_structure(text: Text, first_number: int) -> Structure | None:
    """If the text is one formula, such as H2O or Br−. A curly arrow that reaches it can mean any of its atoms."""
    if not (smiles := _formula(text.words)):
        return None
    mol = read_smiles(smiles)
    mol = Chem.AddHs(mol) if mol.GetNumHeavyAtoms() == 1 else mol
    for number, atom in enumerate(mol.GetAtoms(), first_number):
        atom.SetAtomMapNum(number)
    points = dict.fromkeys(range(first_number, first_number + mol.GetNumAtoms()), text.box.centre)
    return Structure(Side(Chem.MolToSmiles(mol), {}), points, text.box, list(points), text=text.words)
