"""The peaks that an ion's rarer isotopes give."""

from collections import Counter
from functools import cache
from math import comb
from typing import NamedTuple

from rdkit import Chem

_RARER = {"C": 13, "Cl": 37, "Br": 81, "S": 34, "Si": 30, "B": 10}  # mass numbers
_HALOGENS = ("Cl", "Br")
_FAINTEST = 0.02  # of the monoisotopic peak


class Isotopologue(NamedTuple):
    rare: tuple[tuple[str, int], ...] = ()  # elements, and how many atoms of each are of the rarer isotope
    shift: float = 0  # Da
    ratio: float = 1  # to the monoisotopic peak

    @property
    def name(self) -> str:
        """Such as `13C 37Cl2`."""
        return " ".join(f"{_RARER[element]}{element}{count if count > 1 else ''}" for element, count in self.rare)


def isotope_pattern(elements: Counter[str]) -> tuple[Isotopologue, ...]:
    """The monoisotopic peak comes first."""
    return _pattern(tuple((element, elements[element]) for element in _RARER if elements[element]))


@cache
def _pattern(counts: tuple[tuple[str, int], ...]) -> tuple[Isotopologue, ...]:
    table, pattern = Chem.GetPeriodicTable(), [Isotopologue()]
    for element, atoms in counts:
        rarer, usual = _RARER[element], table.GetMostCommonIsotope(element)
        shift = table.GetMassForIsotope(element, rarer) - table.GetMassForIsotope(element, usual)
        odds = table.GetAbundanceForIsotope(element, rarer) / table.GetAbundanceForIsotope(element, usual)
        heavier = (
            Isotopologue((*peak.rare, (element, n)), peak.shift + n * shift, peak.ratio * comb(atoms, n) * odds**n)
            for peak in pattern
            for n in range(1, atoms + 1)
        )
        pattern = pattern + [peak for peak in heavier if peak.ratio >= _FAINTEST]
    return tuple(pattern)


def with_heavy_halogens(mol: Chem.Mol, isotopologue: Isotopologue) -> Chem.Mol:
    """Labelled on its first halogen atoms, as far as it has any. A 13C could be anywhere, and is not shown."""
    labelled = Chem.Mol(mol)
    for element, count in isotopologue.rare:
        if element in _HALOGENS:
            for atom in [atom for atom in labelled.GetAtoms() if atom.GetSymbol() == element][:count]:
                atom.SetIsotope(_RARER[element])
    return labelled
