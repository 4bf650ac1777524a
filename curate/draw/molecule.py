"""A molecule as it is drawn. Each atom has an id, which it keeps from one structure of a scheme to the next."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

from rdkit import Chem

from ..molecules.smiles import smarts, traced, write_smiles, written_order
from ..molecules.stereo_groups import groups_of, isomers_spelling


@cache
def _query(pattern: str) -> tuple[Chem.Mol, int]:
    """With its number of atoms. Most molecules here are too small for most patterns."""
    return smarts(pattern), smarts(pattern).GetNumAtoms()


class GroupName(NamedTuple):
    """An abbreviation, as it reads with its bond on the left and on the right: CO2Et and EtO2C."""

    name: str
    mirrored: str


@dataclass(frozen=True, eq=False)
class Molecule:
    mol: Chem.Mol
    ids: list[int]
    groups: Mapping[int, GroupName] = field(default_factory=dict)  # by id: atoms that stand for a whole group
    substituents: Mapping[int, str] = field(default_factory=dict)  # by id: what is written with a symbol, as in Ph3P

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def atoms(self) -> list[Chem.Atom]:
        return [self.mol.GetAtomWithIdx(index) for index in range(len(self))]

    @cached_property
    def bonds(self) -> dict[tuple[int, int], Chem.Bond]:
        bonds = map(self.mol.GetBondWithIdx, range(self.mol.GetNumBonds()))
        return {(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()): bond for bond in bonds}

    @cached_property
    def neighbours(self) -> list[list[int]]:
        neighbours: list[list[int]] = [[] for _ in self.ids]
        for a, b in self.bonds:
            neighbours[a].append(b)
            neighbours[b].append(a)
        return neighbours

    @cached_property
    def rings(self) -> tuple[tuple[int, ...], ...]:
        return tuple(self.mol.GetRingInfo().AtomRings())

    @cached_property
    def linear_atoms(self) -> set[int]:
        return {index for (index,) in self.matches("[D2;!R;$(*#*),$([C,N](=*)=*)]")}

    @cached_property
    def plain(self) -> Molecule:
        """Without maps, and so with its hydrogens folded into their atoms."""
        mol, origin = traced(self.mol, {})
        return Molecule(mol, [self.ids[index] for index in origin])

    @cached_property
    def spelling(self) -> tuple[str, list[int]]:
        """Plain canonical SMILES, or a list of them for a racemate, and the ids in its order."""
        mol = self.plain.mol
        smiles, ids = write_smiles(mol), [self.plain.ids[index] for index in written_order(mol)]
        return isomers_spelling(mol) if groups_of(mol) else smiles, ids

    @property
    def smiles(self) -> str:
        return self.spelling[0]

    def matches(self, pattern: str) -> tuple[tuple[int, ...], ...]:
        query, size = _query(pattern)
        return tuple(self.mol.GetSubstructMatches(query)) if size <= len(self.ids) else ()

    def branch(self, stem: int, first: int) -> list[int]:
        """The atoms that are reached from `first` without passing through `stem`."""
        seen, reached = {stem, first}, [first]
        for atom in reached:
            onward = [other for other in self.neighbours[atom] if other not in seen]
            seen.update(onward)
            reached += onward
        return reached
