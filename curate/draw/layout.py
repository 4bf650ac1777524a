"""Where the atoms go: reacting molecules turned towards each other.

Positions are complex numbers, in RDKit's units.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem import rdCoordGen, rdDepictor
from rdkit.Geometry import Point2D

from ..molecules.smiles import molecules_of
from ..steps.arrows import Arrows, Site, far_end

Points = NDArray[np.complex128]

BOND = 1.5
_TURNS = np.exp(1j * np.radians(np.arange(0, 360, 30)))  # bonds stay on the textbook's grid


def depict(mol: Chem.Mol, fixed: Mapping[int, complex] | None = None) -> Points:
    copy = Chem.Mol(mol)
    pinned = {index: Point2D(point.real, point.imag) for index, point in (fixed or {}).items()}
    rdDepictor.Compute2DCoords(copy, canonOrient=not fixed, coordMap=pinned, useRingTemplates=True)
    if not fixed:
        if flaws(copy, _points(copy)) and copy.GetNumAtoms() < 100:  # slower, but better at crowded centres
            other = Chem.Mol(mol)
            rdCoordGen.AddCoords(other)
            rdDepictor.NormalizeDepiction(other, canonicalize=1, scaleFactor=BOND)
            copy = min(copy, other, key=lambda m: flaws(m, _points(m)))
        rdDepictor.StraightenDepiction(copy)
    return _points(copy)


def _points(mol: Chem.Mol) -> Points:
    return np.asarray(mol.GetConformer().GetPositions() @ np.array([1, 1j, 0]))


def flaws(mol: Chem.Mol, points: Points) -> float:
    """How far atoms crowd one another and bonds are stretched; 0 for a clean drawing."""
    distances, bonded = abs(points[:, None] - points), Chem.GetAdjacencyMatrix(mol) > 0
    crowded = np.maximum(0, 0.75 * BOND - distances[~bonded & ~np.eye(len(points), dtype=bool)])
    return float(crowded.sum() + np.maximum(0, abs(distances[bonded] - BOND) - 0.3 * BOND).sum())


def poses_of(points: Points) -> Points:
    return np.concatenate([_TURNS[:, None] * points, _TURNS[:, None] * points.conj()])


def _facing(points: Points, anchors: Sequence[int], side: int) -> Points:
    """The pose with the anchors at the origin and the least in front of them, looking right (1) or left (-1)."""
    poses = poses_of(points - points[list(anchors)].mean())
    ahead = side * poses.real
    in_the_way = (np.maximum(0, ahead + 0.7) * np.exp(-((poses.imag / 2.2) ** 2))).sum(1)
    cost = 2.5 * in_the_way + 0.3 * np.ptp(poses.imag, axis=1) + 2 * np.ptp(ahead[:, list(anchors)], axis=1)
    return np.asarray(poses[cost.round(6).argmin()])


def _to_the_right(left: Points, right: Points, gap: float) -> Points:
    """Slide `right` along until no atom is within `gap` of one in `left`."""
    offset = left[:, None] - right
    reach = np.sqrt(np.maximum(0, gap**2 - offset.imag**2))
    return np.asarray(right + (offset.real + reach)[reach > 0].max(initial=gap))


def new_bonds(mol: Chem.Mol, arrows: Arrows) -> list[Site]:
    """Each from the atom that gives the electrons."""
    targets = [(a.target, a.source) for a in arrows if len(a.target) == 2 and not mol.GetBondBetweenAtoms(*a.target)]
    return [(own := bond[bond[1] in source], far_end(bond, own)) for bond, source in targets]


def _folded(mol: Chem.Mol, atoms: list[int], joining: Sequence[Site]) -> Points:
    """A molecule that reacts with itself is curled up like its transition state, where that draws cleanly."""
    plain, ring = depict(mol), Chem.RWMol(mol)
    for a, b in {tuple(sorted(map(atoms.index, bond))) for bond in joining if set(bond) <= set(atoms)}:
        if len(Chem.GetShortestPath(mol, a, b)) in (5, 6, 7):
            ring.AddBond(a, b, Chem.BondType.SINGLE)
    if ring.GetNumBonds() == mol.GetNumBonds() or any(bond.GetStereo() for bond in mol.GetBonds()):
        return plain
    ring.UpdatePropertyCache(strict=False)
    Chem.GetSymmSSSR(ring)
    curled = depict(ring)
    return curled if flaws(mol, curled) <= flaws(mol, plain) else plain


def arrange(mol: Chem.Mol, joining: Sequence[Site] = ()) -> Points:
    """Molecules in a row, from source to sink. Those that `joining` bonds will link face each other."""
    waiting = [(atoms, _folded(part, atoms, joining)) for part, atoms in molecules_of(mol)]
    order = [atom for bond in joining for atom in bond]
    waiting.sort(key=lambda item: min((order.index(a) for a in item[0] if a in order), default=len(order)))
    placed, points = waiting.pop(0)
    for atoms, incoming in waiting:
        links = [
            (placed.index(a), atoms.index(b))
            for bond in joining
            for a, b in (bond, bond[::-1])
            if a in placed and b in atoms
        ]
        if links:
            ours, theirs = map(list, zip(*links, strict=True))
            points, facing = _facing(points, ours, 1), _facing(incoming, theirs, -1)
            flips = (_to_the_right(points, pose, 2.3 * BOND) for pose in (facing, facing.conj()))
            incoming = min(flips, key=lambda pose: round(abs(pose[theirs] - points[ours]).sum(), 6))
        else:
            incoming = incoming - incoming.real.min() + points.real.max() + 2.6 * BOND
            incoming += 1j * (points.imag.mean() - incoming.imag.mean())
        placed, points = placed + atoms, np.concatenate([points, incoming])
    return points[np.argsort(placed)]
