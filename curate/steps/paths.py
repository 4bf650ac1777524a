"""A step as one path of atoms along which bonds are alternately made and broken."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

from .arrows import Arrow, Arrows, Site, far_end, touched_atoms

_MAX_TRAILS = 2_000  # real steps need a few dozen; a tangle of arrows is given up as no path


class ElectronPath(NamedTuple):
    """Polar steps are open paths, pericyclic ones end where they began, and radical ones move single electrons."""

    atoms: tuple[int, ...]
    breaks_first: bool
    radical: bool = False

    def bonds(self) -> list[tuple[Site, bool]]:
        """Each bond along the path, and whether it is made (or raised) as opposed to broken (or lowered)."""
        return [(bond, (i % 2 == 0) != self.breaks_first) for i, bond in enumerate(pairwise(self.atoms))]

    def arrows(self) -> Arrows:
        sites: list[Site] = [self.atoms[:1], *pairwise(self.atoms), self.atoms[-1:]]
        arrows = []
        for i in range(self.breaks_first, len(sites), 2):  # the sites that give electrons
            if self.radical:
                arrows += [Arrow(sites[i], sites[j], 1) for j in (i - 1, i + 1) if 0 <= j < len(sites)]
            elif i + 1 < len(sites):
                arrows.append(Arrow(sites[i], sites[i + 1]))
        return tuple(arrows)


@lru_cache(maxsize=4096)  # a dataset uses the same few codes throughout
def trace_paths(arrows: Arrows) -> tuple[ElectronPath, ...]:
    """Every path that spells these arrows: one if polar, one per starting bond of a ring, both ways if radical."""
    wanted = sorted(arrow.ordered() for arrow in arrows)
    radical = any(arrow.electrons == 1 for arrow in wanted)
    made: Counter[Site] = Counter()
    broken: Counter[Site] = Counter()
    for source, target, electrons in wanted:
        broken[source] += electrons
        made[target] += electrons
    bonds: list[list[Site]] = [
        [site for site, n in side.items() if len(site) == 2 for _ in range(n // 2)] for side in (made, broken)
    ]
    degree = Counter(atom for side in bonds for bond in side for atom in bond)
    starts = [atom for atom, n in degree.items() if n % 2] or list(degree)
    paths = (
        ElectronPath(atoms, breaks_first, radical)
        for start in starts
        for breaks_first in (False, True)
        for atoms in islice(_trails((start,), bonds[breaks_first], bonds[not breaks_first]), _MAX_TRAILS)
        if len(atoms) == len(bonds[0]) + len(bonds[1]) + 1
    )
    return tuple(path for path in dict.fromkeys(paths) if sorted(a.ordered() for a in path.arrows()) == wanted)


def electron_transfer(arrows: Arrows) -> Arrow | None:
    """The one fish-hook from atom to atom, if the other arrows are none or a path that follows from it."""
    hops = [arrow for arrow in arrows if len(arrow.source + arrow.target) == 2]
    if len(hops) != 1:
        return None
    others = tuple(arrow for arrow in arrows if arrow != hops[0])
    follows = not touched_atoms(hops).isdisjoint(touched_atoms(others)) and trace_paths(others)
    return hops[0] if follows or not others else None


def is_one_step(arrows: Arrows) -> bool:
    return bool(trace_paths(arrows) or electron_transfer(arrows))


def _trails(atoms: tuple[int, ...], now: list[Site], then: list[Site]) -> Iterator[tuple[int, ...]]:
    """Every way to go on as far as possible, taking bonds from the two lists in turn."""
    onward = [i for i, bond in enumerate(now) if atoms[-1] in bond]
    if not onward:
        yield atoms
    for i in onward:
        yield from _trails((*atoms, far_end(now[i], atoms[-1])), then, now[:i] + now[i + 1 :])
