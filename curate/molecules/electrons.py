"""Counting the electrons on an atom."""

from rdkit import Chem

_TABLE = Chem.GetPeriodicTable()
_OUTER_ELECTRONS = [_TABLE.GetNOuterElecs(element) for element in range(_TABLE.GetMaxAtomicNumber() + 1)]
NON_METALS = frozenset({1, 2, *range(5, 11), *range(14, 19), *range(32, 37), *range(51, 55), 85, 86})
# Pauling's scale.
_ELECTRONEGATIVITY = {1: 2.2, 5: 2.0, 6: 2.55, 7: 3.0, 8: 3.4, 9: 4.0, 14: 1.9, 15: 2.2, 16: 2.6, 17: 3.2, 34: 2.55}
_ELECTRONEGATIVITY |= {35: 2.95, 53: 2.65}
_OF_A_TYPICAL_METAL = 1.6
_ANY_NUMBER = 99  # of electrons, around a metal or a wildcard


def electronegativity(element: int) -> float:
    return _ELECTRONEGATIVITY.get(element, _OF_A_TYPICAL_METAL)


def free_electrons(atom: Chem.Atom) -> int:
    """Valence electrons outside bonds: lone pairs and radicals alike."""
    return _OUTER_ELECTRONS[atom.GetAtomicNum()] - atom.GetFormalCharge() - atom.GetTotalValence()


def shell_electrons(atom: Chem.Atom) -> int:
    return _OUTER_ELECTRONS[atom.GetAtomicNum()] - atom.GetFormalCharge() + atom.GetTotalValence()


def shell_capacity(element: int) -> int:
    """The most electrons that can surround an atom. Heavier atoms go past the octet; metals are left free."""
    if element <= 2:
        return 2 if element else _ANY_NUMBER
    if 5 <= element <= 10:
        return 8
    return 16 if element in NON_METALS else _ANY_NUMBER


def has_unpaired_electron(atom: Chem.Atom) -> bool:
    """Bare metals such as `[K]` stand for their ions in published steps, so they do not count."""
    return atom.GetAtomicNum() in NON_METALS and free_electrons(atom) % 2 == 1


def atom_name(atom: Chem.Atom) -> str:
    """How messages name an atom: `O:10`, or `O (atom 3)` if it has no map."""
    number = atom.GetAtomMapNum()
    return f"{atom.GetSymbol()}:{number}" if number else f"{atom.GetSymbol()} (atom {atom.GetIdx() + 1})"


def names_atom_by_place(message: str) -> bool:
    """Whether `atom_name` met an atom without a map, so that the message is wrong for any other order of atoms."""
    return "(atom " in message
