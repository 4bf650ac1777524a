"""Structures from a page's atoms and bonds. RDKit's own readers lose the atoms' names, which arrows refer to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

from rdkit import Chem, rdBase

from ...errors import UnreadableError
from ...limits import MAX_ATOMS
from ...molecules.drawn import as_drawn, unknown_labels
from ...molecules.stereo_groups import set_groups
from ...steps.notation import WrittenSide, side_of
from .page import Bounds, PageMolecule, linked_groups

WEDGE, HASH, WAVY = Chem.BondDir.BEGINWEDGE, Chem.BondDir.BEGINDASH, Chem.BondDir.UNKNOWN
_BARE_METALS = {3, 4, 11, 12, 19, 20, 37, 38, 55, 56}  # RDKit would make hydrides of them


@dataclass
class Atom:
    point: complex
    element: int = 6
    charge: int = 0
    isotope: int = 0
    radicals: int = 0
    hydrogens: int | None = None  # or as many as its valence leaves
    valence: int | None = None
    label: str = ""  # text to expand
    stereo_group: str = ""
    clockwise: Sequence[int] = ()  # the last three seen from the first, by the neighbours' numbers; 0 is a hydrogen
    host: int = 0  # the number of the atom whose label hides this one


@dataclass
class SketchBond:
    start: int
    end: int
    kind: Chem.BondType = Chem.BondType.SINGLE
    style: Chem.BondDir = Chem.BondDir.NONE


@dataclass
class Sketch:
    atoms: dict[int, Atom] = field(default_factory=dict)  # by number, from 1
    bonds: list[SketchBond] = field(default_factory=list)

    def add(self, atom: Atom) -> int:
        self.atoms[len(self.atoms) + 1] = atom
        return len(self.atoms)

    def structures(self) -> list[PageMolecule]:
        links = [(bond.start, bond.end) for bond in self.bonds]
        links += [(number, atom.host) for number, atom in self.atoms.items() if atom.host]
        groups = linked_groups(self.atoms, links)
        place = {number: i for i, group in enumerate(groups) for number in group}
        bonds = defaultdict(list)
        for bond in self.bonds:
            bonds[place[bond.start]].append(bond)
        return [self._structure(group, bonds[i]) for i, group in enumerate(groups)]

    def _structure(self, numbers: list[int], bonds: list[SketchBond]) -> PageMolecule:
        points = {number: self.atoms[number].point for number in numbers if not self.atoms[number].host}
        box = Bounds.around(points.values())
        try:
            if len(numbers) > MAX_ATOMS:
                raise UnreadableError(f"A structure has {len(numbers):,} atoms; the limit is {MAX_ATOMS}.")
            with rdBase.BlockLogs():
                mol = as_drawn(self._molecule(numbers, bonds), keep_unknown_labels=True)
            return PageMolecule(side_of([mol]), points, box, numbers, unknown_labels(mol))
        except UnreadableError as error:
            return PageMolecule(WrittenSide("*", {}), points, box, numbers, problem=str(error))
        except RuntimeError, ValueError, OverflowError:  # RDKit's own checks
            return PageMolecule(
                WrittenSide("*", {}), points, box, numbers, problem="A structure has an impossible atom or bond."
            )

    def _molecule(self, numbers: list[int], bonds: list[SketchBond]) -> Chem.Mol:
        mol, drawing = Chem.RWMol(), Chem.Conformer(len(numbers))
        index = {number: mol.AddAtom(_rdkit_atom(self.atoms[number], number)) for number in numbers}
        for number, i in index.items():
            drawing.SetAtomPosition(i, (1.5 * self.atoms[number].point.real, -1.5 * self.atoms[number].point.imag, 0))
        drawing.Set3D(False)
        mol.AddConformer(drawing)
        for bond in bonds:
            if not mol.GetBondBetweenAtoms(index[bond.start], index[bond.end]):  # one may be drawn over another
                _add_bond(mol, index[bond.start], index[bond.end], bond)
        for number, i in index.items():
            if (valence := self.atoms[number].valence) is not None:
                atom = mol.GetAtomWithIdx(i)
                used = sum(b.GetBondTypeAsDouble() for b in atom.GetBonds() if b.GetBondType() != Chem.BondType.DATIVE)
                atom.SetNumExplicitHs(max(0, valence - int(used)))
                atom.SetNoImplicit(True)
        mol.UpdatePropertyCache(strict=False)
        Chem.AssignChiralTypesFromBondDirs(mol)
        for number, i in index.items():
            _set_chirality(mol.GetAtomWithIdx(i), self.atoms[number].clockwise)
        for own in mol.GetBonds():
            if own.GetBondDir() in (WEDGE, HASH):
                own.SetBondDir(Chem.BondDir.NONE)
        set_groups(mol, {i: group for number, i in index.items() if (group := self.atoms[number].stereo_group)})
        return mol


def _rdkit_atom(atom: Atom, number: int) -> Chem.Atom:
    made = Chem.Atom(atom.element)
    made.SetAtomMapNum(number)
    made.SetFormalCharge(atom.charge)
    made.SetIsotope(atom.isotope)
    made.SetNumRadicalElectrons(atom.radicals)
    if atom.hydrogens is not None or atom.element in _BARE_METALS:
        made.SetNumExplicitHs(atom.hydrogens or 0)
        made.SetNoImplicit(True)
    if atom.label:
        made.SetProp("atomLabel", atom.label)
    return made


def _add_bond(mol: Chem.RWMol, start: int, end: int, bond: SketchBond) -> None:
    mol.AddBond(start, end, bond.kind)
    made = mol.GetBondBetweenAtoms(start, end)
    if bond.kind == Chem.BondType.DOUBLE and bond.style == WAVY:
        made.SetStereo(Chem.BondStereo.STEREOANY)
        made.SetBondDir(Chem.BondDir.EITHERDOUBLE)
    elif bond.kind == Chem.BondType.SINGLE:
        made.SetBondDir(bond.style)


def _set_chirality(atom: Chem.Atom, clockwise: Sequence[int]) -> None:
    """As the program understood it, which it can also from bold bonds or a chair."""
    own = [neighbour.GetAtomMapNum() for neighbour in atom.GetNeighbors()] + [0] * (4 - atom.GetDegree())
    if len(set(own)) == 4 and sorted(own) == sorted(clockwise):
        swaps = sum(a > b for a, b in combinations(map(own.index, clockwise), 2))
        atom.SetChiralTag(Chem.ChiralType.CHI_TETRAHEDRAL_CCW if swaps % 2 else Chem.ChiralType.CHI_TETRAHEDRAL_CW)
