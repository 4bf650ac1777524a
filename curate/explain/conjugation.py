"""Filling in the `~` of a path: the conjugated bonds through which electrons come or go."""

from collections.abc import Iterator, Sequence

from rdkit import Chem

from ..molecules.electrons import NON_METALS, free_electrons, shell_electrons
from ..molecules.elements import CARBON, HYDROGEN, NITROGEN, OXYGEN, SULFUR, atomic_numbers

Atoms = tuple[int, ...]

_LONGEST = 7  # bonds: from a nitro oxygen to the far side of a fused ring
_YLIDE_CENTRES = atomic_numbers("P S As Se I")
_UNWILLING = 9  # the rank of an atom that gives or takes a pair only if nothing else will


def alternating(mol: Chem.Mol, start: int, breaks_first: bool, avoid: Sequence[int]) -> Iterator[Atoms]:
    """Paths from an atom along which π bonds can be made and broken in turn, shortest first."""
    paths: list[Atoms] = [(start,)]
    for path in paths:
        yield path
        if len(path) > _LONGEST:
            continue
        breaks = (len(path) % 2 == 1) == breaks_first
        for bond in mol.GetAtomWithIdx(path[-1]).GetBonds():
            other, order = bond.GetOtherAtomIdx(path[-1]), bond.GetBondTypeAsDouble()
            if other not in path and other not in avoid and (order > 1 if breaks else order < 3):
                paths.append((*path, other))


def sources(mol: Chem.Mol, atom: int, gives: bool, avoid: Sequence[int]) -> list[Atoms]:
    """Paths that bring a pair to the atom, best first: for a new bond if it `gives`, else to push a group off it."""
    here = mol.GetAtomWithIdx(atom)
    if gives and here.GetAtomicNum() in (HYDROGEN, CARBON):
        for neighbour in here.GetNeighbors():
            if neighbour.GetAtomicNum() not in NON_METALS and neighbour.GetIdx() not in avoid:
                return [(neighbour.GetIdx(), atom)]
    ranked: list[tuple[int, Atoms]] = []
    for path in alternating(mol, atom, gives, avoid):
        far = mol.GetAtomWithIdx(path[-1])
        if (len(path) % 2 == 1) != gives:  # it starts at a π bond
            if len(path) == 2 and gives:
                ranked.append((_UNWILLING + far.GetTotalNumHs(), path[::-1]))
        elif (rank := _donor_rank(far, own=len(path) == 1)) is not None:
            ranked.append((rank, path[::-1]))
    return [path for _, path in sorted(ranked, key=lambda entry: entry[0])]


def sinks(mol: Chem.Mol, atom: int, takes: bool, avoid: Sequence[int]) -> list[Atoms]:
    """Paths that take a pair from the atom, best first: from a new bond if it `takes`, else from one that breaks."""
    ranked = []
    for path in alternating(mol, atom, takes, avoid):
        far = mol.GetAtomWithIdx(path[-1])
        if (len(path) % 2 == 1) != takes:
            ranked.append((_acceptor_rank(far, own=len(path) == 1), path))
        elif far.GetFormalCharge() > 0 and shell_electrons(far) < 8:
            ranked.append((-1, path))
    return [path for _, path in sorted(ranked, key=lambda entry: entry[0])]


def _donor_rank(atom: Chem.Atom, own: bool) -> int | None:
    if free_electrons(atom) < 2:
        return None
    if atom.GetFormalCharge() < 0:
        return None if not own and _is_in_dipole(atom) else 0
    if own:
        return None if atom.GetIsAromatic() and atom.GetTotalDegree() == 3 else 1
    if atom.GetFormalCharge() or atom.GetTotalValence() > atom.GetTotalDegree():
        return None
    return {NITROGEN: 2, OXYGEN: 3, SULFUR: 4}.get(atom.GetAtomicNum())


def _is_in_dipole(atom: Chem.Atom) -> bool:
    """As the oxygen of a nitro group is, though not that of a nitronate."""
    for centre in atom.GetNeighbors():
        if centre.GetFormalCharge() > 0 and sum(n.GetFormalCharge() < 0 for n in centre.GetNeighbors()) == 1:
            return not centre.GetIsAromatic()
    return False


def _acceptor_rank(atom: Chem.Atom, own: bool) -> int:
    element = atom.GetAtomicNum()
    if element == CARBON:
        if own and any(n.GetFormalCharge() > 0 and n.GetAtomicNum() in _YLIDE_CENTRES for n in atom.GetNeighbors()):
            return 3  # an ylide
        return _UNWILLING if own else _UNWILLING + 1
    if atom.GetFormalCharge() > 0:
        return 0
    if own:
        return 1
    if element == OXYGEN:
        if any(n.GetFormalCharge() > 0 for n in atom.GetNeighbors()):
            return 2
        centre = atom.GetNeighbors()[0]
        if centre.GetAtomicNum() != CARBON:
            return _UNWILLING + 2  # sulfones and phosphonates are drawn with the charge on carbon
        return 4 if sum(n.GetAtomicNum() > CARBON for n in centre.GetNeighbors()) == 1 else 5
    return 3 if atom.GetIsAromatic() else 6
