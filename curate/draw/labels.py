"""What is written at an atom, and on which side of it."""

from collections.abc import Container, Sequence
from string import digits
from typing import NamedTuple

import numpy as np

from ..molecules.elements import CARBON, HYDROGEN
from .lettering import CAPITAL_HEIGHT, formula_markup, formula_width, superscript
from .molecule import Molecule
from .space import Box, Space

FONT_SIZE = 15
_HALF_HEIGHT = FONT_SIZE * CAPITAL_HEIGHT / 2
_SUBSCRIPT_DROP = 3.3
_LINE_HEIGHT = 14
_HALOGENS = ("F", "Cl", "Br", "I")
_HYDROGEN_FIRST = ("O", "S", "Se", *_HALOGENS)  # H2O and HCl, but NH3
_ISOTOPES = {(HYDROGEN, 2): "D", (HYDROGEN, 3): "T"}


class Wording(NamedTuple):
    """One way to write a label. Only the symbol is on the atom."""

    before: str
    symbol: str
    after: str
    stacked: str = ""
    stack_side: int = 0  # 1 is below


class Label(NamedTuple):
    svg: str
    symbol: Box
    boxes: list[Box]


def _symbol(molecule: Molecule, index: int) -> str:
    atom = molecule.atoms[index]
    element, isotope = atom.GetAtomicNum(), atom.GetIsotope()
    number = superscript(isotope) if isotope else ""
    if not element:
        return f"R{number}"
    return _ISOTOPES.get((element, isotope)) or f"{number}{atom.GetSymbol()}"


def _hydrogens(molecule: Molecule, index: int) -> str:
    count = molecule.atoms[index].GetTotalNumHs()
    return {0: "", 1: "H"}.get(count, f"H{count}")


def overhang(molecule: Molecule, index: int) -> float:
    """About how far a label reaches beyond a one-letter symbol."""
    atom_id = molecule.ids[index]
    if atom_id in molecule.groups:
        return formula_width(molecule.groups[atom_id].name[1:], FONT_SIZE)
    if not is_labelled(molecule, index, reacting=()):
        return 0
    return formula_width(_hydrogens(molecule, index) + molecule.substituents.get(atom_id, ""), FONT_SIZE)


def is_labelled(molecule: Molecule, index: int, reacting: Container[int]) -> bool:
    """A carbon is a bare corner, unless that would be hard to see or to read."""
    atom, neighbours = molecule.atoms[index], molecule.neighbours[index]
    if atom.GetAtomicNum() != CARBON or atom.GetIsotope() or molecule.ids[index] in molecule.groups:
        return True
    elements = [molecule.atoms[other].GetAtomicNum() for other in neighbours]
    skeleton = [element for element in elements if element != HYDROGEN]
    if skeleton and len(neighbours) > 1:
        cumulated = index in molecule.linear_atoms and (index,) in molecule.matches("[$(C(=*)=*)]")
        return cumulated or atom.GetNumRadicalElectrons() > 1
    if atom.GetFormalCharge() or atom.GetNumRadicalElectrons() or molecule.mol.GetNumHeavyAtoms() < 3:
        return True
    return molecule.ids[index] in reacting and skeleton != [CARBON]


def _wordings(molecule: Molecule, index: int) -> dict[complex, Wording]:
    """By the direction in which each runs from the atom, the usual one first."""
    if group := molecule.groups.get(molecule.ids[index]):
        return {
            1: Wording("", group.name[0], group.name[1:]),
            -1: Wording(group.mirrored[:-1], group.mirrored[-1], ""),
        }
    symbol, hydrogens = _symbol(molecule, index), _hydrogens(molecule, index)
    substituents = molecule.substituents.get(molecule.ids[index], "")
    if not hydrogens and not substituents:
        return {0: Wording("", symbol, "")}
    right, left = Wording("", symbol, hydrogens + substituents), Wording(substituents + hydrogens, symbol, "")
    if molecule.neighbours[index]:
        stacked = {side * 1j: Wording("", symbol, "", hydrogens + substituents, side) for side in (1, -1)}
        return {1: right, -1: left} | (stacked if len(molecule.neighbours[index]) > 1 else {})
    if substituents.rstrip(digits) in _HALOGENS:  # BF3, but Et3B
        return {1: right, -1: left}
    if substituents:
        return {-1: Wording(substituents, symbol, hydrogens), 1: Wording(hydrogens, symbol, substituents)}
    return {-1: left, 1: right} if symbol in _HYDROGEN_FIRST else {1: right, -1: left}


def place_label(molecule: Molecule, index: int, point: complex, towards: Sequence[complex], space: Space) -> Label:
    """`towards` has the directions that are taken: those of the atom's bonds, and of any that it is about to make."""
    wordings = _wordings(molecule, index)
    if len(wordings) == 1:
        return _label(wordings[0], point)
    options = [
        (0.02 * rank + 0.25 * abs(way.imag) + sum(max(0, (other / way).real - 0.05) ** 2 for other in towards), wording)
        for rank, (way, wording) in enumerate(wordings.items())
    ]
    least = np.inf
    for blocked, option in sorted(options):
        if blocked < least:
            rest = np.concatenate([box.samples() for box in _boxes(option, point)[1:]])
            cost = blocked + 1.5 * space.crowding(rest[abs(rest - point) > 12]).sum() / len(rest)
            if cost < least:
                least, wording = cost, option
    if molecule.ids[index] in molecule.groups and abs(towards[0].real) < 0.3 and len(wording.after) < 3:
        name = wording.before + wording.symbol + wording.after
        if name.isalpha() and not name.isupper():  # Ph sits centred on an upright bond, but CN must show its C
            wording = Wording("", name, "")
    return _label(wording, point)


def _box(formula: str, left: complex) -> Box:
    width = formula_width(formula, FONT_SIZE)
    drop = _SUBSCRIPT_DROP / 2 if any(map(str.isdecimal, formula)) else 0
    return Box(left + complex(width / 2, drop), complex(width / 2, _HALF_HEIGHT + drop))


def _boxes(wording: Wording, point: complex) -> list[Box]:
    """The symbol's is first."""
    half = formula_width(wording.symbol, FONT_SIZE) / 2
    boxes = [_box(wording.symbol, point - half)]
    if wording.before:
        boxes.append(_box(wording.before, point - half - formula_width(wording.before, FONT_SIZE)))
    if wording.after:
        boxes.append(_box(wording.after, point + half))
    if wording.stacked:
        first_letter = formula_width(wording.stacked[0], FONT_SIZE)
        boxes.append(_box(wording.stacked, point - first_letter / 2 + 1j * _LINE_HEIGHT * wording.stack_side))
    return boxes


def _label(wording: Wording, point: complex) -> Label:
    boxes = _boxes(wording, point)
    baseline, line = point.imag + _HALF_HEIGHT, wording.before + wording.symbol + wording.after
    # Anchored at the atom's end, a label stays on its atom in a font of other widths too.
    if wording.before:
        svg = _text(line, max(box.corners[1].real for box in boxes), baseline, " text-anchor='end'")
    else:
        svg = _text(line, boxes[0].corners[0].real, baseline)
    if wording.stacked:
        svg += _text(wording.stacked, boxes[-1].corners[0].real, baseline + _LINE_HEIGHT * wording.stack_side)
    return Label(svg, boxes[0], boxes)


def _text(formula: str, x: float, y: float, attributes: str = "") -> str:
    return f"<text x='{x:.1f}' y='{y:.1f}'{attributes}>{formula_markup(formula, FONT_SIZE)}</text>"
