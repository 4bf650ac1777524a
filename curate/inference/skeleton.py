"""Molecules reduced to what a search can update in a few integer additions."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from rdkit import Chem

from ..molecules.electrons import free_electrons
from ..steps.moves import Place

# An atom's signature packs its own state and a count of its neighbours by element, four bits to a field.
VALENCE = 1
CHARGE = 1 << 5
_NEIGHBOURS = 10
_IDENTITY = _NEIGHBOURS + 4 * 120
_RADIUS = 3


def weight(element: int) -> int:
    """What an atom adds to a neighbour's signature."""
    return 1 << (_NEIGHBOURS + 4 * element)


def _own(element: int, isotope: int, number: int, charge: int, valence: int) -> int:
    return ((number << 20 | isotope << 8 | element) << _IDENTITY) + (charge + 16) * CHARGE + valence * VALENCE


@dataclass(frozen=True)
class Skeleton:
    """Atoms come first, in the molecule's order; then one node stands for the implicit hydrogens of each carrier."""

    places: list[Place]
    signatures: list[int]
    elements: list[int]
    free: list[int]
    bonds: list[dict[int, float]]
    census: Counter[int]  # of signatures, every hydrogen counted

    @classmethod
    def of(cls, mol: Chem.Mol) -> "Skeleton":
        atoms = [mol.GetAtomWithIdx(index) for index in range(mol.GetNumAtoms())]
        places = [Place(index) for index in range(len(atoms))]
        elements = [atom.GetAtomicNum() for atom in atoms]
        free = [free_electrons(atom) for atom in atoms]
        bonds = [
            {bond.GetOtherAtomIdx(index): bond.GetBondTypeAsDouble() for bond in atom.GetBonds()}
            for index, atom in enumerate(atoms)
        ]
        signatures = [
            _own(a.GetAtomicNum(), a.GetIsotope(), a.GetAtomMapNum(), a.GetFormalCharge(), a.GetTotalValence())
            + sum(weight(elements[other]) for other in bonds[index])
            + a.GetTotalNumHs() * weight(1)
            for index, a in enumerate(atoms)
        ]
        census = Counter(signatures)
        for index, atom in enumerate(atoms):
            if count := atom.GetTotalNumHs():
                bonds[index][len(places)] = 1
                bonds.append({index: 1})
                places.append(Place(index, hydrogen=True))
                signatures.append(_own(1, 0, 0, 0, 1) + weight(elements[index]))
                elements.append(1)
                free.append(0)
                census[signatures[-1]] += count
        return cls(places, signatures, elements, free, bonds, census)

    def environments(self) -> list[list[int]]:
        """Hashes of each atom's surroundings, by radius."""
        size = sum(not place.hydrogen for place in self.places)
        layers = [[hash((self.signatures[node].to_bytes(80),)) for node in range(size)]]
        for _ in range(_RADIUS):
            last = layers[-1]
            layers.append([hash((last[n], *sorted(last[m] for m in self.bonds[n] if m < size))) for n in range(size)])
        return layers


class Changes(NamedTuple):
    """Where the reactants must change, judged by the atom environments that the products have fewer of."""

    distance: list[int]  # for each node, the smallest radius of such an environment: 0 at the reaction centre
    regions: set[frozenset[int]]  # a path has to pass through each of these

    @classmethod
    def between(cls, before: Skeleton, after: Skeleton) -> "Changes":
        found: dict[int, int] = {}
        regions = set()
        for radius, (ours, theirs) in enumerate(zip(before.environments(), after.environments(), strict=True)):
            for environment in Counter(ours) - Counter(theirs):
                region = {atom for atom, own in enumerate(ours) if own == environment}
                found = dict.fromkeys(region, radius) | found
                for _ in range(radius):
                    region |= {other for atom in region for other in before.bonds[atom]}
                regions.add(frozenset(region))
        return cls([found.get(place.atom, _RADIUS + 1) for place in before.places], regions)
