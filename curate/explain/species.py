"""A kind of molecule, with all that is worked out about it once and used for every template and flask."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from rdkit import Chem

from ..molecules.elements import CARBON, atomic_numbers
from ..molecules.smiles import flat_spelling, read_smiles, smarts
from .strengths import pka_at, sites

Match = tuple[tuple[int, int], ...]  # pairs of a map number and an atom index

# Skeletons leave out hydrogen and the metals whose bonds are all but ionic.
_NOT_IN_SKELETON = atomic_numbers("H Li Na K Mg Zn")
_SHAPE_RADIUS = 4  # tells nearly all isomers apart; the rest only cost a run that fails
_MOST_MATCHES = 1_000


class Connectivity(NamedTuple):
    """A molecule's elements and which are bonded, without hydrogens, charges or bond orders."""

    atoms: Collection[int]
    elements: Sequence[int]
    neighbours: Sequence[Iterable[int]]

    def environments(self, radius: int) -> list[int]:
        """For each atom, a hash of what is within so many bonds."""
        near, colours = self.neighbours, {atom: self.elements[atom] for atom in self.atoms}
        for _ in range(radius):
            colours = {a: hash((colour, sum([colours[n] for n in near[a]]))) for a, colour in colours.items()}
        return list(colours.values())

    def shape(self) -> int:
        return sum(self.environments(_SHAPE_RADIUS))


class Species:
    def __init__(self, smiles: str) -> None:
        self.smiles = smiles
        self.mol = read_smiles(smiles)
        self._matches: dict[str, tuple[Match, ...]] = {}
        self._neighbours: dict[int, list[frozenset[int]]] = {}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Species) and self.smiles == other.smiles

    def __hash__(self) -> int:
        return hash(self.smiles)

    def matches(self, pattern: str) -> tuple[Match, ...]:
        if (found := self._matches.get(pattern)) is None:
            query, mapped = _query(pattern)
            every = self.mol.GetSubstructMatches(query, uniquify=False, maxMatches=_MOST_MATCHES)
            found = tuple(dict.fromkeys(tuple((number, atoms[i]) for number, i in mapped) for atoms in every))
            self._matches[pattern] = found
        return found

    @cached_property
    def flat(self) -> str:
        """Its SMILES without stereochemistry."""
        return flat_spelling(self.mol)[0]

    @cached_property
    def symmetry(self) -> list[int]:
        """Equal for equivalent atoms."""
        return list(Chem.CanonicalRankAtoms(self.mol, breakTies=False))

    @cached_property
    def acids(self) -> Mapping[int, float]:
        return {index: pka_at(self.mol, index, "acid") for index in sites(self.mol, "acid")}

    @cached_property
    def bases(self) -> Mapping[int, float]:
        return {index: pka_at(self.mol, index, "base") for index in sites(self.mol, "base")}

    @cached_property
    def acidity(self) -> float:
        return min(self.acids.values(), default=float("inf"))

    @cached_property
    def basicity(self) -> float:
        return max(self.bases.values(), default=float("-inf"))

    @cached_property
    def elements(self) -> list[int]:
        """By atom index; 0 for an atom that is not part of the skeleton."""
        numbers = (self.mol.GetAtomWithIdx(i).GetAtomicNum() for i in range(self.mol.GetNumAtoms()))
        return [0 if number in _NOT_IN_SKELETON else number for number in numbers]

    @cached_property
    def orders(self) -> list[dict[int, float]]:
        """For each atom of the skeleton, its neighbours there and the orders of their bonds."""
        table: list[dict[int, float]] = [{} for _ in self.elements]
        matrix = Chem.GetAdjacencyMatrix(self.mol, useBO=True)
        for a, b in zip(*(axis.tolist() for axis in matrix.nonzero()), strict=True):
            if self.elements[a] and self.elements[b]:
                table[a][b] = float(matrix[a, b])
        return table

    def neighbours(self, start: int) -> list[frozenset[int]]:
        """Each atom's neighbours in the skeleton, with the atoms numbered from `start`."""
        if start not in self._neighbours:
            self._neighbours[start] = [frozenset([start + other for other in near]) for near in self.orders]
        return self._neighbours[start]

    @cached_property
    def size(self) -> int:
        return sum(map(bool, self.elements))

    @property
    def is_organic(self) -> bool:
        return CARBON in self.elements

    @cached_property
    def skeleton(self) -> Connectivity:
        return Connectivity([i for i, element in enumerate(self.elements) if element], self.elements, self.orders)

    @cached_property
    def shape(self) -> int:
        return self.skeleton.shape()


@lru_cache(maxsize=1024)  # solvents and reagents come again and again
def species(smiles: str) -> Species:
    return Species(smiles)


@cache
def _query(pattern: str) -> tuple[Chem.Mol, list[tuple[int, int]]]:
    query = smarts(pattern)
    return query, [(atom.GetAtomMapNum(), atom.GetIdx()) for atom in query.GetAtoms() if atom.GetAtomMapNum()]
