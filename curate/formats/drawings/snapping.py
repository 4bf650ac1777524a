"""What a curly arrow can mean, from where its ends lie."""

from collections.abc import Iterator, Mapping, Sequence
from heapq import heappop, heappush

from rdkit import Chem

from ...molecules.electrons import free_electrons, has_unpaired_electron
from ...steps.arrows import Arrow, Arrows, Site
from .page import PageCurl

# In bond lengths.
_LABEL = 0.35  # an arrow stops this short of an atom, at its label or its electrons
_FARTHEST = 1.0  # from an end to what it means
_SLACK = 0.7  # by which a meaning can fit worse than the best one
_KEPT = 8  # meanings of one arrow

Meaning = tuple[float, Arrow]  # how badly it fits, and the arrow by map number


def meanings(curl: PageCurl, mol: Chem.Mol, points: Mapping[int, complex]) -> list[Meaning]:
    """Best first. `points` has the place of each atom that can be seen, by its map number in `mol`."""
    if curl.named:
        return [(float(rank), arrow) for rank, arrow in enumerate(curl.named)]
    atoms = {number: atom for atom in mol.GetAtoms() if (number := atom.GetAtomMapNum()) in points}
    ends = ((bond.GetBeginAtom().GetAtomMapNum(), bond.GetEndAtom().GetAtomMapNum()) for bond in mol.GetBonds())
    bonds = {tuple(sorted(bond)) for bond in ends if set(bond) <= atoms.keys()}

    def misfit(point: complex, site: Site) -> float:
        a, b = points[site[0]], points[site[-1]]
        if a == b:
            return max(0.0, abs(point - a) - _LABEL)
        along = min(0.65, max(0.35, ((point - a) / (b - a)).real))  # a bond is meant near its middle
        return max(0.0, abs(point - a - along * (b - a)) - _LABEL / 2)

    def targets(source: Site) -> Iterator[tuple[float, Site]]:
        for atom in source:
            if len(source) == 2:
                yield misfit(curl.end, (atom,)), (atom,)
            for other in atoms.keys() - set(source):
                between, at_other = misfit(curl.end, (atom, other)), misfit(curl.end, (other,))
                if tuple(sorted((atom, other))) in bonds:
                    yield min(between, at_other + _LABEL), (atom, other)
                else:  # either end of a bond could make the new one, and the nearer is likelier
                    yield min(between + _LABEL / 2, at_other) + abs(points[atom] - curl.end) / 100, (atom, other)
                if curl.electrons == len(source) == 1:
                    yield at_other + _SLACK / 2, (other,)  # a transfer is rarer than a new bond
                elif curl.electrons == 1 and has_unpaired_electron(atoms[other]):
                    yield misfit(curl.end, (atom,)) + _LABEL / 2, (atom, other)  # it meets the radical's hook there

    sources: list[Site] = [(number,) for number, atom in atoms.items() if free_electrons(atom) > 0]
    starts = [(cost, site) for site in sources + sorted(bonds) if (cost := misfit(curl.start, site)) <= _FARTHEST]
    found = sorted(
        (start + end, Arrow(source, target, curl.electrons))
        for start, source in starts
        for end, target in targets(source)
        if end <= _FARTHEST
    )
    return [meaning for meaning in found[:_KEPT] if meaning[0] <= found[0][0] + _SLACK]


def readings(choices: Sequence[Sequence[Meaning]]) -> Iterator[Arrows]:
    """Every way to take one meaning of each arrow, best first."""
    first = (0,) * len(choices)
    waiting, seen = [(0.0, first)], {first}
    while waiting and all(choices):
        cost, taken = heappop(waiting)
        yield tuple(own[i][1] for own, i in zip(choices, taken, strict=True))
        for place, (own, i) in enumerate(zip(choices, taken, strict=True)):
            if i + 1 < len(own) and (onward := (*taken[:place], i + 1, *taken[place + 1 :])) not in seen:
                seen.add(onward)
                heappush(waiting, (cost + own[i + 1][0] - own[i][0], onward))
