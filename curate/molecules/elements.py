"""Atomic numbers by name."""

from rdkit import Chem

HYDROGEN, BORON, CARBON, NITROGEN, OXYGEN, SULFUR = 1, 5, 6, 7, 8, 16
_TABLE = Chem.GetPeriodicTable()
SYMBOLS = tuple(map(_TABLE.GetElementSymbol, range(1, _TABLE.GetMaxAtomicNumber() + 1)))


def atomic_numbers(symbols: str) -> frozenset[int]:
    """Of symbols with spaces between them, such as `N O Cl`."""
    return frozenset(map(_TABLE.GetAtomicNumber, symbols.split()))
