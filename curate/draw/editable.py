"""A scheme as a structure editor needs it: every atom drawn, and everything at its place on the page."""

from collections.abc import Sequence
from typing import NamedTuple

from rdkit import Chem

from ..molecules.stereo_groups import groups_of
from ..steps.step import Reaction
from .blocks import Block
from .bonds import Bond
from .molecule import Molecule
from .options import Caption, Style
from .panel import Curl, DrawnMolecule, Panel, shown_radicals
from .scheme import DrawnStep, lay_out

_PAGE_MARGIN = 45  # pixels; editors draw their own labels, which may be wider
_SECOND_ROW = ("B", "C", "N", "O")
_HALOGENS_AND_HYDROGEN = ("H", "F", "Cl", "Br", "I")


class EditableAtom(NamedTuple):
    id: int  # as curly arrows name it
    point: complex
    element: int  # 0 for a generic group, whose number is then the isotope
    symbol: str
    isotope: int
    charge: int
    hydrogens: int
    valence: int | None  # where an editor would otherwise give the atom the wrong number of hydrogens
    radicals: int
    stereo_group: str  # such as &1 or o2, or none
    labelled: bool
    hydrogens_on_left: bool
    charge_spot: complex
    electron_spot: complex


class Fragment(NamedTuple):
    """Bonds are between indices into `atoms`. A double bond of unknown geometry has the style `crossed`."""

    atoms: list[EditableAtom]
    bonds: list[Bond]


class EditableScheme(NamedTuple):
    page: Block
    steps: list[DrawnStep]
    fragments: dict[Molecule, Fragment]
    curls: list[Curl]


def editable_scheme(steps: Sequence[Reaction], max_width: int, caption: Caption | None = None) -> EditableScheme:
    page, drawn = lay_out(steps, Style(max_width, plain=True, abbreviate=False, complete=True), caption=caption)
    page = page.padded(_PAGE_MARGIN)
    fragments: dict[Molecule, Fragment] = {}
    curls = []
    for panel, origin, *_ in page.parts:
        if isinstance(panel, Panel):
            fragments |= {structure.molecule: _fragment(structure, panel, origin) for structure in panel.structures}
            curls += [Curl(arrow, controls + origin) for arrow, controls in panel.curls]
    return EditableScheme(page, drawn, fragments, curls)


def _fragment(structure: DrawnMolecule, panel: Panel, origin: complex) -> Fragment:
    molecule, points, bonds, charges = structure
    groups, atoms = groups_of(molecule.mol), []
    for index, (atom_id, atom) in enumerate(zip(molecule.ids, molecule.atoms, strict=True)):
        label = panel.labels.get(atom_id)
        atoms.append(
            EditableAtom(
                atom_id,
                complex(points[index]) + origin,
                atom.GetAtomicNum(),
                atom.GetSymbol(),
                atom.GetIsotope(),
                charges[index],
                atom.GetTotalNumHs(),
                None if _has_usual_valence(atom) else _valence(index, bonds) + atom.GetTotalNumHs(),
                shown_radicals(atom),
                groups.get(index, ""),
                labelled=label is not None,
                hydrogens_on_left=label is not None and label.boxes[-1].centre.real < label.symbol.centre.real - 5,
                charge_spot=panel.charge_spots.get(atom_id, points[index]) + origin,
                electron_spot=panel.electron_spots.get(atom_id, points[index]) + origin,
            )
        )
    unknown = _open_double_bonds(molecule)
    return Fragment(atoms, [b._replace(style="crossed") if frozenset(b[:2]) in unknown else b for b in bonds])


def _valence(index: int, bonds: Sequence[Bond]) -> int:
    return sum(bond.order for bond in bonds if index in bond[:2] and bond.style != "dative")


def _has_usual_valence(atom: Chem.Atom) -> bool:
    """Editors agree on the hydrogens of the second row and of a halogen with one bond, but not on the rest."""
    return atom.GetSymbol() in _SECOND_ROW or (
        atom.GetSymbol() in _HALOGENS_AND_HYDROGEN and atom.GetTotalValence() < 2
    )


def _open_double_bonds(molecule: Molecule) -> set[frozenset[int]]:
    """Those to which a reader would otherwise give the geometry in which they happen to be drawn."""
    mol = Chem.Mol(molecule.mol)
    for atom in mol.GetAtoms():
        atom.SetAtomMapNum(0)
    found = Chem.FindPotentialStereo(mol)
    bonds = [
        mol.GetBondWithIdx(info.centeredOn)
        for info in found
        if info.type == Chem.StereoType.Bond_Double and info.specified != Chem.StereoSpecified.Specified
    ]
    return {frozenset((bond.GetBeginAtomIdx(), bond.GetEndAtomIdx())) for bond in bonds}
