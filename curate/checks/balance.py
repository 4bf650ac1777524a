"""Atoms, isotopes and charge that appear or vanish."""

from collections import Counter
from collections.abc import Iterator

from rdkit import Chem

from ..steps.step import Reaction
from ..wording import listed
from .findings import Finding


def check_balance(step: Reaction) -> Iterator[Finding]:
    (elements, isotopes), (elements_after, isotopes_after) = census(step.reactant_mol), census(step.product_mol)
    if elements != elements_after:
        only_hydrogen = ((elements - elements_after) + (elements_after - elements)).keys() == {"H"}
        code = "unbalanced-hydrogens" if only_hydrogen else "unbalanced-atoms"
        yield Finding(code, _difference(elements, elements_after))
    elif isotopes != isotopes_after:
        yield Finding("unbalanced-isotopes", _difference(isotopes, isotopes_after))
    before, after = Chem.GetFormalCharge(step.reactant_mol), Chem.GetFormalCharge(step.product_mol)
    if before != after:
        charges = [f"{charge:+d}" if charge else "0" for charge in (before, after)]
        yield Finding("unbalanced-charge", f"The total charge changes from {charges[0]} to {charges[1]}.")


def census(mol: Chem.Mol) -> tuple[Counter[str], Counter[str]]:
    elements: Counter[str] = Counter()
    isotopes: Counter[str] = Counter()
    for atom in mol.GetAtoms():
        elements[atom.GetSymbol()] += 1
        elements["H"] += atom.GetTotalNumHs()
        if atom.GetIsotope():
            isotopes[f"[{atom.GetIsotope()}{atom.GetSymbol()}]"] += 1
    return +elements, isotopes


def _difference(before: Counter[str], after: Counter[str]) -> str:
    parts = [
        f"{listed(f'{count} {symbol}' for symbol, count in sorted(counts.items()))} {word}"
        for counts, word in ((before - after, "fewer"), (after - before, "more"))
        if counts
    ]
    return f"The products have {', and '.join(parts)} than the reactants."
