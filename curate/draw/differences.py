"""The atoms in which similar steps differ."""

from collections.abc import Sequence

from rdkit import Chem

from ..checks.findings import AtomRef, refs
from ..checks.valence import sides_of
from ..molecules.elements import HYDROGEN
from ..steps.step import Reaction


def differing_atoms(steps: Sequence[Reaction]) -> list[list[AtomRef]]:
    """For each step, the atoms whose charge, hydrogens and bonds some other step's same side does not have."""
    marked: list[list[AtomRef]] = [[] for _ in steps]
    for sides in zip(*map(sides_of, steps), strict=True):
        states = [
            {atom.GetIdx(): _state(atom) for atom in mol.GetAtoms() if atom.GetAtomicNum() != HYDROGEN}
            for _, mol in sides
        ]
        shared = set.intersection(*(set(state.values()) for state in states))
        for found, (side, mol), state in zip(marked, sides, states, strict=True):
            found += refs(side, (mol.GetAtomWithIdx(index) for index, own in state.items() if own not in shared))
    return marked


def _state(atom: Chem.Atom) -> tuple[object, ...]:
    bonds = sorted((bond.GetOtherAtom(atom).GetAtomicNum(), bond.GetBondTypeAsDouble()) for bond in atom.GetBonds())
    heavy = (bond for bond in bonds if bond[0] != HYDROGEN)
    return atom.GetAtomicNum(), atom.GetFormalCharge(), atom.GetTotalNumHs(True), *heavy
