"""Molecules drawn side by side, with the geometry that arrows and notes need in order to keep clear of them."""

from collections.abc import Container, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rdkit import Chem

from ..molecules.electrons import NON_METALS
from ..molecules.elements import atomic_numbers
from ..molecules.stereo_groups import groups_of
from ..steps.arrows import Arrow, Arrows, Site, touched_atoms
from .bonds import Bond, bond_lines, broken_at, lewis_structure, passing_behind, wedge_svg
from .labels import Label, is_labelled, place_label
from .layout import Costs, Points
from .lettering import CAPITAL_HEIGHT, escaped, text_width
from .molecule import Molecule
from .shapes import STROKE, dot, pair, sign
from .space import Box, Space

DIRECTIONS = np.exp(1j * np.radians(np.arange(0, 360, 22.5)))
_UP_AND_RIGHT = np.exp(-1j * np.radians(50))  # where a charge goes if it can
_CHARGE_RADIUS = 4.8
_BARE_ATOM = 4.5 + 4.5j  # half the size that a mark gives to a bare corner
_FURTHER = np.array([[0], [2.5], [5], [8], [13]])  # pixels that a note may back away from a crowded atom
_NOTE_SIZE = 10
_SHOWS_RADICALS = NON_METALS | atomic_numbers("Sn Pb")  # any other bare metal stands for its ion
_ALONG_BOND = np.linspace(0, 1, 10)
_THIN = "fill='none' stroke='currentColor' stroke-width='.9'"


class DrawnMolecule(NamedTuple):
    """One molecule of a panel."""

    molecule: Molecule
    points: Points
    bonds: list[Bond]
    charges: list[int]


class Curl(NamedTuple):
    arrow: Arrow
    controls: Points  # of a cubic Bézier curve


class Panel:
    """Atoms are named by id. `elements` is SVG, in the order in which it is painted."""

    def __init__(
        self,
        cluster: Mapping[Molecule, Points],
        double_bonds: Container[frozenset[int]] = (),
        arrows: Arrows = (),
        links: Sequence[Site] = (),
        margins: Mapping[int, float] | None = None,
    ) -> None:
        """`links` are the bonds that are about to form, and `margins` the room to leave round atoms for marks."""
        self.structures = [
            DrawnMolecule(m, drawn, *lewis_structure(m, drawn, double_bonds)) for m, drawn in cluster.items()
        ]
        self.atoms: dict[int, complex] = {
            atom: point for m, drawn in cluster.items() for atom, point in zip(m.ids, drawn.tolist(), strict=True)
        }
        self.orders = {
            frozenset((molecule.ids[bond.start], molecule.ids[bond.end])): bond.order
            for molecule, _, bonds, _ in self.structures
            for bond in bonds
        }
        self.arrows = tuple(arrow for arrow in arrows if self.atoms.keys() >= touched_atoms([arrow]))
        self.curls: list[Curl] = []
        self.labels: dict[int, Label] = {}
        self.charge_spots: dict[int, complex] = {}
        self.electron_spots: dict[int, complex] = {}
        self.elements: list[str] = []
        self._points = np.array(list(self.atoms.values()))
        self.space = Space(self._points)
        self._partners = {a: self.atoms[b] for link in links for a, b in (link, link[::-1]) if b in self.atoms}

        self._add_lines([(self.atoms[a], self.atoms[b]) for a, b in self.orders])
        for structure in self.structures:
            self._add_labels(structure)
        for structure in self.structures:
            self._add_bonds(structure)
        self.marks = [self.label_box(atom).grown(room) for atom, room in (margins or {}).items() if atom in self.atoms]
        for structure in self.structures:
            self._add_charges_and_radicals(structure)
        for molecule in cluster:
            for index, group in groups_of(molecule.mol).items():  # racemic (&1), or of relative configuration (or1)
                self.note(molecule.ids[index], group.replace("o", "or"), "class='stereo-group'")

    def _add_lines(self, lines: Sequence[tuple[complex, complex]]) -> None:
        if lines:
            starts, ends = np.array(lines).T[:, :, None]
            self.space.add_line((starts + (ends - starts) * _ALONG_BOND).ravel())

    def _add_labels(self, structure: DrawnMolecule) -> None:
        molecule, reacting = structure.molecule, touched_atoms(self.arrows)
        labelled = [index for index in range(len(molecule)) if is_labelled(molecule, index, reacting)]
        # Bare symbols have no choice of side, so they are placed first.
        for index in sorted(labelled, key=lambda index: molecule.atoms[index].GetTotalNumHs()):
            atom, point = molecule.ids[index], complex(structure.points[index])
            towards = [_unit(structure.points[other] - point) for other in molecule.neighbours[index]]
            if atom in self._partners:
                towards.append(0.5 * _unit(self._partners[atom] - point))
            self.labels[atom] = label = place_label(molecule, index, point, towards, self.space)
            self.elements.append(label.svg)
            for box in label.boxes:
                self.space.add_text(box)

    def _add_bonds(self, structure: DrawnMolecule) -> None:
        molecule, points = structure.molecule, structure.points.tolist()
        labels = {i: self.labels[atom].boxes for i, atom in enumerate(molecule.ids) if atom in self.labels}
        path, beside = "", []
        behind = passing_behind(structure.bonds, structure.points) if len(molecule.rings) > 1 else {}
        for bond in structure.bonds:
            lines = bond_lines(bond, molecule, points, labels)
            if bond in behind:
                lines = broken_at(lines[0], behind[bond])
            if bond.style == "wedge":
                self.elements.append(wedge_svg(*lines[0]))
            else:
                path += "".join(f"M{pair(start)}L{pair(end)}" for start, end in lines)
            if bond.order > 1:
                beside += lines
        if path:
            self.elements.append(f"<path class='bonds' d='{path}' {STROKE}/>")
        self._add_lines(beside)

    def _add_charges_and_radicals(self, structure: DrawnMolecule) -> None:
        molecule = structure.molecule
        for atom_id, atom, charge in zip(molecule.ids, molecule.atoms, structure.charges, strict=True):
            if charge:
                self._add_charge(atom_id, charge)
            radicals = shown_radicals(atom)
            # An arrow draws the electrons that it starts from.
            radicals -= sum(arrow.electrons for arrow in self.arrows if arrow.source == (atom_id,))
            if radicals > 0:
                spot = self.free_spot(atom_id, 2 + 2j, gap=3.5, preferred=-1j)
                self.add_electrons(atom_id, spot, radicals)

    def _add_charge(self, atom: int, charge: int) -> None:
        """Circled and beside the atom's own symbol, where it cannot be taken for a hydrogen's or for a bond."""
        if abs(charge) > 1:
            self.note(atom, f"{abs(charge)}{'+' if charge > 0 else '−'}", "class='charge'", _UP_AND_RIGHT, gap=1)
            return
        half = _CHARGE_RADIUS * (1 + 1j)
        spot = self.charge_spots[atom] = self.free_spot(atom, half, gap=1.5, preferred=_UP_AND_RIGHT)
        circled = dot(spot, _CHARGE_RADIUS) + sign(spot, 2.8, charge > 0, "stroke-width='1.1'")
        self.elements.append(f"<g class='charge' {_THIN}>{circled}</g>")
        self.space.add_text(Box(spot, half))

    def add_electrons(self, atom: int, spot: complex, count: int) -> None:
        self.electron_spots[atom], outwards = spot, _unit(spot - self.atoms[atom])
        for place in range(count):
            self.elements.append(dot(spot + 5j * outwards * (place - (count - 1) / 2), 1.7, "class='electron'"))
        self.space.add_line(spot + 2.5j * outwards * (count - 1) * np.array([-1, 0, 1]), weight=1.5)

    def note(self, atom: int, text: str, attributes: str, preferred: complex = -1j, gap: float = 4) -> None:
        half = complex(text_width(text, _NOTE_SIZE), _NOTE_SIZE * CAPITAL_HEIGHT) / 2
        spot = self.free_spot(atom, half, gap, preferred)
        place = f"x='{spot.real:.1f}' y='{spot.imag + half.imag:.1f}' text-anchor='middle'"
        self.elements.append(f"<text {place} font-size='{_NOTE_SIZE}' {attributes}>{escaped(text)}</text>")
        self.space.add_text(Box(spot, half))

    def label_box(self, atom: int) -> Box:
        """Round the whole label, so that the edge of a mark cuts no letter."""
        if atom not in self.labels:
            return Box(self.atoms[atom], _BARE_ATOM)
        return Box.around([corner for box in self.labels[atom].boxes for corner in box.corners])

    def middle(self, bond: Site) -> complex:
        """Of the part of a bond that is not under a symbol."""
        a, b = (self.atoms[atom] for atom in bond)
        along = _unit(b - a)
        hidden = [self.labels[atom].symbol.reach(along, 0) if atom in self.labels else 0 for atom in bond]
        return (a + b + along * (hidden[0] - hidden[1])) / 2

    def around(self, atom: int, gap: float) -> Points:
        """In each of `DIRECTIONS`, the point `gap` pixels outside the atom's symbol."""
        point = self.atoms[atom]
        if atom not in self.labels:
            return np.asarray(point + DIRECTIONS * gap)
        return np.asarray(point + DIRECTIONS * self.labels[atom].symbol.reach(DIRECTIONS, gap))

    def strays(self, spots: Points, atoms: Site, margin: float = 0) -> Costs:
        """By how many pixels each spot fails to be nearer, by the margin, to one of these atoms than to any other."""
        own = np.array([self.atoms[atom] for atom in atoms])
        from_own = abs(spots[..., None] - own).min(-1)
        apart = abs(self._points[:, None] - own).min(-1)
        rivals = self._points[(apart > 0) & (apart < 2 * from_own.max() + margin)]
        return np.asarray((from_own + margin - abs(spots[..., None] - rivals).min(-1, initial=np.inf)).clip(0))

    def free_spot(self, atom: int, half: complex, gap: float, preferred: complex) -> complex:
        """The centre of a box of this size, beside the atom and clear of all else."""
        point = self.atoms[atom]
        offsets, outline = _spots_for(half)
        spots = self.around(atom, gap if atom in self.labels else gap + 2) + offsets
        crowding = self.space.crowding(spots + outline)
        cost = (
            25 * np.maximum(0, crowding.max(0) - 0.7)
            + crowding.sum(0) / len(outline)
            + 0.1 * _FURTHER
            + 0.2 * self.strays(spots, (atom,))
        )
        for mark in self.marks:
            apart, needed = spots - mark.centre, mark.half + half
            cost += np.minimum(needed.real - abs(apart.real), needed.imag - abs(apart.imag)).clip(0, 3)
        cost += 0.2 * abs(DIRECTIONS - preferred)
        if atom in self._partners:  # an arrow will come this way
            cost += 0.7 * np.maximum(0, (DIRECTIONS / _unit(self._partners[atom] - point)).real)
        return complex(spots.ravel()[cost.argmin()])


@lru_cache(maxsize=256)
def _spots_for(half: complex) -> tuple[Points, Points]:
    """How far a box of this size has its centre from each point that it may touch, and points all over it."""
    return DIRECTIONS * (Box(0, half).reach(DIRECTIONS, 0) + _FURTHER), Box(0, 0.85 * half).samples()[:, None, None]


def shown_radicals(atom: Chem.Atom) -> int:
    return atom.GetNumRadicalElectrons() if atom.GetAtomicNum() in _SHOWS_RADICALS else 0


def _unit(vector: complex) -> complex:
    return vector / abs(vector)
