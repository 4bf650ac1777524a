"""The ions that a molecule shows as in an electrospray spectrum, and how usual each is."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from rdkit import Chem

from ..errors import InvalidError
from .masses import formula_of, monoisotopic_mass
from .smiles import read_smiles, smarts

AS_IT_IS = "ion"  # a molecule that is charged already
POSITIVE, NEGATIVE = "positive", "negative"

_POLAR = "[#7,#8,#15,#16]"
_ACIDIC = "[$([O,S;H1]-[c,$([C,S,P]=O),B]),$([nH]),$([N;!H0]-[C,S]=O)]"
_BOC = "[CH3]C([CH3])([CH3])OC=O"
_POORLY_IONISED = 0.1  # what is left of a prior if the molecule lacks the group that favours the adduct


class Adduct(NamedTuple):
    prior: float  # roughly, how often it is seen beside [M+H]+: a judgement, not a measurement
    gains: str = ""  # SMILES
    loses: str = ""
    favoured_by: str = _POLAR  # SMARTS
    needs: str = "*"
    molecules: int = 1


ADDUCTS = {
    "[M+H]+": Adduct(1, "[H+]"),
    "[M+Na]+": Adduct(0.2, "[Na+]"),
    "[M+K]+": Adduct(0.02, "[K+]"),
    "[M+NH4]+": Adduct(0.05, "[NH4+]", favoured_by="[#8]"),
    "[M+MeCN+H]+": Adduct(0.02, "CC#[NH+]"),
    "[M+MeCN+Na]+": Adduct(0.005, "CC#N.[Na+]"),
    "[M+MeOH+H]+": Adduct(0.005, "C[OH2+]"),
    "[M+H-H2O]+": Adduct(0.1, "[H+]", "O", favoured_by="[OH][CX4;$(C-a),$(C-C=C),D4]", needs="[OH][C,B]"),
    "[M+H-NH3]+": Adduct(0.03, "[H+]", "N", favoured_by="[NH2][CX4]", needs="[NH2]C"),
    "[M+H-C4H8]+": Adduct(0.3, "[H+]", "C=C(C)C", needs=_BOC),
    "[M+H-Boc]+": Adduct(0.2, "[H+]", "C=C(C)C.O=C=O", needs=f"[$({_BOC})]C([CH3])OC(=O)[#7]"),
    "[M+2H]2+": Adduct(0.03, "[H+].[H+]", favoured_by="[NX3;!$(N-[!CX4])]", needs="[#7].[#7]"),
    "[2M+H]+": Adduct(0.02, "[H+]", molecules=2),
    "[2M+Na]+": Adduct(0.02, "[Na+]", molecules=2),
    "[M-H]-": Adduct(0.5, loses="[H+]", favoured_by=_ACIDIC, needs="[!H0]"),
    "[M+HCOO]-": Adduct(0.05, "O=C[O-]"),
    "[M+CH3COO]-": Adduct(0.01, "CC(=O)[O-]"),
    "[M+Cl]-": Adduct(0.02, "[Cl-]"),
    "[M-2H]2-": Adduct(0.005, loses="[H+].[H+]", favoured_by=_ACIDIC, needs=f"{_ACIDIC}.{_ACIDIC}"),
    "[2M-H]-": Adduct(0.01, loses="[H+]", favoured_by=_ACIDIC, needs="[#7,#8,#16;!H0]", molecules=2),
}
ADDUCT_CHOICES = (POSITIVE, NEGATIVE, *ADDUCTS, AS_IT_IS)


class Ion(NamedTuple):
    """With the commonest isotope of each element."""

    adduct: str
    mz: float
    charge: int
    elements: Counter[str]
    prior: float


def ions_of(mol: Chem.Mol) -> list[Ion]:
    """A charged molecule shows only as it is."""
    mass, formula = monoisotopic_mass(mol), formula_of(mol)
    if formula.charge:
        return [Ion(AS_IT_IS, mass / abs(formula.charge), formula.charge, Counter(dict(formula.counts)), 1)]
    ions = []
    for name, adduct in ADDUCTS.items():
        if mol.HasSubstructMatch(smarts(adduct.needs)):
            shift, charge, change = _change(adduct)
            elements = Counter({element: adduct.molecules * count for element, count in formula.counts}) + change
            prior = adduct.prior * (1 if mol.HasSubstructMatch(smarts(adduct.favoured_by)) else _POORLY_IONISED)
            ions.append(Ion(name, (adduct.molecules * mass + shift) / abs(charge), charge, elements, prior))
    return ions


def usual_ion(mol: Chem.Mol) -> Ion:
    """[M+H]+, unless the molecule is charged already."""
    return ions_of(mol)[0]


@cache
def _change(adduct: Adduct) -> tuple[float, int, Counter[str]]:
    """In mass, charge and elements."""
    mass, charge, elements = 0.0, 0, Counter[str]()
    for smiles, sign in ((adduct.gains, 1), (adduct.loses, -1)):
        if smiles:
            mol = read_smiles(smiles)
            mass += sign * monoisotopic_mass(mol)
            charge += sign * Chem.GetFormalCharge(mol)
            elements.update({element: sign * count for element, count in formula_of(mol).counts})
    return mass, charge, elements


def read_adducts(texts: Iterable[str]) -> frozenset[str]:
    """Some of `ADDUCT_CHOICES`, however they are bracketed."""
    names = {_bare(name): name for name in ADDUCT_CHOICES}
    chosen = set()
    for text in texts:
        if _bare(text) not in names:
            raise InvalidError(f"'{text[:20]}' is not an adduct: choose from {', '.join(ADDUCT_CHOICES)}.")
        chosen.add(names[_bare(text)])
    return frozenset(chosen or (POSITIVE, NEGATIVE))


def is_among(ion: Ion, chosen: frozenset[str]) -> bool:
    return ion.adduct in chosen or (POSITIVE if ion.charge > 0 else NEGATIVE) in chosen


def _bare(name: str) -> str:
    name = re.sub(r"\[|\s|\].*", "", name.replace("−", "-").lower())
    return name.rstrip("+-").removeprefix("m").lstrip("+")
