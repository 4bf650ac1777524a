"""Products laid out like the reactants that they came from."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from statistics import mode

import numpy as np
from rdkit import Chem

from ..molecules.smiles import flat_spelling, mapped_atoms, molecules_of
from ..steps.arrows import Arrows
from ..steps.engine import ArrowError, push
from .layout import Points, depict, flaws, new_bonds, poses_of


def products_like(
    before: Chem.Mol, points: Points, after: Chem.Mol, arrows: Arrows
) -> Iterator[tuple[Chem.Mol, Points]]:
    """The product molecules from left to right, each with its atoms' places."""
    numbers = {atom.GetAtomMapNum(): atom.GetIdx() for atom in mapped_atoms(before)}
    came_from = {a.GetIdx(): numbers[n] for a in mapped_atoms(after) if (n := a.GetAtomMapNum()) in numbers}
    with suppress(ArrowError):
        (expected, ours), (recorded, theirs) = flat_spelling(push(before, arrows)), flat_spelling(after)
        came_from = dict(zip(theirs, ours, strict=True)) if expected == recorded else came_from
    molecule = {atom: number for number, atoms in enumerate(Chem.GetMolFrags(before)) for atom in atoms}
    # A ring that closes, or an atom whose bond angles change, needs a fresh drawing.
    closing = [bond for bond in new_bonds(before, arrows) if molecule[bond[0]] == molecule[bond[1]]]
    placed = []
    for part, atoms in molecules_of(after):
        old = {i: came_from[atom] for i, atom in enumerate(atoms) if atom in came_from}
        main = mode(molecule[atom] for atom in old.values()) if old else None
        rigid = [i for i, atom in old.items() if molecule[atom] == main]
        joints = sum(set(bond) <= set(old.values()) for bond in set(map(frozenset, new_bonds(before, arrows))))
        reshaped = any(_shape(part, i) != _shape(before, old[i]) for i in rigid)
        if len(old) < len(atoms) or reshaped or joints > 1 or (joints and closing):
            rigid = []
        places = _imitate(part, {i: points[atom] for i, atom in old.items()}, rigid)
        placed.append((points[list(old.values())].real.mean() if old else np.inf, part, places))
    yield from ((part, places) for _, part, places in sorted(placed, key=lambda entry: entry[0]))


def _shape(mol: Chem.Mol, index: int) -> int:
    """Equal for atoms that are drawn with the same angles."""
    atom = mol.GetAtomWithIdx(index)
    linear = atom.GetDegree() == 2 and atom.GetHybridization() == Chem.HybridizationType.SP
    return 2 if linear else max(3, atom.GetDegree())


def _imitate(product: Chem.Mol, model: Mapping[int, complex], rigid: Iterable[int]) -> Points:
    """`model` has the atoms' old places. The `rigid` ones keep theirs, if that draws cleanly."""
    fresh = depict(product)
    if len(model) < 2:
        return fresh
    if len(kept := {index: model[index] for index in rigid}) > 2:
        pinned = depict(product, kept)
        if flaws(product, pinned) <= flaws(product, fresh):
            return pinned
    known, old = list(model), np.array(list(model.values()))
    poses = poses_of(fresh - fresh[known].mean())
    return np.asarray(poses[abs(poses[:, known] - (old - old.mean())).sum(1).argmin()])
