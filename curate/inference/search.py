"""A bounded search for electron paths that turn the reactants' atom signatures into the products'."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ..steps.paths import ElectronPath
from .concerted import MAX_SIGMA_CHANGES
from .skeleton import CHARGE, VALENCE, Skeleton, weight

PathType = Literal["polar", "radical", "ring"]
Nodes = tuple[int, ...]


class SignatureGap:
    """The signatures that the products have more of (or fewer, if negative) than the atoms as they now stand."""

    def __init__(self, before: Skeleton, after: Skeleton) -> None:
        self._missing = Counter(after.census)
        self._missing.subtract(before.census)
        self.distance = sum(map(abs, self._missing.values()))

    def change(self, old: int, new: int) -> None:
        """One atom's signature changes. The reverse change undoes it."""
        missing = self._missing
        self.distance += 1 if missing[old] >= 0 else -1
        missing[old] += 1
        self.distance += 1 if missing[new] <= 0 else -1
        missing[new] -= 1

    def is_closed_by(self, changes: list[tuple[int, int]]) -> bool:
        for old, new in changes:
            self.change(old, new)
        closed = self.distance == 0
        for old, new in changes:
            self.change(new, old)
        return closed


@dataclass
class PathSearch:
    before: Skeleton
    after: Skeleton
    budget: int  # atoms that may still be tried, over all calls

    def paths(self, path_type: PathType, length: int, nodes: list[int]) -> Iterator[ElectronPath]:
        """Paths of `length` distinct nodes."""
        gap = SignatureGap(self.before, self.after)
        if gap.distance <= 2 * length:  # an atom's change closes two entries at most
            yield from _Walk(self, gap, path_type, length, nodes).paths()


class _Walk:
    """Grows paths atom by atom. An atom that is left behind has its final signature, which the products must hold."""

    def __init__(
        self, search: PathSearch, gap: SignatureGap, path_type: PathType, length: int, nodes: list[int]
    ) -> None:
        self.search, self.gap, self.length, self.nodes = search, gap, length, nodes
        self.is_ring, self.is_radical = path_type == "ring", path_type == "radical"
        self.charge = CHARGE if path_type == "polar" else 0  # gained by the first atom, and lost by the last
        self.signatures, self.bonds = search.before.signatures, search.before.bonds
        self.weights = list(map(weight, search.before.elements))
        self.allowed = set(nodes)

    def paths(self) -> Iterator[ElectronPath]:
        # An even ring can start at any bond. An odd one starts where a pair is given or gained, as at a carbene.
        is_even_ring = self.is_ring and self.length % 2 == 0
        for breaks in (False, True):
            if is_even_ring and not breaks:
                continue
            for start in self.nodes:
                if breaks or self.search.before.free[start] >= (1 if self.is_radical else 2):
                    for path in self._grow((start,), self.signatures[start] + self.charge, breaks, sigma_changes=0):
                        yield ElectronPath((*path, start) if self.is_ring else path, breaks, self.is_radical)

    def _change(self, atom: int, other: int, breaks: bool) -> int:
        """What making or breaking a bond to `other` does to the signature of `atom`."""
        order = self.bonds[atom].get(other, 0)
        if breaks:
            return -VALENCE - (self.weights[other] if order == 1 else 0)
        return VALENCE + (0 if order else self.weights[other])

    def _grow(self, path: Nodes, signature: int, breaks: bool, sigma_changes: int) -> Iterator[Nodes]:
        """`signature` is the last atom's so far, and `breaks` says what happens to the next bond."""
        if len(path) == self.length:
            if self._ends_at_products(path, signature, breaks):
                yield path
            return
        atom, gap, wanted = path[-1], self.gap, self.search.after.census
        old = self.signatures[atom]
        changes_again = self.is_ring and len(path) == 1  # when the ring closes
        reach = 2 * (self.length - len(path) + self.is_ring)
        for node in self._onward(atom, bonded_only=breaks or sigma_changes == MAX_SIGMA_CHANGES):
            new = old if changes_again else signature + self._change(atom, node, breaks)
            changed = sigma_changes + (self.bonds[atom].get(node, 0) == (1 if breaks else 0))
            if node in path or changed > MAX_SIGMA_CHANGES or not (changes_again or new in wanted):
                continue
            gap.change(old, new)
            if gap.distance <= reach:
                arrived = self.signatures[node] + self._change(node, atom, breaks)
                yield from self._grow((*path, node), arrived, not breaks, changed)
            gap.change(new, old)

    def _onward(self, atom: int, bonded_only: bool) -> list[int]:
        nodes = [node for node in self.bonds[atom] if node in self.allowed] if bonded_only else self.nodes
        self.search.budget -= len(nodes)
        return nodes if self.search.budget > 0 else []

    def _ends_at_products(self, path: Nodes, signature: int, breaks: bool) -> bool:
        first, last = path[0], path[-1]
        if not self.is_ring:
            return self.gap.is_closed_by([(self.signatures[last], signature - self.charge)])
        if breaks and first not in self.bonds[last]:
            return False
        broke_first = breaks == (self.length % 2 == 1)
        closed = self.signatures[first] + self._change(first, path[1], broke_first) + self._change(first, last, breaks)
        ended = signature + self._change(last, first, breaks)
        return self.gap.is_closed_by([(self.signatures[last], ended), (self.signatures[first], closed)])
