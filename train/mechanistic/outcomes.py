"""What an electron path makes of a mixture.

Only the molecules that take part go to the engine and the checks, and their outcome is kept: from one mixture of a
search to the next, most molecules, and so most paths, are the same.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from rdkit import Chem

from ...curate.checks.findings import Finding
from ...curate.checks.plausibility.judge import Judgement, implausibilities, weigh
from ...curate.checks.species import Rules, default_rules
from ...curate.errors import UnreadableError
from ...curate.molecules.electrons import names_atom_by_place
from ...curate.molecules.smiles import read_smiles, remapped
from ...curate.molecules.stereo import has_stereo
from ...curate.steps.arrows import Arrow, Arrows
from ...curate.steps.engine import ArrowError
from ...curate.steps.moves import Move, Place
from ...curate.steps.paths import ElectronPath
from ...curate.steps.step import Step
from .graph import PathKind
from .sites import places
from .spelling import OrderedSmiles, spelled_step

_ODD_AROMATIC_ATOM = re.compile(r"\[(?!nH?\+?\]|[no]-\]|[os]\+\])\d*[a-z]")
_REMEMBERED = 1024  # molecules and outcomes, at some 50 kB each: about as many as one search meets


class _Reactants:
    """One molecule, or the few that a path runs through."""

    def __init__(self, smiles: str) -> None:
        self.mol = remapped(read_smiles(smiles), {})
        self.size: int = self.mol.GetNumAtoms()
        molecules = smiles.split(".")
        self.spelling: OrderedSmiles = (
            OrderedSmiles.joined(_reactants(each).spelling for each in molecules)
            if molecules[1:]
            else OrderedSmiles.of(self.mol)
        )

    @cached_property
    def places(self) -> list[list[tuple[Place, float]]]:
        return places(self.mol)

    @cached_property
    def symmetry(self) -> list[int]:
        return list(Chem.CanonicalRankAtoms(self.mol, breakTies=False))

    @cached_property
    def is_never_idle(self) -> bool:
        """Such as a strong acid: what a step may make depends on its being there."""
        return any(rule.may_clash_with(self.mol) for rule in default_rules().species)


_reactants = lru_cache(_REMEMBERED)(_Reactants)


@dataclass(frozen=True)
class PathResult:
    """Of the molecules that take part."""

    move: Move  # whose reactants are its own copy
    reactants: OrderedSmiles
    products: OrderedSmiles

    @cached_property
    def judgement(self) -> Judgement:
        for index, number in self.move.maps().items():  # by which the messages name the atoms
            self.move.reactants.GetAtomWithIdx(index).SetAtomMapNum(number)
        return weigh(self.move, default_rules())


@dataclass(frozen=True)
class PathStep:
    """A step of a whole mixture."""

    outcome: PathResult
    spectators: tuple[str, ...]

    @property
    def products(self) -> str:
        return ".".join(sorted((*self.outcome.products.smiles.split("."), *self.spectators)))

    @property
    def changes_nothing(self) -> bool:
        return self.outcome.products.smiles == self.outcome.reactants.smiles

    @cached_property
    def _sides(self) -> tuple[str, str, Arrows]:
        core = spelled_step(self.outcome.move, self.outcome.reactants, self.outcome.products)
        return ".".join((core.reactants, *self.spectators)), ".".join((core.products, *self.spectators)), core.arrows

    def step(self) -> Step:
        return Step(*self._sides)

    def findings(self, rules: Rules) -> tuple[Finding, ...]:
        """As `implausibilities` gives them for the step, which is judged again only where it must be."""
        if rules != default_rules():
            return implausibilities(self.step(), rules)
        if (judgement := self.outcome.judgement).plausible:
            return ()
        step, maps, found = self.step(), self.outcome.move.maps(), []
        for doubt in judgement.doubts:
            if names_atom_by_place(doubt.message) or not maps.keys() >= set(doubt.atoms):
                return implausibilities(step, rules)
            found.append(doubt.finding(step.reactant_atoms[maps[index]] for index in doubt.atoms))
        return *found, *judgement.species_findings(step)


class Choice(NamedTuple):
    """An atom or a hydrogen that a site may stand for."""

    molecule: int
    place: Place  # within that molecule
    share: float
    symmetry_class: tuple[str, int, bool]


class Mixture:
    """Its sites count through its molecules in the order written."""

    def __init__(self, smiles: str) -> None:
        self._texts = smiles.split(".")
        self._molecules = list(map(_reactants, self._texts))
        self._sites = [(number, site) for number, molecule in enumerate(self._molecules) for site in molecule.places]
        self._choices: dict[int, list[Choice]] = {}
        self._never_idle = {number for number, molecule in enumerate(self._molecules) if molecule.is_never_idle}

    def choices(self, site: int) -> list[Choice]:
        if site not in self._choices:
            number, shares = self._sites[site]
            text, symmetry = self._texts[number], self._molecules[number].symmetry
            self._choices[site] = [
                Choice(number, place, share, (text, symmetry[place.atom], place.hydrogen)) for place, share in shares
            ]
        return self._choices[site]

    def follow(self, route: Sequence[Choice], kind: PathKind) -> PathStep | None:
        """None if the electrons cannot go that way."""
        taking_part = self._never_idle.union(choice.molecule for choice in route)
        first_atom, atoms, spectators = {}, 0, []
        for number, molecule in enumerate(self._molecules):
            if number in taking_part:
                first_atom[number] = atoms
                atoms += molecule.size
            else:
                spectators.append(molecule.spelling.smiles)
        path = tuple(Place(first_atom[number] + atom, hydrogen) for number, (atom, hydrogen), _, _ in route)
        outcome = _outcome(".".join(self._texts[number] for number in first_atom), path, kind)
        return PathStep(outcome, tuple(spectators)) if outcome else None


@lru_cache(_REMEMBERED)
def _outcome(smiles: str, route: tuple[Place, ...], kind: PathKind) -> PathResult | None:
    reactants = _reactants(smiles)
    try:
        move = _move(reactants.mol, route, kind)
    except ArrowError:
        return None
    products = products_of(move)
    return PathResult(move, reactants.spelling, products) if products else None


def _move(mol: Chem.Mol, route: Sequence[Place], kind: PathKind) -> Move:
    if kind < PathKind.TRANSFER_FIRST:
        return Move.along(mol, route, kind.breaks_first, kind.is_radical)
    if any(place.hydrogen for place in route):
        raise ArrowError("arrow-jumps", "A bound hydrogen takes no part in an electron transfer.", ())
    atoms = tuple(place.atom for place in route)
    (donor, acceptor), others = (atoms[:2], atoms[1:]) if kind == PathKind.TRANSFER_FIRST else (atoms[-2:], atoms[:-1])
    following = ElectronPath(others, breaks_first=True, radical=True).arrows() if len(others) > 1 else ()
    return Move.by(Chem.Mol(mol), (Arrow((donor,), (acceptor,), electrons=1), *following))


def products_of(move: Move) -> OrderedSmiles | None:
    """Of unmapped molecules. None for the odd rings, such as a pyridine dication, that RDKit cannot read back."""
    mol = move.products
    is_plain = mol.GetNumHeavyAtoms() == mol.GetNumAtoms() and not has_stereo(mol)  # which spares a copy
    products = OrderedSmiles.of(mol if is_plain else remapped(mol, {}))
    if _ODD_AROMATIC_ATOM.search(products.smiles):
        try:
            read_smiles(products.smiles)
        except UnreadableError:
            return None
    return products
