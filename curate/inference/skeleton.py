"""Molecules reduced to what a search can update in a few integer additions."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from rdkit import Chem

from ..molecules.electrons import free_electrons
from ..molecules.elements import HYDROGEN
from ..steps.moves import Place

# An atom's signature is one integer. From the lowest bits up, it packs the atom's valence, its charge, a count of its
# neighbours of each element, and then its element, isotope and map number.
_VALENCE_BITS, _CHARGE_BITS, _COUNT_BITS, _ELEMENT_BITS, _ISOTOPE_BITS = 5, 5, 4, 8, 12
_ELEMENTS = 120
_NEIGHBOURS = _VALENCE_BITS + _CHARGE_BITS
_IDENTITY = _NEIGHBOURS + _COUNT_BITS * _ELEMENTS
_NEUTRAL = 1 << (_CHARGE_BITS - 1)  # so that a negative charge borrows from no other field
_SIGNATURE_BYTES = 80
VALENCE, CHARGE = 1, 1 << _VALENCE_BITS
_RADIUS = 3  # bonds, out to which atoms' surroundings are compared


def weight(element: int) -> int:
    """What an atom adds to a neighbour's signature."""
    return 1 << (_NEIGHBOURS + _COUNT_BITS * element)


def _own(element: int, isotope: int, number: int, charge: int, valence: int) -> int:
    identity = (number << _ISOTOPE_BITS | isotope) << _ELEMENT_BITS | element
    return (identity << _IDENTITY) + (_NEUTRAL + charge) * CHARGE + valence * VALENCE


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
    def of(cls, mol: Chem.Mol) -> Skeleton:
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
            + a.GetTotalNumHs() * weight(HYDROGEN)
            for index, a in enumerate(atoms)
        ]
        census = Counter(signatures)
        for index, atom in enumerate(atoms):
            if count := atom.GetTotalNumHs():
                bonds[index][len(places)] = 1
                bonds.append({index: 1})
                places.append(Place(index, hydrogen=True))
                signatures.append(_own(HYDROGEN, isotope=0, number=0, charge=0, valence=1) + weight(elements[index]))
                elements.append(HYDROGEN)
                free.append(0)
                census[signatures[-1]] += count
        return cls(places, signatures, elements, free, bonds, census)

    def environments(self) -> list[list[int]]:
        """Hashes of each atom's surroundings, by radius."""
        size = sum(not place.hydrogen for place in self.places)
        layers = [[hash((self.signatures[node].to_bytes(_SIGNATURE_BYTES),)) for node in range(size)]]
        for _ in range(_RADIUS):
            last = layers[-1]
            layers.append([hash((last[n], *sorted(last[m] for m in self.bonds[n] if m < size))) for n in range(size)])
        return layers


class Changes(NamedTuple):
    """Where the reactants must change, judged by the atom environments that the products have fewer of."""

    distance: list[int]  # for each node, the smallest radius of such an environment: 0 at the reaction centre
    regions: set[frozenset[int]]  # a path has to pass through each of these

    @classmethod
    def between(cls, before: Skeleton, after: Skeleton) -> Changes:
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
