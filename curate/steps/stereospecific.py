"""The stereochemistry that follows from a step's arrows.

A centre that swaps one group for another is inverted or retained. Where the two ends of a π system both gain or both
lose a σ bond, they do so on one face (syn) or on opposite faces (anti), which ties their configurations together.
"""

from collections.abc import Iterator
from itertools import product
from typing import Literal, NamedTuple

from rdkit import Chem

from ..molecules.electrons import NON_METALS
from ..molecules.smiles import plain_smiles, traced
from ..molecules.stereo import defined_centres, forget_stereo, restore_stereo
from .arrows import Arrows, touched_atoms
from .flow import Flow
from .geometry import IMPLICIT, groups_on, is_clockwise, ring_cis, set_cis, set_clockwise, written_cis

_MAX_TIES = 3  # each doubles the outcomes


class Swap(NamedTuple):
    centre: int
    lost: int
    gained: int
    inverts: bool


class End(NamedTuple):
    """One end of a π system. The fields after `atom` are its four groups when it is tetrahedral."""

    atom: int
    partner: int  # of the σ bond that is made or broken
    inward: int  # the next atom of the π system
    first: int
    second: int


class Tie(NamedTuple):
    kind: Literal["addition", "elimination", "electrocyclic"]
    chain: tuple[int, ...]  # the π system
    ends: tuple[End, End]
    syn: bool
    closes: bool  # the σ bonds are made, not broken


class Course:
    """Both sides have the same atom indices."""

    def __init__(self, reactants: Chem.Mol, arrows: Arrows, products: Chem.Mol) -> None:
        self.reactants, self.products = reactants, products
        self.flow = Flow(reactants, arrows, products)
        self.touched = touched_atoms(arrows) if len(self.flow.shifts) == len(arrows) else set()  # radicals keep none
        self._before = {atom: set(groups_on(reactants, atom, 0)) for atom in self.touched}
        self._after = {atom: set(groups_on(products, atom, 0)) for atom in self.touched}

    def swaps(self) -> Iterator[Swap]:
        for centre in self.touched:
            lost, gained = self._before[centre] - self._after[centre], self._after[centre] - self._before[centre]
            if len(lost) == len(gained) == 1 and (inverts := self._inverts(centre, *lost, *gained)) is not None:
                yield Swap(centre, min(lost), min(gained), inverts)

    def _inverts(self, centre: int, lost: int, gained: int) -> bool | None:
        """None where it may go either way."""
        if self._element(gained) not in NON_METALS and gained in self._after[lost] and self._element(lost) > 6:
            return None  # a metal inserts into C–X from the front, or displaces X from behind
        if self.flow.is_ring:
            is_1_3_shift = len(self.flow.shifts) == 2 and all(self._element(atom) == 6 for atom in self.touched)
            return None if is_1_3_shift else False
        keeps_pair = any(shift.pivot == centre and shift.breaks and shift.makes for shift in self.flow.shifts)
        if keeps_pair or gained in self._before[lost] | self._after[lost]:
            return False  # it migrates, or an atom is inserted into its bond
        attacked = any(shift.gainer == centre and shift.makes for shift in self.flow.shifts)
        if not attacked or not any(shift.loser == centre and shift.breaks for shift in self.flow.shifts):
            return None
        # A leaving group that itself delivers the nucleophile, as a chlorosulfite does, holds it at the front.
        return not self._before[lost] & self._before[gained] - self._before[centre] - {centre}

    def _element(self, atom: int) -> int:
        return int(self.reactants.GetAtomWithIdx(atom).GetAtomicNum())

    def ties(self, light: bool | None = None) -> Iterator[Tie]:
        """An electrocyclic step turns one way in the light and the other in the dark, so it needs `light`."""
        for closes in (True, False):
            flat, saturated = (self._before, self._after) if closes else (self._after, self._before)
            partners = {atom: saturated[atom] - flat[atom] for atom in self.touched if flat[atom] < saturated[atom]}
            ends = {atom: min(new) for atom, new in partners.items() if len(new) == 1 and self._element(atom) in (6, 7)}
            for start in ends:
                chain = self._pi_system(start, closes)
                if len(chain) % 2 == 0 and chain[-1] in ends and start < chain[-1]:
                    yield from self._tie(chain, ends, closes, light)

    def alkyne_additions(self) -> Iterator[tuple[int, int, int, int]]:
        """Each new double bond between the two groups that one ring of arrows adds to it, and which are so cis."""
        for shift in self.flow.shifts:
            a, b = shift.loser, shift.pivot
            if a is not None and self.touched and self.reactants.GetBondBetweenAtoms(a, b).GetBondTypeAsDouble() == 3:
                on_a, on_b = self._after[a] - self._before[a], self._after[b] - self._before[b]
                if on_a and on_b and self._are_joined(min(on_a), min(on_b), avoiding={a, b}):
                    yield min(on_a), a, b, min(on_b)

    def tied_atoms(self) -> set[int]:
        return {atom for tie in self.ties() for atom in tie.chain}

    def _pi_system(self, start: int, closes: bool) -> tuple[int, ...]:
        """From an end, along the π bonds that the step shifts, to the other end."""
        chain, sign = [start], (1 if closes else -1)
        while True:
            last = chain[-1]
            onward = (self._before[last] & self._after[last] & self.touched) - set(chain)
            following = [atom for atom in onward if sign * self._order_lost(last, atom) > 0]
            if not following:
                return tuple(chain)
            chain.append(following[0])
            sign = -sign

    def _order_lost(self, a: int, b: int) -> float:
        before, after = (
            side.GetBondBetweenAtoms(a, b).GetBondTypeAsDouble() for side in (self.reactants, self.products)
        )
        return float(before - after)

    def _tie(self, chain: tuple[int, ...], partners: dict[int, int], closes: bool, light: bool | None) -> Iterator[Tie]:
        saturated = self.products if closes else self.reactants
        ends = []
        for atom, inward in ((chain[0], chain[1]), (chain[-1], chain[-2])):
            others = [group for group in groups_on(saturated, atom) if group not in (partners[atom], inward)]
            if len(others) != 2:
                return
            ends.append(End(atom, partners[atom], inward, *others))
        if ends[0].partner == ends[1].atom:
            if light is not None and self.flow.is_ring:
                yield Tie("electrocyclic", chain, (ends[0], ends[1]), (len(chain) % 4 == 2) != light, closes)
            return
        cyclic = self._are_joined(ends[0].partner, ends[1].partner, avoiding=set(chain))
        if len(chain) == 2 or (cyclic and len(chain) == 4):
            yield Tie("addition" if closes else "elimination", chain, (ends[0], ends[1]), cyclic, closes)

    def _are_joined(self, start: int, goal: int, avoiding: set[int]) -> bool:
        """Through the atoms that take part, so that the transition state is a ring."""
        seen, frontier = {start}, [start]
        while frontier:
            atom = frontier.pop()
            onward = (self._before[atom] | self._after[atom]) & self.touched - avoiding - seen
            seen |= onward
            frontier += onward
        return goal in seen

    def given(self, tie: Tie, rings_count: bool) -> bool | None:
        """Whether the ends' `first` groups are cis in the π system or, which is the same, on one face of the adduct.

        That is read from the reactants, and is None if they do not say.
        """
        if not tie.closes:
            hands = [is_clockwise(self.reactants, end.atom, end[1:]) for end in tie.ends]
            return None if None in hands else (hands[0] != hands[1]) == tie.syn
        sides = [written_cis(self.reactants, *bond) for bond in _double_bonds(tie)]
        if rings_count:
            in_ring = [ring_cis(self.reactants, *bond) for bond in _double_bonds(tie)]
            sides = [ring if side is None else side for side, ring in zip(sides, in_ring, strict=True)]
        if None in sides:
            return None
        return sides[0] if len(sides) == 1 else sides[0] == sides[1]

    def outcomes(self, base: Chem.Mol, ties: list[tuple[Tie, bool]]) -> Iterator[Chem.Mol]:
        """`base` with each choice of face for each tie, which comes with what is `given`."""
        ties = ties[:_MAX_TIES]
        for choices in product((True, False), repeat=len(ties)):
            mol = Chem.Mol(base)
            forget_stereo(mol, {end.atom for tie, _ in ties for end in tie.ends})
            for (tie, cis), choice in zip(ties, choices, strict=True):
                _apply(mol, tie, cis, choice)
            restore_stereo(mol)
            yield mol


def _double_bonds(tie: Tie) -> list[tuple[int, int, int, int]]:
    """The outer double bonds, each between the two groups that say its geometry."""
    a, b = tie.ends
    if len(tie.chain) == 2:
        return [(a.first, a.atom, b.atom, b.first)]
    return [(a.first, a.atom, a.inward, tie.chain[2]), (b.first, b.atom, b.inward, tie.chain[-3])]


def _apply(mol: Chem.Mol, tie: Tie, cis: bool, choice: bool) -> None:
    if tie.closes:  # mirror-image ends have opposite hands
        a, b = tie.ends
        set_clockwise(mol, a.atom, a[1:], choice)
        set_clockwise(mol, b.atom, b[1:], choice != (cis == tie.syn))
        return
    bonds = _double_bonds(tie)
    for bond, side in zip(bonds, [cis] if len(bonds) == 1 else [choice, choice == cis], strict=True):
        if IMPLICIT not in bond and mol.GetBondBetweenAtoms(*bond[1:3]).GetBondType() == Chem.BondType.DOUBLE:
            set_cis(mol, *bond, side)


def cannot_form(course: Course, tie: Tie, cis: bool) -> bool:
    """Whether an elimination would need a trans double bond in a small ring."""
    return not tie.closes and len(tie.chain) == 2 and ring_cis(course.products, *_double_bonds(tie)[0]) == (not cis)


def with_stereo_outcome(reactants: Chem.Mol, arrows: Arrows, products: Chem.Mol) -> Chem.Mol:
    """The products with all that the reactants' written stereo settles. A racemate is given as one enantiomer."""
    course = Course(reactants, arrows, products)
    for centre, lost, gained, inverts in course.swaps():
        order = groups_on(reactants, centre)
        if (clockwise := is_clockwise(reactants, centre, order)) is not None:
            set_clockwise(
                products, centre, [gained if group == lost else group for group in order], clockwise != inverts
            )
    restore_stereo(products)
    for tie in sorted(course.ties(), key=lambda tie: len(tie.chain)):
        if (cis := course.given(tie, rings_count=False)) is not None:
            products = _settled(products, list(course.outcomes(products, [(tie, cis)])), tie)
    return products


def _settled(open_products: Chem.Mol, outcomes: list[Chem.Mol], tie: Tie) -> Chem.Mol:
    """One of the two outcomes if they are the same or mirror images. Diastereomers are left open."""
    spellings = [plain_smiles(outcome) for outcome in outcomes]
    if spellings[0] != spellings[1]:
        plain, origin = traced(outcomes[0], {})
        molecule = next(atoms for atoms in Chem.GetMolFrags(outcomes[0]) if tie.chain[0] in atoms)
        centres = {
            origin[index] for index in defined_centres(plain) if plain.GetAtomWithIdx(index).GetTotalDegree() != 3
        }
        if not tie.closes or centres & set(molecule) != {end.atom for end in tie.ends}:
            return open_products
    return outcomes[spellings.index(min(spellings))]
