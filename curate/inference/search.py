"""A bounded search for electron paths that turn the reactants' atom signatures into the products'."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from ..steps.paths import ElectronPath
from .skeleton import CHARGE, VALENCE, Skeleton, weight

Kind = Literal["polar", "radical", "ring"]

MAX_SIGMA_CHANGES = 4  # σ bonds made or broken: more are several steps


@dataclass
class PathSearch:
    """Grows paths atom by atom. An atom that is left behind has its final signature, which the products must hold."""

    before: Skeleton
    after: Skeleton
    budget: int  # atoms that may still be tried
    owed: Counter[int] = field(init=False)  # signatures that the products have more of (or fewer, if negative)

    def __post_init__(self) -> None:
        self.owed = Counter(self.after.census)
        self.owed.subtract(self.before.census)

    def paths(self, kind: Kind, length: int, nodes: list[int]) -> Iterator[ElectronPath]:
        """Paths of `length` distinct nodes."""
        signatures, bonds, free = self.before.signatures, self.before.bonds, self.before.free
        weights = list(map(weight, self.before.elements))
        wanted, owed, allowed = self.after.census, self.owed.copy(), set(nodes)
        charge = CHARGE if kind == "polar" else 0

        def change(a: int, b: int, breaks: bool) -> int:
            """What making or breaking a bond to `b` does to the signature of `a`."""
            order = bonds[a].get(b, 0)
            if breaks:
                return -VALENCE - (weights[b] if order == 1 else 0)
            return VALENCE + (0 if order else weights[b])

        def settle(old: int, new: int, sign: int = 1) -> int:
            """Book one atom's change, and return how the distance to the products moved."""
            distance = abs(owed[old]) + abs(owed[new])
            owed[old] += sign
            owed[new] -= sign
            return abs(owed[old]) + abs(owed[new]) - distance

        def grow(
            path: tuple[int, ...], pending: int, breaks: bool, distance: int, sigma: int
        ) -> Iterator[tuple[int, ...]]:
            atom = path[-1]
            if len(path) == length:
                endings = [(signatures[atom], pending - charge)]
                if kind == "ring":
                    first = path[0]
                    if breaks and first not in bonds[atom]:
                        return
                    opened = (
                        signatures[first] + change(first, path[1], breaks == length % 2) + change(first, atom, breaks)
                    )
                    endings = [(signatures[atom], pending + change(atom, first, breaks)), (signatures[first], opened)]
                if distance + sum(settle(*ending) for ending in endings) == 0:
                    yield path
                for ending in endings:
                    settle(*ending, -1)
                return
            deferred = kind == "ring" and len(path) == 1  # a ring's first atom changes again at the end
            left = 2 * (length - len(path) + (kind == "ring"))
            onward = (
                [node for node in bonds[atom] if node in allowed] if breaks or sigma == MAX_SIGMA_CHANGES else nodes
            )
            self.budget -= len(onward)
            for node in onward if self.budget > 0 else ():
                new = signatures[atom] if deferred else pending + change(atom, node, breaks)
                changed = sigma + (bonds[atom].get(node, 0) == breaks)
                if node in path or changed > MAX_SIGMA_CHANGES or not (deferred or new in wanted):
                    continue
                remaining = distance + settle(signatures[atom], new)
                if remaining <= left:
                    arrived = signatures[node] + change(node, atom, breaks)
                    yield from grow((*path, node), arrived, not breaks, remaining, changed)
                settle(signatures[atom], new, -1)

        distance = sum(map(abs, owed.values()))
        if distance > 2 * length:
            return
        # An even ring can start at any bond. An odd one starts where a pair is given or gained, as at a carbene.
        for breaks in (True,) if kind == "ring" and length % 2 == 0 else (False, True):
            for start in nodes:
                if breaks or free[start] >= (1 if kind == "radical" else 2):
                    for path in grow((start,), signatures[start] + charge, breaks, distance, 0):
                        yield ElectronPath((*path, start) if kind == "ring" else path, breaks, kind == "radical")
