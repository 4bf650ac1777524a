"""Fitting a template's participants to a flask's molecules, and telling cheaply what skeleton would come of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice

from ..molecules.elements import CARBON
from .language import Participant, Variant
from .species import Connectivity, Match, Species, species

_MOST_BINDINGS = 400  # of one variant; a peptide or a sugar has more, and the first ones must do


@dataclass(frozen=True)
class Binding:
    variant: Variant
    molecules: tuple[tuple[Species, Participant], ...]  # each with the first part that it plays
    labels: dict[int, tuple[int, int]]  # the place of each label's molecule, and its atom there

    def gives(self, product: Species) -> bool:
        """Whether the template's net change to the bonds leaves a molecule with the product's skeleton."""
        return any(len(left.atoms) == product.size and left.shape() == product.shape for left in self.skeletons())

    def skeletons(self) -> Iterator[Connectivity]:
        """Of the molecules that the template changes, as it leaves them.

        No one makes a bond between carbons for the sake of the leaving group, so then only its molecule counts.
        """
        kinds = [kind for kind, _ in self.molecules]
        starts = [0, *accumulate(len(kind.elements) for kind in kinds)]
        elements = [element for kind in kinds for element in kind.elements]
        neighbours = [near for kind, start in zip(kinds, starts, strict=False) for near in kind.neighbours(start)]
        seeds, joined = [], []
        for first, second, change in self.variant.bond_changes:
            (place_a, a), (place_b, b) = self.labels[first], self.labels[second]
            order = kinds[place_a].orders[a].get(b, 0) if place_a == place_b else 0
            a, b = a + starts[place_a], b + starts[place_b]
            if not elements[a] or not elements[b]:
                continue
            if order + change <= 0:
                neighbours[a], neighbours[b] = neighbours[a] - {b}, neighbours[b] - {a}
            elif not order:
                neighbours[a], neighbours[b] = neighbours[a] | {b}, neighbours[b] | {a}
                if elements[a] == elements[b] == CARBON:
                    joined.append(a)
            seeds += [a, b]
        seen = set[int]()
        first_label = [starts[place] + atom for place, atom in islice(self.labels.values(), 1)]
        for seed in joined or seeds + first_label:
            if seed not in seen:
                members = _connected(seed, neighbours)
                seen |= members
                yield Connectivity(members, elements, neighbours)


def _connected(seed: int, neighbours: Sequence[frozenset[int]]) -> set[int]:
    members, frontier = {seed}, [seed]
    for atom in frontier:
        for other in neighbours[atom]:
            if other not in members:
                members.add(other)
                frontier.append(other)
    return members


class Binder:
    """Finds the ways in which templates fit one flask."""

    def __init__(self, flask: Sequence[Species]) -> None:
        self._flask = flask
        self._found: dict[tuple[str, ...], list[tuple[Species, Match]]] = {}

    def _sites(self, patterns: tuple[str, ...]) -> list[tuple[Species, Match]]:
        if (found := self._found.get(patterns)) is None:
            found = [(kind, match) for pattern in patterns for kind in self._flask for match in kind.matches(pattern)]
            self._found[patterns] = found
        return found

    def bindings(self, variant: Variant, least_size: int) -> Iterator[Binding]:
        """Those whose molecules have at least so many skeleton atoms between them."""
        if not all(map(self._sites, variant.required)):
            return
        if variant.unless and self._sites(variant.unless):
            return
        options = [self._options(participant) for participant in variant.participants]
        largest = [max(kind.size for kind, _ in sites) for sites in options]
        to_come = [*accumulate(largest[::-1], initial=0)][::-1]

        def extended(binding: Binding, size: int, chosen: dict[str, Species], turn: int) -> Iterator[Binding]:
            if size + to_come[turn] < least_size:
                return
            if turn == len(options):
                yield binding
                return
            participant = variant.participants[turn]
            tried = set()
            for kind, match in options[turn]:
                if participant.reagent and chosen.get(participant.reagent, kind) != kind:
                    continue
                for place in _places(binding, participant, kind, match):
                    if place < len(binding.molecules):
                        molecules, grown = binding.molecules, size
                    elif (alike := (kind, *(kind.symmetry[atom] for _, atom in match))) not in tried:
                        tried.add(alike)
                        molecules, grown = (*binding.molecules, (kind, participant)), size + kind.size
                    else:
                        continue
                    labels = binding.labels | {number + participant.offset: (place, atom) for number, atom in match}
                    now_chosen = chosen | {participant.reagent: kind}
                    yield from extended(Binding(variant, molecules, labels), grown, now_chosen, turn + 1)

        yield from islice(extended(Binding(variant, (), {}), 0, {}, 0), _MOST_BINDINGS)

    def _options(self, participant: Participant) -> list[tuple[Species, Match]]:
        if not (sites := self._sites(participant.patterns)):
            kind = species(participant.implied.partition(".")[0])
            sites = [(kind, match) for pattern in participant.patterns for match in kind.matches(pattern)]
        if not participant.reagent:
            return sites
        firsts = dict[Species, Match]()
        for kind, match in sites:
            firsts.setdefault(kind, match)
        return list(firsts.items()) if sites[0][1] else sites[:1]  # one that is only to be there has no labels


def _places(binding: Binding, participant: Participant, kind: Species, match: Match) -> Iterator[int]:
    """A group may be on a molecule that already takes part, or on another."""
    if not participant.reagent:
        for place, (other, part) in enumerate(binding.molecules):
            if other == kind and not part.reagent:
                taken = binding.labels.values()
                if not any((place, atom) in taken for _, atom in match):
                    yield place
    yield len(binding.molecules)
