"""Enhanced stereo: centres that are racemic (`&1`), or only known relative to one another (`o1`).

An atom's group is a property, which follows it through copies and edits and never shows in plain SMILES.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, product
from typing import NamedTuple

from rdkit import Chem
from rdkit.Chem import rdqueries

from ..errors import UnreadableError
from .smiles import atoms_matching, molecules_of, traced, write_smiles, written_order
from .stereo import perceive_stereo

_GROUP = "curlyarrow_stereo_group"
_IN_GROUP = rdqueries.HasPropQueryAtom(_GROUP)
_KINDS = {"&": Chem.StereoGroupType.STEREO_AND, "o": Chem.StereoGroupType.STEREO_OR}
_MAX_GROUPS = 10  # in one molecule, whose isomers are all spelled out for its key


class GroupedMolecule(NamedTuple):
    """A molecule's groups in a form that holds however the molecule is mapped or spelled."""

    smiles: str  # plain and canonical
    groups: tuple[tuple[int, str], ...]  # an atom's place in that SMILES, and its group


def groups_of(mol: Chem.Mol) -> dict[int, str]:
    """By atom index."""
    return {atom.GetIdx(): atom.GetProp(_GROUP) for atom in atoms_matching(mol, _IN_GROUP) if atom.GetChiralTag()}


def set_groups(mol: Chem.Mol, groups: dict[int, str]) -> None:
    for index, group in groups.items():
        mol.GetAtomWithIdx(index).SetProp(_GROUP, group)


def grouped_molecules(mol: Chem.Mol, groups: dict[int, str]) -> Iterator[GroupedMolecule]:
    """One for each molecule that has stereocentres, so that a racemate is told from a pure copy beside it."""
    groups = {atom: group for atom, group in groups.items() if mol.GetAtomWithIdx(atom).GetChiralTag()}
    for smiles, atoms in _spelled(mol):
        own = tuple((place, groups[atom]) for place, atom in enumerate(atoms) if atom in groups)
        if len({group for _, group in own}) > _MAX_GROUPS:
            raise UnreadableError(f"A molecule has more than the limit of {_MAX_GROUPS} stereo groups.")
        yield GroupedMolecule(smiles, own)


def apply_groups(mol: Chem.Mol, molecules: Iterable[GroupedMolecule]) -> list[GroupedMolecule]:
    """Marks the molecules that are in the mixture, and returns the others."""
    left = list(molecules)
    for smiles, atoms in _spelled(mol):
        if match := next((molecule for molecule in left if molecule.smiles == smiles), None):
            set_groups(mol, {atoms[place]: group for place, group in match.groups})
            left.remove(match)
    return left


def _spelled(mol: Chem.Mol) -> Iterator[tuple[str, list[int]]]:
    for part, atoms in molecules_of(mol):
        plain, origin = traced(part, {})
        if "@" in (smiles := write_smiles(plain)):
            yield smiles, [atoms[origin[index]] for index in written_order(plain)]


def members(groups: dict[int, str]) -> dict[str, list[int]]:
    atoms = defaultdict(list)
    for index, group in sorted(groups.items()):
        atoms[group].append(index)
    return atoms


def isomers_spelling(molecule: Chem.Mol) -> str:
    """Equal for any two ways to write one sample: the isomers that are in it, for each thing that it might be."""
    groups = members(groups_of(molecule))

    def inversions(kind: str) -> list[list[int]]:
        choices = ([[], atoms] for group, atoms in groups.items() if group.startswith(kind))
        return [list(chain(*chosen)) for chosen in product(*choices)]

    def isomer(inverted: list[int]) -> str:
        copy = Chem.Mol(molecule)
        for index in inverted:
            copy.GetAtomWithIdx(index).InvertChirality()
        perceive_stereo(copy)
        return write_smiles(copy)

    samples = {" and ".join(sorted({isomer(one + both) for both in inversions("&")})) for one in inversions("o")}
    return " or ".join(sorted(samples))


def from_rdkit_groups(mol: Chem.Mol) -> None:
    """Takes over the groups that one of RDKit's readers found."""
    found = mol.GetStereoGroups()
    marks = {kind: mark for mark, kind in _KINDS.items()}
    groups = [found[i] for i in range(len(found)) if found[i].GetGroupType() in marks]
    for number, group in enumerate(groups, 1):
        set_groups(mol, {atom.GetIdx(): f"{marks[group.GetGroupType()]}{number}" for atom in group.GetAtoms()})


def with_rdkit_groups(mol: Chem.Mol) -> Chem.Mol:
    """A copy whose groups RDKit's writers and drawings will show."""
    copy = Chem.RWMol(mol)
    groups = members(groups_of(mol))
    copy.SetStereoGroups([Chem.CreateStereoGroup(_KINDS[group[0]], copy, atoms) for group, atoms in groups.items()])
    return copy.GetMol()
