"""Drawing a molecule as its atoms were last drawn, so that a substrate holds still from step to step.

The molecule is cut into rigid pieces at the atoms whose bonds have changed. Only those atoms get new angles.
"""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from itertools import islice, permutations, product
from typing import NamedTuple

import numpy as np

from ..molecules.electrons import NON_METALS
from .layout import BOND, Costs, Points, depict, flaws, on_grid, wrong_double_bonds
from .molecule import Molecule

# The directions of an atom's bonds, in degrees, by their number. Of four, two carry the zigzag chain on.
_ANGLES: dict[int, list[tuple[int, ...]]] = {
    2: [(0, 120)],
    3: [(0, 120, 240)],
    4: [(0, 120, 200, 280), (0, 90, 180, 270)],
}
_MOST_SHAPES = 120  # every order of five bonds
_SPLAY = np.radians(76)  # between two groups on one ring atom
_SLIGHT_FLAWS = 0.15  # not worth turning a molecule for
_NEW = sentinel("_NEW")  # stands for the drawing that an atom comes from, if it has never been drawn


class LastDrawn(NamedTuple):
    """Where an atom was last drawn, and what gave it its angles."""

    point: complex
    drawing: object  # points can be compared only within one drawing of one molecule
    neighbours: frozenset[int]
    linear: bool
    ring_sizes: tuple[int, ...]


def places_of(molecule: Molecule, points: Points) -> dict[int, LastDrawn]:
    """By id."""
    drawing = object()
    ring_sizes: list[tuple[int, ...]] = [()] * len(molecule)
    for ring in sorted(molecule.rings, key=len):
        for index in ring:
            ring_sizes[index] += (len(ring),)
    return {
        molecule.ids[index]: LastDrawn(
            point,
            drawing,
            frozenset(molecule.ids[other] for other in molecule.neighbours[index]),
            index in molecule.linear_atoms,
            ring_sizes[index],
        )
        for index, point in enumerate(points.tolist())
    }


def redraw(molecule: Molecule, places: Mapping[int, LastDrawn]) -> Points | None:
    """None if too little of the molecule has been drawn before."""
    drawings = Counter(places[atom_id].drawing for atom_id in molecule.ids if atom_id in places)
    if not drawings or max(drawings.values()) < 2:
        return None
    redrawing = _Redrawing(molecule, places)
    points = redrawing.assembled()
    for a, b in list(wrong_double_bonds(molecule, points)):
        flipped = min(molecule.branch(a, b), molecule.branch(b, a), key=len)
        axis = points[b] - points[a]
        points[flipped] = points[a] + ((points[flipped] - points[a]) / axis).conj() * axis
    faults = flaws(molecule, points)
    worse = faults > _SLIGHT_FLAWS and faults > flaws(molecule, redrawing.fresh) + _SLIGHT_FLAWS
    if worse or any(wrong_double_bonds(molecule, points)):
        points = redrawing.fresh
    return redrawing.fitted(points, drawings.most_common(1)[0][0])


class _Piece(NamedTuple):
    core: list[int]
    atoms: list[int]  # the core, and then the atoms bonded to it
    shapes: Points  # a row for each way to draw them


class _Redrawing:
    def __init__(self, molecule: Molecule, places: Mapping[int, LastDrawn]) -> None:
        self.molecule = molecule
        self.then = [places.get(atom_id) for atom_id in molecule.ids]
        self.now = list(places_of(molecule, np.zeros(len(molecule), complex)).values())
        self.old_points = np.array([place.point if place else 0j for place in self.then])
        self.drawings = np.array([place.drawing if place else _NEW for place in self.then])

    @cached_property
    def fresh(self) -> Points:
        return depict(self.molecule)

    def assembled(self) -> Points:
        """The pieces joined one by one, each in the shape that best keeps its old distances and crowds least."""
        pieces = self._pieces()
        piece_of = {atom: piece for piece in pieces for atom in piece.core}
        points, placed = np.zeros(len(self.molecule), complex), list[int]()
        joints: list[tuple[_Piece, int, int]] = [(max(pieces, key=lambda piece: len(piece.core)), -1, -1)]
        for piece, stem, first in joints:
            shapes = np.concatenate([piece.shapes, piece.shapes.conj()])
            if placed:
                at_stem, at_first = (shapes[:, [piece.atoms.index(atom)]] for atom in (stem, first))
                turn = (points[first] - points[stem]) / (at_first - at_stem)
                shapes = points[first] + (shapes - at_first) * turn / abs(turn)
            columns = [i for i, atom in enumerate(piece.atoms) if atom not in (stem, first)]
            new, shapes = [piece.atoms[i] for i in columns], shapes[:, columns]
            onward = [(atom, other) for atom in piece.core for other in self.molecule.neighbours[atom]]
            onward = [(atom, other) for atom, other in onward if other != stem and piece_of[other] is not piece]
            sizes = {other: len(self.molecule.branch(atom, other)) for atom, other in onward}
            if new:
                points[new] = shapes[self._costs(shapes, new, points[placed], placed, sizes).round(3).argmin()]
            placed += new
            joints += [(piece_of[other], atom, other) for atom, other in onward if sizes[other] > 1]
        return points

    def _costs(self, shapes: Points, new: list[int], fixed: Points, placed: list[int], sizes: dict[int, int]) -> Costs:
        atoms = placed + new
        everything = np.hstack([np.broadcast_to(fixed, (len(shapes), len(placed))), shapes])
        apart = abs(shapes[:, :, None] - everything[:, None, :]) / BOND
        were_apart = abs(self.old_points[new, None] - self.old_points[atoms]) / BOND
        comparable = (self.drawings[new, None] == self.drawings[atoms]) & (self.drawings[atoms] != _NEW)
        weights = np.array([sizes.get(atom, 1) for atom in atoms]) ** 0.5  # an atom counts for the branch behind it
        weights = weights[len(placed) :, None] * weights * (np.array(new)[:, None] != atoms)
        strain = comparable * abs(apart - were_apart) / (1 + were_apart)
        crowding = 30 * np.maximum(0, 0.9 - apart) + np.where(comparable, 0.3, 2) / (1 + apart**2)
        return np.asarray((weights * (strain + crowding)).sum((1, 2)))

    def fitted(self, points: Points, drawing: object) -> Points:
        """Moved as a whole, so that as many atoms as can are just where that drawing had them."""
        kept = self.drawings == drawing
        bonds = [bond for bond in self.molecule.bonds if kept[list(bond)].all()]
        if not bonds:
            return points
        first, second = np.array(bonds).T[:, :, None]
        poses = []
        for side in (points, points.conj()):
            turn = (self.old_points[second] - self.old_points[first]) / (side[second] - side[first])
            poses.append(self.old_points[first] + (side - side[first]) * turn / abs(turn))
        fits = np.concatenate(poses)
        misfits = abs(fits - self.old_points)[:, kept]
        best = np.sqrt(misfits).sum(1).round(2).argmin()
        return np.asarray(fits[best]) if (misfits[best] < 1).sum() > 2 else on_grid(self.molecule, fits[best])

    def _pieces(self) -> list[_Piece]:
        molecule = self.molecule
        unchanged = {atom for atom in range(len(molecule)) if self._keeps_its_angles(atom)}
        pieces = []
        for system in _connected(molecule, {atom for ring in molecule.rings for atom in ring}, ring_bonds_only=True):
            if not unchanged.issuperset(system):
                pieces.append(self._ring_piece(system, unchanged))
                unchanged.difference_update(system)
        for core in _connected(molecule, unchanged):
            atoms = self._with_neighbours(core)
            pieces.append(_Piece(core, atoms, self.old_points[None, atoms]))
        for atom in sorted(set(range(len(molecule))).difference(*(piece.core for piece in pieces))):
            pieces.append(_Piece([atom], self._with_neighbours([atom]), self._stars(atom)))
        return pieces

    def _keeps_its_angles(self, atom: int) -> bool:
        then, now = self.then[atom], self.now[atom]
        if not then or (then.neighbours, then.linear) != (now.neighbours, now.linear):
            return False
        in_one_drawing = all(self.drawings[other] is then.drawing for other in self.molecule.neighbours[atom])
        return in_one_drawing and then.ring_sizes == now.ring_sizes

    def _with_neighbours(self, core: list[int]) -> list[int]:
        return list(dict.fromkeys([*core, *(other for atom in core for other in self.molecule.neighbours[atom])]))

    def _stars(self, atom: int) -> Points:
        """The atom at the origin, with its neighbours around it in every order."""
        degree = len(self.molecule.neighbours[atom])
        stars = _ANGLES.get(degree)
        metal = self.molecule.atoms[atom].GetAtomicNum() not in NON_METALS
        if not stars or self.now[atom].linear or (metal and degree == 4):
            stars = [tuple(360 * bond // degree for bond in range(degree))]
        orders = [order for star in stars for order in islice(permutations(star), _MOST_SHAPES)]
        return np.pad(BOND * np.exp(1j * np.radians(orders)), ((0, 0), (1, 0)))

    def _ring_piece(self, system: list[int], unchanged: set[int]) -> _Piece:
        atoms = self._with_neighbours(system)
        rings = [list(ring) for ring in self.molecule.rings if ring[0] in system]
        in_one_drawing = all(self.drawings[atom] is self.drawings[system[0]] is not _NEW for atom in system)
        same_rings = all((then := self.then[a]) and then.ring_sizes == self.now[a].ring_sizes for a in system)
        if not in_one_drawing or not (same_rings or all(_is_regular(self.old_points[ring]) for ring in rings)):
            return _Piece(system, atoms, self.fresh[None, atoms])
        obstacles = np.concatenate([self.old_points[system], [self.old_points[ring].mean() for ring in rings]])
        groups: list[int] = []
        choices = []
        for atom in system:
            outside = [other for other in self.molecule.neighbours[atom] if other not in system]
            if outside and atom not in unchanged:
                inside = [other for other in self.molecule.neighbours[atom] if other in system]
                groups += outside
                choices.append(permutations(_fan(self.old_points[atom], self.old_points[inside], obstacles, outside)))
        shapes = []
        for choice in islice(product(*choices), _MOST_SHAPES):
            points = self.old_points.copy()
            points[groups] = [point for fan in choice for point in fan]
            shapes.append(points[atoms])
        return _Piece(system, atoms, np.array(shapes))


def _fan(centre: complex, bonded: Points, obstacles: Points, groups: list[int]) -> list[complex]:
    """Places for the groups on a ring atom, in the gap between its ring bonds that leads out of the rings."""
    angles = np.sort(np.angle(bonded - centre))
    gaps = np.diff(angles, append=angles[0] + 2 * np.pi)
    middles = angles + gaps / 2
    best = abs(centre + BOND * np.exp(1j * middles)[:, None] - obstacles).min(1).round(1).argmax()
    splay = min(_SPLAY, gaps[best] / (len(groups) + 1))
    return list(centre + BOND * np.exp(1j * (middles[best] + splay * (np.arange(len(groups)) - (len(groups) - 1) / 2))))


def _is_regular(ring: Points) -> bool:
    sides, radii = abs(ring - np.roll(ring, 1)), abs(ring - ring.mean())
    return bool(abs(sides - BOND).max() < 0.05 * BOND and np.ptp(radii) < 0.05 * BOND)


def _connected(molecule: Molecule, atoms: set[int], ring_bonds_only: bool = False) -> list[list[int]]:
    left, parts = set(atoms), []
    while left:
        part = [min(left)]
        left.remove(part[0])
        for atom in part:
            for other in molecule.neighbours[atom]:
                if other in left and (not ring_bonds_only or molecule.mol.GetBondBetweenAtoms(atom, other).IsInRing()):
                    left.remove(other)
                    part.append(other)
        parts.append(part)
    return parts
