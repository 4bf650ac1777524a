"""Where the atoms of a molecule go when it is first drawn."""

import math
from collections.abc import Iterator
from contextlib import suppress
from statistics import median

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem, rdBase
from rdkit.Chem import rdCoordGen, rdDepictor, rdDistGeom, rdMolDescriptors

from ..steps.geometry import CIS
from .molecule import Molecule

Points = NDArray[np.complex128]
Costs = NDArray[np.float64]

BOND = 36.0
RDKIT_BOND = 1.5
_TURNS = np.exp(1j * np.radians(np.arange(0, 360, 30)))  # bonds stay on the textbook's grid
_TOO_CLOSE = 0.75 * BOND  # for two atoms
_TOO_CLOSE_TO_BOND = 0.35 * BOND
_MOST_ATOMS_TO_MEND = 100  # mending takes time as the square of the size
_MOST_ATOMS_TO_MODEL = 45
_CROSSING = 0.2  # as a flaw
_MOST_STRETCH = 0.35 * BOND
_EASING_ROUNDS = 40
# Directions from which a model of a cage is seen.
_FRAMES = np.linalg.qr(np.random.default_rng(0).normal(size=(200, 3, 3))).Q
_VIEWS, _VIEWS_TRIED = _FRAMES[:, 0] + 1j * _FRAMES[:, 1], 12


def depict(molecule: Molecule) -> Points:
    if len(molecule) < 3:
        return np.asarray(BOND * np.arange(len(molecule)), complex)
    mol = Chem.Mol(molecule.mol)
    rdDepictor.Compute2DCoords(mol, useRingTemplates=True)
    points = _straightened(molecule, mol)
    bridged = rdMolDescriptors.CalcNumBridgeheadAtoms(mol) > 0

    def faults(drawing: Points) -> tuple[bool, float]:
        return any(wrong_double_bonds(molecule, drawing)), flaws(molecule, drawing) + _tangles(molecule, drawing)

    if len(molecule) > _MOST_ATOMS_TO_MEND or not (faults(points)[1] if bridged else flaws(molecule, points)):
        return points
    rdCoordGen.AddCoords(mol)  # slower, but better at crowded centres
    rdDepictor.NormalizeDepiction(mol, canonicalize=1)
    drawings = [points, _straightened(molecule, mol)]
    if bridged and len(molecule) <= _MOST_ATOMS_TO_MODEL and min(map(faults, drawings))[1] > _CROSSING:
        drawings += sorted(_perspectives(molecule), key=faults)[:1]
    best = min(drawings, key=faults)
    return min(best, _eased(molecule, best), key=faults) if flaws(molecule, best) else best


def _perspectives(molecule: Molecule) -> Points:
    """The few views of a three-dimensional model in which its atoms lie furthest apart."""
    mol = Chem.Mol(molecule.mol)
    mol.RemoveAllConformers()
    with rdBase.BlockLogs(), suppress(Chem.MolSanitizeException, RuntimeError):  # a valence that RDKit cannot model
        rdDistGeom.EmbedMolecule(mol, maxAttempts=3, randomSeed=1, useExpTorsionAnglePrefs=False)
    if not mol.GetNumConformers():
        return np.zeros((0, len(molecule)), complex)
    views = _VIEWS @ mol.GetConformer().GetPositions().T
    first, second = np.array(list(molecule.bonds)).T
    views *= BOND / np.median(abs(views[:, first] - views[:, second]), axis=1, keepdims=True)
    crowding = (np.maximum(0, BOND - abs(views[:, :, None] - views[:, None, :])) ** 2).sum((1, 2))
    return np.asarray(views[crowding.argsort()[:_VIEWS_TRIED]])


def crossings(starts: Points, ends: Points) -> list[tuple[int, int, float]]:
    """Each pair of lines that cross, and how far along the second of them that is."""
    along = (ends - starts)[:, None]
    before, after = ((starts - starts[:, None]) / along).imag, ((ends - starts[:, None]) / along).imag
    straddles = before * after < -1e-6
    pairs = np.argwhere(np.triu(straddles & straddles.T)).tolist()
    return [(a, b, before[a, b] / (before[a, b] - after[a, b])) for a, b in pairs]


def _tangles(molecule: Molecule, points: Points) -> float:
    """Bonds that cross, and groups that are shut inside a ring."""
    first, second = np.array(list(molecule.bonds)).T
    count = len(crossings(points[first], points[second]))
    is_end = np.array([len(others) == 1 for others in molecule.neighbours])
    along = 1.3 * (points[second] - points[first])  # about as far as a label reaches
    extended = crossings(points[first] - along * is_end[first], points[second] + along * is_end[second])
    return _CROSSING * (2 * len(extended) - count)


def _straightened(molecule: Molecule, mol: Chem.Mol) -> Points:
    rdDepictor.StraightenDepiction(mol)
    points = mol.GetConformer().GetPositions() @ np.array([1, -1j, 0])
    return np.asarray(points * BOND / median(abs(points[a] - points[b]) for a, b in molecule.bonds))


def flaws(molecule: Molecule, points: Points) -> float:
    """How far atoms crowd one another or lie on bonds, and bonds are stretched, in bonds; 0 for a clean drawing."""
    if len(molecule) < 3:
        return 0
    first, second = np.array(list(molecule.bonds)).T
    apart = abs(points[:, None] - points) + BOND * np.eye(len(points))
    stretch = abs(apart[first, second] - BOND) - _MOST_STRETCH
    apart[first, second] = apart[second, first] = BOND
    off_bonds = abs(_from_bonds(points, first, second))
    excesses = (_TOO_CLOSE - apart, stretch, _TOO_CLOSE_TO_BOND - off_bonds)
    return round(sum(float(np.maximum(0, excess).sum()) for excess in excesses) / BOND, 2)


def _from_bonds(points: Points, first: NDArray[np.int_], second: NDArray[np.int_]) -> Points:
    """For each atom and bond, the shortest way from the bond to the atom. A bond's own atoms count as far off."""
    along = points[second] - points[first] + 1e-9
    offsets = points[:, None] - points[first]
    offsets -= (offsets / along).real.clip(0, 1) * along
    offsets[first, np.arange(len(first))] = offsets[second, np.arange(len(first))] = BOND
    return np.asarray(offsets)


def _eased(molecule: Molecule, points: Points) -> Points:
    """Overlapping atoms pushed apart, as in a cage, while springs keep bonds and angles near what they were."""
    first, second = np.array(list(molecule.bonds)).T
    separation = Chem.GetDistanceMatrix(molecule.mol)
    rest = np.where(separation == 1, BOND, abs(points[:, None] - points).clip(1.1 * BOND))
    stiffness = np.select([separation == 1, separation == 2], [0.2, 0.05])
    points = points + 1j ** np.arange(len(points))  # atoms on one spot need a direction to part in
    for _ in range(_EASING_ROUNDS):
        offsets = points[:, None] - points
        apart = abs(offsets) + 1e-9
        push = stiffness * (rest - apart) + 0.3 * (separation > 1) * np.maximum(0, 0.9 * BOND - apart)
        off_bonds = _from_bonds(points, first, second) + 1e-9
        lift = 0.3 * np.maximum(0, 0.5 * BOND / abs(off_bonds) - 1) * off_bonds
        points = points + (push * offsets / apart).sum(1) + lift.sum(1)
        np.subtract.at(points, np.concatenate([first, second]), np.tile(lift.sum(0), 2) / 2)
    return np.asarray(points)


def wrong_double_bonds(molecule: Molecule, points: Points) -> Iterator[tuple[int, int]]:
    """Those that are E or Z, and are not drawn so."""
    for (a, b), bond in molecule.bonds.items():
        if bond.GetStereo() > Chem.BondStereo.STEREOANY:
            left, right = bond.GetStereoAtoms()
            sides = ((points - points[a]) / (points[b] - points[a])).imag
            expected = {left: 1, right: 1 if bond.GetStereo() in CIS else -1}
            for end, marker in ((a, left), (b, right)):
                others = set(molecule.neighbours[end]) - {a, b, marker}
                expected |= dict.fromkeys(others, -expected[marker])
            if any(sides[atom] * sides[left] * side < 0.01 for atom, side in expected.items()):
                yield a, b


def on_grid(molecule: Molecule, points: Points) -> Points:
    """Turned a little, so that as many bonds as can lie at a multiple of 30°."""
    directions = np.angle([points[b] - points[a] for a, b in molecule.bonds])
    misfits = abs(np.sin(6 * (directions[:, None] - directions))) ** 0.5
    tilt = math.remainder(directions[misfits.sum(1).round(3).argmin()], np.radians(30))
    return np.asarray(points.mean() + (points - points.mean()) * np.exp(-1j * tilt))


def poses_of(points: Points) -> Points:
    return np.concatenate([_TURNS[:, None] * points, _TURNS[:, None] * points.conj()])


def awkwardness(molecule: Molecule, poses: Points) -> Costs:
    """Chemists draw a molecule lying flat, with its carbonyl groups pointing up."""
    cost = 0.8 * np.ptp(poses.imag, axis=1) / BOND
    carbonyls = molecule.matches("[#6D3]=[OD1]")
    for carbon, oxygen in carbonyls:
        cost += 0.8 * (poses[:, oxygen] - poses[:, carbon]).imag / BOND / len(carbonyls)
    return np.asarray(cost)


def upright(molecule: Molecule) -> Points:
    if len(molecule) == 1:
        return depict(molecule)
    poses = poses_of(depict(molecule))
    return np.asarray(poses[awkwardness(molecule, poses).round(3).argmin()])
