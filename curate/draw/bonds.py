"""The bonds and charges of a Lewis structure as a chemist would show them, and the lines that show a bond."""

from collections.abc import Container, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from rdkit import Chem

from .layout import BOND, RDKIT_BOND, Points, crossings
from .molecule import Molecule
from .shapes import pair
from .space import Box

BondStyle = Literal["plain", "wedge", "hash", "dative", "crossed"]

_SPACING = 0.17 * BOND  # between the lines of a double bond
_WEDGE_HALF_WIDTH = 3.2
_HASH_SPACING = 3.8
_BREAK = 5  # on each side of a bond that passes in front
_LABEL_GAP = 2.2
_MOST_HIDDEN = 0.55 * BOND
_WEDGES: dict[Chem.BondDir, BondStyle] = {Chem.BondDir.BEGINWEDGE: "wedge", Chem.BondDir.BEGINDASH: "hash"}
# Not titanium, iron or zinc, whose adducts are drawn with the charges that show why a Lewis acid activates.
_LIGAND_ON_METAL = "[#7,#8,#15,#16,#33;+]-[Cr,Mo,W,Mn,Re,Ru,Os,Co,Rh,Ir,Ni,Pd,Pt,Cu,Ag,Au]"


class Bond(NamedTuple):
    """Between atom indices. A wedge widens, and a dative bond gives its electrons, towards `end`."""

    start: int
    end: int
    order: int
    style: BondStyle = "plain"


def lewis_structure(
    molecule: Molecule, points: Points, double_bonds: Container[frozenset[int]]
) -> tuple[list[Bond], list[int]]:
    """The bonds, and each atom's charge. Rings have `double_bonds`, which are by id, if that is a Kekulé form."""
    orders = _kekule_orders(molecule, double_bonds)
    bonds = {frozenset(ends): Bond(*ends, order) for ends, order in orders.items()}
    bonds |= {frozenset(bond[:2]): bond for bond in _wedges(molecule, points)}
    charges = [
        0 if atom_id in molecule.groups else atom.GetFormalCharge()
        for atom_id, atom in zip(molecule.ids, molecule.atoms, strict=True)
    ]
    # Arrows need the charges of P⁺–Pd⁻, but no chemist writes them.
    for ligand, metal in molecule.matches(_LIGAND_ON_METAL):
        if charges[ligand] == 1 and charges[metal] < 0 and bonds[frozenset((ligand, metal))].style == "plain":
            charges[ligand] -= 1
            charges[metal] += 1
            bonds[frozenset((ligand, metal))] = Bond(ligand, metal, 1, "dative")
    return list(bonds.values()), charges


def _kekule_orders(molecule: Molecule, wanted: Container[frozenset[int]]) -> dict[tuple[int, int], int]:
    orders = {ends: bond.GetBondTypeAsDouble() for ends, bond in molecule.bonds.items()}
    if aromatic := [ends for ends, order in orders.items() if order == 1.5]:
        form = Chem.Mol(molecule.mol)
        Chem.Kekulize(form)
        doubles = [ends for ends in aromatic if form.GetBondBetweenAtoms(*ends).GetBondTypeAsDouble() == 2]
        chosen = [(a, b) for a, b in aromatic if frozenset((molecule.ids[a], molecule.ids[b])) in wanted]
        if sorted(sum(chosen, ())) == sorted(sum(doubles, ())):
            doubles = chosen
        orders |= dict.fromkeys(aromatic, 1) | dict.fromkeys(doubles, 2)
    return {ends: int(order) for ends, order in orders.items()}


def with_conformer(mol: Chem.Mol, points: Points) -> Chem.Mol:
    copy, scaled = Chem.Mol(mol), points * RDKIT_BOND / BOND
    conformer = Chem.Conformer(len(points))
    conformer.Set3D(False)
    conformer.SetPositions(np.column_stack([scaled.real, -scaled.imag, np.zeros(len(points))]))
    copy.RemoveAllConformers()
    copy.AddConformer(conformer)
    return copy


def _wedges(molecule: Molecule, points: Points) -> list[Bond]:
    if all(atom.GetChiralTag() == Chem.ChiralType.CHI_UNSPECIFIED for atom in molecule.atoms):
        return []
    mol = with_conformer(molecule.mol, points)
    Chem.WedgeMolBonds(mol, mol.GetConformer())
    bonds = Molecule(mol, molecule.ids).bonds
    return [Bond(*ends, 1, _WEDGES[bond.GetBondDir()]) for ends, bond in bonds.items() if bond.GetBondDir() in _WEDGES]


def bond_lines(
    bond: Bond, molecule: Molecule, points: Sequence[complex], labels: Mapping[int, Sequence[Box]]
) -> list[tuple[complex, complex]]:
    """Each stops short of the labels at its ends. A hashed wedge is many short lines."""
    start, end = points[bond.start], points[bond.end]
    along = (end - start) / abs(end - start)
    if bond.start in labels:
        start += along * _hidden(labels[bond.start], start, along)
    if bond.end in labels:
        end -= along * _hidden(labels[bond.end], end, -along)
    across = 1j * along
    if bond.style == "hash":
        count = max(3, round(abs(end - start) / _HASH_SPACING))
        rungs = [
            (start + (end - start) * i / count, across * _WEDGE_HALF_WIDTH * i / count) for i in range(1, count + 1)
        ]
        return [(middle - half, middle + half) for middle, half in rungs]
    if bond.order < 2:
        return [(start, end)]
    side = _inner_side(bond, molecule, points, labels) if bond.order == 2 else 0
    if not side:
        spacing = _SPACING if bond.order == 2 else 0.8 * _SPACING
        offsets = [across * spacing * (line - (bond.order - 1) / 2) for line in range(bond.order)]
        return [(start + offset, end + offset) for offset in offsets]
    trims = [0 if a in labels or len(molecule.neighbours[a]) == 1 else 0.12 * BOND * along for a in bond[:2]]
    offset = across * _SPACING * side
    return [(start, end), (start + offset + trims[0], end + offset - trims[1])]


def _hidden(label: Sequence[Box], atom: complex, way: complex) -> float:
    """How much of a bond lies under the symbol, and under the rest of a label that had nowhere else to go."""
    symbol, *rest = label
    length = symbol.reach(way, _LABEL_GAP).real
    for box in rest:
        if ((box.centre - atom) / way).real > 0:
            steps = range(int(length), int(_MOST_HIDDEN))
            length = max([length, *(step + _LABEL_GAP for step in steps if box.holds(atom + step * way))])
    return length


def passing_behind(bonds: Sequence[Bond], points: Points) -> dict[Bond, complex]:
    """Where two bonds of a cage cross, a plain single one is broken, so that the crossing is not read as an atom."""
    starts, ends = points[np.array([bond[:2] for bond in bonds]).T]
    behind = {}
    for a, b, fraction in crossings(starts, ends):
        if plain := [bond for bond in (bonds[a], bonds[b]) if bond.order == 1 and bond.style == "plain"]:
            behind[plain[0]] = starts[b] + fraction * (ends[b] - starts[b])
    return behind


def broken_at(line: tuple[complex, complex], crossing: complex) -> list[tuple[complex, complex]]:
    halves = [(end, crossing - end) for end in line]
    return [(end, end + way * (1 - _BREAK / abs(way))) for end, way in halves if abs(way) > _BREAK]


def wedge_svg(start: complex, end: complex) -> str:
    half = 1j * (end - start) / abs(end - start) * _WEDGE_HALF_WIDTH
    return f"<path d='M{pair(start)}L{pair(end + half)} {pair(end - half)}z' stroke='currentColor' stroke-width='.6'/>"


def _inner_side(bond: Bond, molecule: Molecule, points: Sequence[complex], labels: Container[int]) -> int:
    """Where a double bond's second line goes: inside its ring, or else among its groups; 0 for either side."""
    a, b = bond.start, bond.end
    rings = [ring for ring in molecule.rings if a in ring and b in ring]
    if rings:
        others = list(
            max(rings, key=lambda ring: (all(molecule.atoms[i].GetIsAromatic() for i in ring), len(ring) == 6))
        )
    else:
        degrees = sorted(len(molecule.neighbours[end]) for end in (a, b))
        forked = degrees[0] == 1 and (degrees[1] != 2 or a in labels or b in labels)
        if forked or (a in labels and b in labels) or not molecule.linear_atoms.isdisjoint((a, b)):
            return 0
        others = molecule.neighbours[a] + molecule.neighbours[b]
    lean = sum(((points[other] - points[a]) / (points[b] - points[a])).imag for other in others)
    return -1 if lean < -0.01 else 1
