"""Formulas and monoisotopic masses."""

import re
from collections import Counter
from typing import NamedTuple

from rdkit import Chem
from rdkit.Chem import rdMolDescriptors

from ..errors import UnreadableError

_ELEMENTS = {Chem.GetPeriodicTable().GetElementSymbol(number) for number in range(1, 119)}


class Formula(NamedTuple):
    counts: tuple[tuple[str, int], ...]  # sorted by element
    charge: int


def monoisotopic_mass(mol: Chem.Mol) -> float:
    """An ion's mass counts the electrons that it has gained or lost."""
    return float(rdMolDescriptors.CalcExactMolWt(mol))


def written_formula(mol: Chem.Mol) -> str:
    """In Hill's order, such as `C4H9+`."""
    return rdMolDescriptors.CalcMolFormula(mol)


def formula_of(mol: Chem.Mol) -> Formula:
    written = re.sub(r"[+-].*|\*\d*", "", written_formula(mol))
    return Formula(read_formula(written).counts if written else (), Chem.GetFormalCharge(mol))


def read_formula(text: str) -> Formula:
    """Such as `C6H12O`, `CH3COOH`, `C4H9+` or `SO4-2`."""
    written = "".join(text.split()).translate(str.maketrans("₀₁₂₃₄₅₆₇₈₉⁺⁻−", "0123456789+--"))
    match = re.fullmatch(r"((?:[A-Z][a-z]?[0-9]{0,4})+)(?:([+-])([0-9]?))?", written)
    counts: Counter[str] = Counter()
    for element, count in re.findall(r"([A-Z][a-z]?)([0-9]*)", match[1] if match else ""):
        counts[element] += int(count or 1)
    if not match or not counts.keys() <= _ELEMENTS:
        raise UnreadableError(f"'{text[:40]}' is not a formula: write one like C6H12O, or C4H9+ for an ion.")
    return Formula(tuple(sorted((+counts).items())), int(match[2] + (match[3] or "1")) if match[2] else 0)
