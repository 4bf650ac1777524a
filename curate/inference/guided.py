"""Electron paths that make only the σ changes that a mapping calls for, and move hydrogens where they are wanted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from rdkit import Chem

from ..molecules.electrons import free_electrons, shell_capacity, shell_electrons
from ..molecules.elements import CARBON, atomic_numbers
from ..molecules.smiles import smarts
from ..steps.arrows import Site, far_end
from ..steps.paths import ElectronPath
from .concerted import is_concerted
from .mapping import AtomMapping, hydrogens_on, is_plain_hydrogen

_LONGEST = 10  # atoms on a path
_MAX_VISITS = 20_000  # a large conjugated system has more paths than are worth trying
_BRIDGES_ALKENES = "[$([Cl,Br,I;X1][!#6;!#1]),$([S,Se;X2][Cl,Br,N])]"
OCTET = 8
_KEEPS_TO_OCTET = atomic_numbers("S Cl Se Br I")  # unless it starts or ends with more
_TRADES_PROTONS = atomic_numbers("N O S")  # for a while, whatever they end with
_NEVER_LEFT_A_SEXTET = atomic_numbers("N O F Cl Br")


@dataclass(frozen=True)
class Goal:
    """What a mapping asks of the reactants, by their atom indices."""

    mapping: AtomMapping
    hydrogens: dict[int, int]  # how many each atom of the reaction centre ends with
    charges: dict[int, int]
    hypervalent: frozenset[int]  # the atoms that end with more than an octet
    bridges: frozenset[Site]  # bonds that may form and break again: a halonium ion's second
    frees_protons: bool  # the record has a bare proton, so it names no base

    @classmethod
    def of(cls, reactants: Chem.Mol, products: Chem.Mol, mapping: AtomMapping) -> Goal:
        def state(atom: Chem.Atom) -> tuple[object, ...]:
            return hydrogens_on(atom), atom.GetFormalCharge(), atom.GetTotalValence(), atom.GetIsAromatic()

        ends = {index: products.GetAtomWithIdx(image) for index, image in mapping.partner.items()}
        centre = {atom for bond in mapping.made | mapping.broken for atom in bond}
        centre |= {index for index, end in ends.items() if state(reactants.GetAtomWithIdx(index)) != state(end)}
        for bond in reactants.GetBonds():
            a, b = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
            kept = a in ends and b in ends and products.GetBondBetweenAtoms(mapping.partner[a], mapping.partner[b])
            if kept and kept.GetBondType() != bond.GetBondType():
                centre |= {a, b}
        centre = _with_helpers(reactants, centre) & ends.keys()
        return cls(
            mapping,
            {index: hydrogens_on(ends[index]) for index in centre},
            {index: ends[index].GetFormalCharge() for index in centre},
            frozenset(index for index in centre if shell_electrons(ends[index]) > OCTET),
            frozenset(_bridges(reactants, mapping)),
            any(side.HasSubstructMatch(smarts("[#1+]")) for side in (reactants, products)),
        )

    def with_shuttle(self, index: int, hydrogens: int) -> Goal:
        return replace(self, hydrogens=self.hydrogens | {index: hydrogens})

    def exposed(self, reactants: Chem.Mol) -> Chem.Mol:
        """The reactants with the centre's hydrogens as atoms, after all the others."""
        return Chem.AddHs(reactants, onlyOnAtoms=list(self.hydrogens)) if self.hydrogens else reactants


def _bridges(mol: Chem.Mol, mapping: AtomMapping) -> Iterator[Site]:
    for (halogen,) in mol.GetSubstructMatches(smarts(_BRIDGES_ALKENES)):
        for carbons in mol.GetSubstructMatches(smarts("C=C")):
            bonds = {(min(halogen, carbon), max(halogen, carbon)) for carbon in carbons}
            if len(bonds & mapping.made) == 1:
                yield from bonds - mapping.made


def _with_helpers(mol: Chem.Mol, changed: set[int]) -> set[int]:
    """Neighbours that lend or take a pair and end as they began, as a carbonyl's oxygen does in a substitution."""
    helpers = set()
    for index in changed:
        for atom in mol.GetAtomWithIdx(index).GetNeighbors():
            if atom.GetAtomicNum() != CARBON or atom.GetTotalDegree() < 4:
                helpers.add(atom.GetIdx())
                for bond in atom.GetBonds():
                    other = bond.GetOtherAtom(atom)
                    if bond.GetBondTypeAsDouble() > 1 and other.GetAtomicNum() != CARBON:
                        helpers.add(other.GetIdx())
    return changed | helpers


class CandidatePath(NamedTuple):
    path: ElectronPath
    to_do: int  # σ bonds, those to hydrogen included, that are still to be made or broken after it


class ReactionCentre:
    """The reaction centre of one mixture, on its way to a goal."""

    def __init__(self, mol: Chem.Mol, goal: Goal) -> None:
        self.goal = goal
        atoms = {index: mol.GetAtomWithIdx(index) for index in goal.hydrogens}
        self.surplus = {index: hydrogens_on(atom) - goal.hydrogens[index] for index, atom in atoms.items()}
        for atom in mol.GetAtoms():
            if is_plain_hydrogen(atom) and all(is_plain_hydrogen(other) for other in atom.GetNeighbors()):
                atoms[atom.GetIdx()] = atom
        for index in goal.hydrogens:  # one hydrogen stands for all that an atom has
            if hydrogen := next(filter(is_plain_hydrogen, atoms[index].GetNeighbors()), None):
                atoms[hydrogen.GetIdx()] = hydrogen
        self.elements = {index: int(atom.GetAtomicNum()) for index, atom in atoms.items()}
        self.charges = {index: int(atom.GetFormalCharge()) for index, atom in atoms.items()}
        self.free = {index: free_electrons(atom) for index, atom in atoms.items()}
        self.shells = {index: shell_electrons(atom) for index, atom in atoms.items()}
        self.bonds: dict[int, dict[int, float]] = {
            index: {b.GetOtherAtomIdx(index): b.GetBondTypeAsDouble() for b in atom.GetBonds()}
            for index, atom in atoms.items()
        }
        self.to_make = {(a, b) for a, b in goal.mapping.made if b not in self.bonds[a]}
        self.to_break = {(a, b) for a, b in goal.mapping.broken | goal.bridges if b in self.bonds[a]}
        self._hydrogens = [index for index in atoms if index not in self.surplus]
        self._onward = {
            True: {index: list(self._may_bond_to(index)) for index in atoms},
            False: {index: list(self._may_let_go(index)) for index in atoms},
        }
        self._visits = 0

    @property
    def to_do(self) -> int:
        return len(self.to_make) + len(self.to_break) + sum(map(abs, self.surplus.values()))

    def is_hydrogen(self, index: int) -> bool:
        return index not in self.surplus

    def _takes_hydrogen(self, index: int) -> bool:
        return self.is_hydrogen(index) or self.surplus[index] < 0 or self.elements[index] in _TRADES_PROTONS

    def _gives_hydrogen(self, index: int) -> bool:
        return self.is_hydrogen(index) or self.surplus[index] > 0 or self.elements[index] in _TRADES_PROTONS

    def _may_bond_to(self, index: int) -> Iterator[int]:
        if self.is_hydrogen(index):
            yield from (
                other for other in self.surplus if self._takes_hydrogen(other) and other not in self.bonds[index]
            )
            yield from (other for other in self._hydrogens if other != index and other not in self.bonds[index])
            return
        yield from (other for other, order in self.bonds[index].items() if other in self.surplus and order < 3)
        yield from (far_end(bond, index) for bond in self.to_make if index in bond)
        yield from (far_end(bond, index) for bond in self.goal.bridges - self.to_break if index in bond)
        if self._takes_hydrogen(index):
            yield from (hydrogen for hydrogen in self._hydrogens if index not in self.bonds[hydrogen])

    def _may_let_go(self, index: int) -> Iterator[int]:
        for other, order in self.bonds[index].items():
            if other not in self.elements:
                continue
            if self.is_hydrogen(index) or self.is_hydrogen(other):
                if self._gives_hydrogen(index) and self._gives_hydrogen(other):
                    yield other
            elif order > 1 or (min(index, other), max(index, other)) in self.to_break:
                yield other

    def candidates(self, radical: bool) -> Iterator[CandidatePath]:
        """Every path that could be one step. The engine has the last word on each."""
        for start in self.elements:
            for breaks_first in (False, True):
                if breaks_first or self.free[start] >= (1 if radical else 2):
                    for atoms in self._walk((start,), making=not breaks_first):
                        path = ElectronPath(atoms, breaks_first, radical)
                        if self._can_end(path) and is_concerted(self, path):
                            yield CandidatePath(path, self._to_do_after(path))

    def polar_and_radical_candidates(self, has_radical: bool) -> Iterator[CandidatePath]:
        yield from self.candidates(radical=False)
        if has_radical:
            yield from self.candidates(radical=True)

    def _walk(self, atoms: tuple[int, ...], making: bool) -> Iterator[tuple[int, ...]]:
        self._visits += 1
        if len(atoms) == _LONGEST or self._visits > _MAX_VISITS:
            return
        for node in self._onward[making][atoms[-1]]:
            if node not in atoms:
                if not self.is_hydrogen(node) or self._has_room_for(node, atoms):
                    yield (*atoms, node)
                    yield from self._walk((*atoms, node), not making)
            elif not making and self._leaves_by_double_bond(atoms, node):
                yield (*atoms, node)
            elif len(atoms) >= 3 and node != atoms[-2]:
                if node == atoms[0] and (atoms[1] != atoms[-1] or len(atoms) == 3):
                    yield (*atoms, node)
                if node == atoms[-3] and len(set(atoms)) == len(atoms) and not self.is_hydrogen(node):
                    if node != atoms[0]:
                        yield (*atoms, node)
                    yield from self._walk((*atoms, node), not making)

    def _leaves_by_double_bond(self, atoms: tuple[int, ...], group: int) -> bool:
        """The path came in by the π bond and, after a loop, goes out by the σ bond: N₂ from an azide written N=N=N."""
        if len(atoms) < 5 or atoms[-1] != atoms[-4] or group != atoms[-5]:
            return False
        return self.bonds[group].get(atoms[-1]) == 2 and (min(group, atoms[-1]), max(group, atoms[-1])) in self.to_break

    def _has_room_for(self, hydrogen: int, atoms: tuple[int, ...]) -> bool:
        """A step moves one hydrogen, unless it makes or splits H₂."""
        others = [node for node in atoms if self.is_hydrogen(node)]
        return not others or others == [atoms[-1]]

    def _can_end(self, path: ElectronPath) -> bool:
        first, last = path.atoms[0], path.atoms[-1]
        ends_by_making = (len(path.atoms) % 2 == 0) != path.breaks_first
        if first == last:
            return not path.radical and (path.breaks_first or ends_by_making)
        if path.radical:
            return not ends_by_making or self.free[last] >= 1
        if path.breaks_first and self.elements[first] in _NEVER_LEFT_A_SEXTET and self.shells[first] <= OCTET:
            return False
        if ends_by_making:
            return self._has_empty_orbital(last) or last in path.atoms[:-1]
        return not self.is_hydrogen(last)

    def _has_empty_orbital(self, index: int) -> bool:
        if self.elements[index] in _KEEPS_TO_OCTET and self.shells[index] == OCTET:
            return index in self.goal.hypervalent
        return self.shells[index] + 2 <= shell_capacity(self.elements[index])

    def _to_do_after(self, path: ElectronPath) -> int:
        surplus, done = dict(self.surplus), 0
        for (a, b), made in path.bonds():
            if self.is_hydrogen(a) != self.is_hydrogen(b):
                surplus[b if self.is_hydrogen(a) else a] += 1 if made else -1
            elif not self.is_hydrogen(a) and self.bonds[a].get(b, 0) == (0 if made else 1):
                done += -1 if made and (min(a, b), max(a, b)) in self.goal.bridges else 1
        if self._leaves_by_double_bond(path.atoms[:-1], path.atoms[-1]):
            done += 1
        return len(self.to_make) + len(self.to_break) - done + sum(map(abs, surplus.values()))
