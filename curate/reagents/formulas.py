"""Reagents that the table lacks, from condensed formulas such as BnBr, PhCOMe and NaOPh."""

import re

from rdkit import Chem

from ..molecules.abbreviations import group_smiles
from ..molecules.smiles import plain_smiles, read_smiles, set_charge, smarts

# A compound's number, something lost, a generic name, or an oxidation state that would be read as iodine.
_NOT_A_FORMULA = re.compile(r"[IVX]+|[-–−].*|.*(?:R|Ar|X).*|.*\(I+\).*")
_ACRONYM = re.compile(r"(?!H|.*OH|.*CN)[A-Z]{3,}")  # its letters may spell a molecule by chance
_IONIC_BOND = "[Li,Na,K,Cs]-[#7,#8,#16,F,Cl,Br,I]"


def formula_smiles(formula: str) -> str | None:
    """Salts of the alkali metals are written as ions."""
    if _ACRONYM.fullmatch(formula) or _NOT_A_FORMULA.fullmatch(formula):
        return None
    if not (smiles := group_smiles(formula, bonds=0)):
        return None
    mol = Chem.RWMol(read_smiles(plain_smiles(read_smiles(smiles))))
    for metal, other in mol.GetSubstructMatches(smarts(_IONIC_BOND)):
        set_charge(mol.GetAtomWithIdx(metal), 1)
        set_charge(mol.GetAtomWithIdx(other), mol.GetAtomWithIdx(other).GetFormalCharge() - 1)
        mol.RemoveBond(metal, other)
    mol.UpdatePropertyCache(strict=False)
    return str(Chem.MolToSmiles(mol))
