"""Kekulé forms chosen to suit the arrows, so that the spelling of a ring never matters."""

from collections.abc import Iterator, Mapping
from itertools import islice

from rdkit import Chem

AtomPair = tuple[int, ...]  # two atom indices, the lower first

_MAX_FORMS = 256  # a fullerene has thousands


def kekule_forms(mol: Chem.Mol, wanted: Mapping[AtomPair, bool]) -> Iterator[Chem.RWMol]:
    """Editable Kekulé forms, best first. `wanted` says which aromatic bonds should be double and which single."""
    base = Chem.RWMol(mol)
    Chem.Kekulize(base, True)  # and clear the aromatic flags
    if not wanted:
        yield base
        return
    bonds = _ring_system(mol, {atom for site in wanted for atom in site})
    paired = {a for site in bonds if base.GetBondBetweenAtoms(*site).GetBondTypeAsDouble() == 2 for a in site}
    partners: dict[int, list[int]] = {atom: [] for atom in paired}
    for a, b in sorted(bonds, key=lambda site: -wanted.get(site, 0.5)):
        if a in paired and b in paired:
            partners[a].append(b)
            partners[b].append(a)
    first = sorted(paired, key=lambda atom: not any(atom in site for site in wanted))
    matchings = list(islice(_matchings(first, partners), _MAX_FORMS))
    matchings.sort(key=lambda doubles: sum((site in doubles) != double for site, double in wanted.items()))
    for doubles in matchings:
        form = Chem.RWMol(base)
        for site in bonds:
            form.GetBondBetweenAtoms(*site).SetBondType(Chem.BondType.values[2 if site in doubles else 1])
        yield form


def _ring_system(mol: Chem.Mol, seeds: set[int]) -> set[AtomPair]:
    """The aromatic bonds connected to these atoms."""
    bonds: set[AtomPair] = set()
    seen, frontier = set(seeds), list(seeds)
    while frontier:
        atom = frontier.pop()
        for bond in mol.GetAtomWithIdx(atom).GetBonds():
            if bond.GetBondType() == Chem.BondType.AROMATIC:
                other = bond.GetOtherAtomIdx(atom)
                bonds.add((min(atom, other), max(atom, other)))
                if other not in seen:
                    seen.add(other)
                    frontier.append(other)
    return bonds


def _matchings(atoms: list[int], partners: dict[int, list[int]]) -> Iterator[set[AtomPair]]:
    if not atoms:
        yield set()
        return
    free = set(atoms)
    # An atom with one choice left goes first, which keeps dead ends short.
    atom = next((a for a in atoms if sum(p in free for p in partners[a]) < 2), atoms[0])
    for partner in partners[atom]:
        if partner in free:
            for rest in _matchings([a for a in atoms if a not in (atom, partner)], partners):
                yield rest | {(min(atom, partner), max(atom, partner))}
