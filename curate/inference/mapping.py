"""Which product atom each reactant atom becomes, judged by how little has to change. Hydrogens are only counted."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import heappop, heappush, nsmallest
from operator import eq

from rdkit import Chem

from ..molecules.elements import HYDROGEN
from ..steps.arrows import Site

_RADIUS = 6  # how far out two atoms' surroundings are compared
_CONSERVED = 4  # an atom whose surroundings recur this far out is no part of the reaction centre
_BOND_COST, _HYDROGEN_COST = 5, 2  # against 1 for a charge, a π bond or a neighbour of another element
_SLACK = 6  # how much worse than the best a mapping may be, since the cheapest is not always the chemical one
_BRANCHES = 6  # product atoms tried for each reactant atom
_BEAM = 160  # partial mappings
_DETOUR = 16  # how far behind the best a partial mapping may fall
_KEPT = 4  # mappings, each of which starts a search


@dataclass(frozen=True)
class AtomMapping:
    partner: dict[int, int]  # reactant index to product index
    made: frozenset[Site]  # σ bonds, by sorted reactant indices
    broken: frozenset[Site]


def is_plain_hydrogen(atom: Chem.Atom) -> bool:
    return atom.GetAtomicNum() == HYDROGEN and not atom.GetIsotope()


def hydrogens_on(atom: Chem.Atom) -> int:
    return int(atom.GetTotalNumHs()) + sum(map(is_plain_hydrogen, atom.GetNeighbors()))


class _Graph:
    def __init__(self, mol: Chem.Mol) -> None:
        atoms = {atom.GetIdx(): atom for atom in mol.GetAtoms() if not is_plain_hydrogen(atom)}
        self.kind = {i: (a.GetAtomicNum(), a.GetIsotope(), a.GetAtomMapNum()) for i, a in atoms.items()}
        self.neighbours = {i: {n.GetIdx() for n in a.GetNeighbors()} & atoms.keys() for i, a in atoms.items()}
        self.beside = {i: Counter(self.kind[n][0] for n in self.neighbours[i]) for i in atoms}
        self.state = {
            i: (hydrogens_on(a), a.GetFormalCharge(), a.GetTotalValence() - a.GetTotalDegree())
            for i, a in atoms.items()
        }
        layer = {i: hash((*self.kind[i], *self.state[i], 2 * self.state[i][1])) for i in atoms}  # -1 hashes as -2
        self.surroundings = {i: [layer[i]] for i in atoms}
        for _ in range(_RADIUS):
            layer = {i: hash((layer[i], *sorted(layer[n] for n in self.neighbours[i]))) for i in atoms}
            for i in atoms:
                self.surroundings[i].append(layer[i])


def likely_mappings(reactants: Chem.Mol, products: Chem.Mol) -> list[AtomMapping]:
    """The few best, cheapest first. Atoms with a map number keep it. The sides must hold the same heavy atoms."""
    before, after = _Graph(reactants), _Graph(products)
    if Counter(before.kind.values()) != Counter(after.kind.values()):
        return []
    return _Matcher(before, after).run()


class _Matcher:
    """A beam search. Atoms are placed from the unchanged parts inwards, so that the doubtful ones come last."""

    def __init__(self, before: _Graph, after: _Graph) -> None:
        self.before, self.after = before, after
        self.times = Counter(layer for layers in after.surroundings.values() for layer in layers)
        self.depth = {i: sum(layer in self.times for layer in layers) for i, layers in before.surroundings.items()}
        self.order = list(self._inwards())
        self.of_kind: dict[tuple[int, int, int], list[int]] = {}
        for index, kind in after.kind.items():
            self.of_kind.setdefault(kind, []).append(index)
        self._differences: dict[tuple[int, int], tuple[int, int]] = {}

    def _inwards(self) -> Iterator[int]:
        def doubt(atom: int) -> tuple[int, int, int]:
            depth = self.depth[atom]
            return -depth, self.times[self.before.surroundings[atom][max(0, depth - 1)]], atom

        seen: set[int] = set()
        for seed in sorted(self.depth, key=doubt):
            frontier = [doubt(seed)]
            while frontier:
                if (atom := heappop(frontier)[-1]) not in seen:
                    seen.add(atom)
                    yield atom
                    for other in self.before.neighbours[atom] - seen:
                        if self.depth[other] >= min(_CONSERVED, self.depth[seed]):
                            heappush(frontier, doubt(other))

    def run(self) -> list[AtomMapping]:
        beam: list[tuple[int, dict[int, int]]] = [(0, {})]
        for atom in self.order:
            choices = [
                (cost + extra, place, image)
                for place, (cost, partner) in enumerate(beam)
                for extra, image in self._choices(atom, partner)
            ]
            best = nsmallest(_BEAM, choices)
            beam = [
                (cost, beam[place][1] | {atom: image}) for cost, place, image in best if cost <= best[0][0] + _DETOUR
            ]
        found: dict[object, AtomMapping] = {}
        for cost, partner in beam:
            if cost <= beam[0][0] + _SLACK:
                mapping = self._mapping(partner)
                found.setdefault(self._symmetry_class(mapping), mapping)
        return list(found.values())[:_KEPT]

    def _choices(self, atom: int, partner: dict[int, int]) -> list[tuple[int, int]]:
        """The best few product atoms for this one, with what each adds to the cost."""
        before, after, taken = self.before, self.after, set(partner.values())
        expected = {partner[n] for n in before.neighbours[atom] if n in partner}
        free = [image for image in self.of_kind[before.kind[atom]] if image not in taken]
        if conserved := self.depth[atom] >= _CONSERVED:
            layer = before.surroundings[atom][_CONSERVED - 1]
            free = [image for image in free if after.surroundings[image][_CONSERVED - 1] == layer] or free
        ranked: dict[object, tuple[int, int, int]] = {}
        for image in free:
            placed = frozenset(after.neighbours[image] & taken)
            if (alike := (after.surroundings[image][-1], placed)) not in ranked:
                difference, likeness = self._compared(atom, image)
                ranked[alike] = _BOND_COST * len(expected ^ placed) + difference, -likeness, image
        best = sorted(ranked.values())[:_BRANCHES]
        if conserved and expected:
            best = [choice for choice in best if choice[:2] == best[0][:2]]
        return [(cost, image) for cost, _, image in best]

    def _compared(self, atom: int, image: int) -> tuple[int, int]:
        """The cost of the atom's own change, and how far out the two are alike."""
        if (atom, image) not in self._differences:
            before, after = self.before, self.after
            hydrogens, charge, pi = (abs(a - b) for a, b in zip(before.state[atom], after.state[image], strict=True))
            ours, theirs = before.beside[atom], after.beside[image]
            neighbours = sum(abs(ours[element] - theirs[element]) for element in ours.keys() | theirs.keys())
            likeness = sum(map(eq, before.surroundings[atom], after.surroundings[image], strict=False))
            self._differences[atom, image] = _HYDROGEN_COST * hydrogens + charge + pi + neighbours, likeness
        return self._differences[atom, image]

    def _mapping(self, partner: dict[int, int]) -> AtomMapping:
        origin = {image: atom for atom, image in partner.items()}
        old = {(a, b) for a, others in self.before.neighbours.items() for b in others if a < b}
        pairs = ((origin[a], origin[b]) for a, others in self.after.neighbours.items() for b in others)
        new = {(a, b) for a, b in pairs if a < b}
        return AtomMapping(partner, frozenset(new - old), frozenset(old - new))

    def _symmetry_class(self, mapping: AtomMapping) -> object:
        pairs = ((self.before.surroundings[a][-1], self.after.surroundings[b][-1]) for a, b in mapping.partner.items())
        return frozenset(Counter(pairs).items()), len(mapping.made), len(mapping.broken)
