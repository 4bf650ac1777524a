"""Writing Ph, Boc or OEt in place of a group in which nothing happens."""

import tomllib
from collections import defaultdict
from collections.abc import Container
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from rdkit import Chem

from ..molecules.elements import CARBON, HYDROGEN, OXYGEN
from ..molecules.smiles import pin_hydrogens
from ..molecules.stereo import defined_centres
from .molecule import GroupName, Molecule

_METHYL = "Me"
_NITRO = "NO2"  # the only group whose name includes charges


class Abbreviation(NamedTuple):
    name: str
    smarts: str
    mirrored: str = ""
    joins: bool = False


@cache
def _abbreviations() -> list[Abbreviation]:
    table = tomllib.loads(files(__package__).joinpath("abbreviations.toml").read_text("utf-8"))
    return [Abbreviation(**row) for row in table["groups"]]


def abbreviated(molecule: Molecule, keep: Container[int]) -> Molecule:
    """No atom whose id is in `keep` is hidden."""
    hidden: set[int] = set()
    stems: dict[int, dict[int, Abbreviation]] = defaultdict(dict)  # each stem's groups, by their first atoms
    for abbreviation in _abbreviations():
        for stem, *members in molecule.matches(abbreviation.smarts):
            free = hidden.isdisjoint([stem, *members]) and stems.keys().isdisjoint(members)
            if abbreviation.name == _METHYL and any(_is_kept_end(molecule, n, keep) for n in molecule.neighbours[stem]):
                continue  # two methyls on one atom are drawn alike
            if free and all(_can_hide(molecule, index, keep, abbreviation) for index in members):
                hidden.update(members)
                stems[stem][members[0]] = abbreviation
    if not stems:
        return molecule

    groups, substituents = {}, {}
    stereo = defined_centres(molecule.mol)
    for stem, found in stems.items():
        joined = [] if stem in stereo else _joining(molecule, stem, found)
        if joined:
            name = found[joined[0]].name
            substituents[molecule.ids[stem]] = f"{name}{len(joined)}" if len(joined) > 1 else name
        for first, abbreviation in found.items():
            if first not in joined:
                hidden.remove(first)
                if abbreviation.name != molecule.atoms[first].GetSymbol():
                    groups[molecule.ids[first]] = GroupName(
                        abbreviation.name, abbreviation.mirrored or abbreviation.name
                    )
    ids = [atom_id for index, atom_id in enumerate(molecule.ids) if index not in hidden]
    return Molecule(_without(molecule, hidden, groups), ids, groups, substituents)


def _is_kept_end(molecule: Molecule, index: int, keep: Container[int]) -> bool:
    atom = molecule.atoms[index]
    return molecule.ids[index] in keep and atom.GetAtomicNum() == CARBON and atom.GetTotalNumHs(True) == 3


def _can_hide(molecule: Molecule, index: int, keep: Container[int], abbreviation: Abbreviation) -> bool:
    """A name says nothing of a charge, a radical or an isotope."""
    atom = molecule.atoms[index]
    if molecule.ids[index] in keep or atom.GetIsotope() or atom.GetNumRadicalElectrons():
        return False
    if atom.GetTotalNumHs(True) != atom.GetTotalNumHs():  # one of its hydrogens is drawn
        return False
    return not atom.GetFormalCharge() or abbreviation.name == _NITRO


def _joining(molecule: Molecule, stem: int, found: dict[int, Abbreviation]) -> list[int]:
    """The like groups that are written with a heteroatom's symbol, where that leaves it few bonds to draw."""
    atom, kinds = molecule.atoms[stem], list(found.values())
    commonest = max(kinds, key=kinds.count)
    alike = [first for first, abbreviation in found.items() if abbreviation == commonest]
    bonds_left = atom.GetDegree() - len(alike)
    heteroatom = atom.GetAtomicNum() not in (0, HYDROGEN, CARBON) and not atom.GetIsAromatic()
    protonated_ether = atom.GetAtomicNum() == OXYGEN and atom.GetTotalNumHs() and bonds_left  # no one writes OHMe
    if commonest.joins and heteroatom and not protonated_ether and bonds_left <= min(len(alike), 2):
        return alike
    return []


def _without(molecule: Molecule, hidden: set[int], groups: Container[int]) -> Chem.Mol:
    mol = Chem.RWMol(molecule.mol)
    for index in {other for gone in hidden for other in molecule.neighbours[gone]} - hidden:
        atom = mol.GetAtomWithIdx(index)
        pin_hydrogens(atom)
        if molecule.ids[index] in groups:  # all that is left of a Ph
            atom.SetIsAromatic(False)
    mol.BeginBatchEdit()
    for index in hidden:
        mol.RemoveAtom(index)
    mol.CommitBatchEdit()
    mol.UpdatePropertyCache(strict=False)
    Chem.GetSymmSSSR(mol)
    return mol
