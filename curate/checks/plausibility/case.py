"""A move as the plausibility checks look at it, and what they report."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from rdkit import Chem

from ...molecules.acidity import basicity, group_basicity
from ...molecules.electrons import NON_METALS, atom_name
from ...molecules.smiles import smarts
from ...molecules.tables import TableEntry, Tables, starts_at
from ...steps.flow import Flow
from ..findings import Finding, refs

WARNING_PENALTY = 1.0  # a doubt this grave is a finding
UNUSUAL = 0.6  # known, but it needs special partners
UNLIKELY, ABSURD = 1.2, 2.0


class Doubt(NamedTuple):
    code: str
    penalty: float
    message: str
    atoms: tuple[int, ...]  # reactant indices

    def finding(self, atoms: Iterable[Chem.Atom]) -> Finding:
        """Given its `atoms` in the reactants as they are written."""
        return Finding(self.code, self.message, refs("reactants", atoms))


def graded(value: float, harmless: float, limit: float) -> float:
    """0 up to `harmless`, rising through `WARNING_PENALTY` at `limit`."""
    return WARNING_PENALTY * max(0.0, (value - harmless) / (limit - harmless))


@dataclass(frozen=True)
class Case:
    """An atom has the same index on both sides."""

    before: Chem.Mol
    after: Chem.Mol
    flow: Flow
    tables: Tables
    light: bool
    findings_only: bool  # lesser doubts may go unreported, which spares most of the look-ups

    def element(self, index: int) -> int:
        return int(self.before.GetAtomWithIdx(index).GetAtomicNum())

    def charge(self, index: int) -> int:
        return int(self.before.GetAtomWithIdx(index).GetFormalCharge())

    def charge_after(self, index: int) -> int:
        return int(self.after.GetAtomWithIdx(index).GetFormalCharge())

    def is_metal(self, index: int) -> bool:
        return self.element(index) not in NON_METALS

    def name(self, index: int) -> str:
        return atom_name(self.before.GetAtomWithIdx(index))

    def neighbours(self, index: int) -> list[int]:
        return [atom.GetIdx() for atom in self.before.GetAtomWithIdx(index).GetNeighbors()]

    def matches(self, pattern: str, index: int) -> bool:
        """Whether the pattern starts at this atom of the reactants."""
        return starts_at(self.before, smarts(pattern), index)

    def matches_after(self, pattern: str, index: int) -> bool:
        return starts_at(self.after, smarts(pattern), index)

    def smallest_ring(self, a: int, b: int) -> int:
        """The size of the smallest ring through the reactants' bond, or 0."""
        return int(self.before.GetRingInfo().MinBondRingSize(self.before.GetBondBetweenAtoms(a, b).GetIdx()))

    def basicity(self, mol: Chem.Mol, index: int) -> TableEntry | None:
        return basicity(mol, index, self.tables.acids)

    def group_basicity(self, group: int, centre: int) -> TableEntry | None:
        return group_basicity(self.before, group, centre, self.tables.acids)
