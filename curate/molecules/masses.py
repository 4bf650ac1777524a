"""Monoisotopic masses, and the ions that a molecule shows as in a spectrum."""

import re
from collections import Counter
from functools import cache

from rdkit import Chem
from rdkit.Chem import rdMolDescriptors

from ..errors import UnreadableError
from .smiles import read_smiles

ADDUCTS = {"[M+H]+": "[H+]", "[M+Na]+": "[Na+]", "[M+K]+": "[K+]", "[M+NH4]+": "[NH4+]", "[M-H]-": "[H+]"}
AS_IT_IS = "ion"

Formula = tuple[tuple[tuple[str, int], ...], int]  # sorted elements with their counts, and the charge

_ELEMENTS = {Chem.GetPeriodicTable().GetElementSymbol(number) for number in range(1, 119)}


def monoisotopic_mass(mol: Chem.Mol) -> float:
    """An ion's mass counts the electrons that it has gained or lost."""
    return float(rdMolDescriptors.CalcExactMolWt(mol))


@cache
def _shift(adduct: str) -> float:
    return monoisotopic_mass(read_smiles(ADDUCTS[adduct])) * (-1 if adduct == "[M-H]-" else 1)


def peaks_of(mol: Chem.Mol) -> dict[str, float]:
    """By adduct, the m/z. An ion shows only as it is."""
    mass, charge = monoisotopic_mass(mol), Chem.GetFormalCharge(mol)
    if charge:
        return {AS_IT_IS: mass / abs(charge)}
    has_proton = "H" in dict(formula_of(mol)[0])
    return {adduct: mass + _shift(adduct) for adduct in ADDUCTS if has_proton or adduct != "[M-H]-"}


def formula_of(mol: Chem.Mol) -> Formula:
    written = re.sub(r"[+-].*|\*\d*", "", rdMolDescriptors.CalcMolFormula(mol))
    return read_formula(written)[0] if written else (), Chem.GetFormalCharge(mol)


def read_formula(text: str) -> Formula:
    """Such as `C6H12O`, `CH3COOH`, `C4H9+` or `SO4-2`."""
    written = "".join(text.split()).translate(str.maketrans("₀₁₂₃₄₅₆₇₈₉⁺⁻−", "0123456789+--"))
    match = re.fullmatch(r"((?:[A-Z][a-z]?[0-9]{0,4})+)(?:([+-])([0-9]?))?", written)
    counts: Counter[str] = Counter()
    for element, count in re.findall(r"([A-Z][a-z]?)([0-9]*)", match[1] if match else ""):
        counts[element] += int(count or 1)
    if not match or not counts.keys() <= _ELEMENTS:
        raise UnreadableError(f"'{text[:40]}' is not a formula: write one like C6H12O, or C4H9+ for an ion.")
    return tuple(sorted((+counts).items())), int(match[2] + (match[3] or "1")) if match[2] else 0
