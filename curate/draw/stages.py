"""Following molecules, and their atoms, through the steps of a mechanism."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from itertools import count
from typing import NamedTuple

from rdkit import Chem
from rdkit.Chem import rdMolHash

from ..checks.findings import AtomRef, Side
from ..checks.maps import arrows_are_placed
from ..molecules.smiles import flat_spelling, mapped_atoms, molecules_of, traced
from ..steps.arrows import Arrows
from ..steps.engine import ArrowError, kekule_form_for, push
from ..steps.step import OverallReaction, Reaction, Step
from .molecule import Molecule
from .skeleton import shared_skeleton

_MOST_OF_A_MOLECULE = 0.7  # the share of atoms that makes one molecule a relative of another
_LARGEST_TRIVIAL_MOLECULE = 2  # heavy atoms: water, methanol, a halide


class Link(Enum):
    """How a step follows from the one before."""

    NONE = auto()  # it starts afresh
    CARRIED = auto()  # from the very products
    RESONANCE = auto()  # from another Lewis structure of one
    GAP = auto()  # from a relative of one, so steps are left out


@dataclass(frozen=True)
class Stage:
    """One step. Atoms are named by id throughout."""

    reactants: list[Molecule]
    products: list[Molecule]
    spectators: list[Molecule]
    arrows: Arrows
    double_bonds: set[frozenset[int]]  # of the Kekulé form in which the arrows are read, if they touch a ring's bonds
    link: Link
    carried: dict[Molecule, Molecule]  # the reactants that the step before made, each with that product
    relative: Molecule | None  # the earlier product that a gap or a resonance arrow leads from
    traced: bool  # whether the arrows give the products, so that it is known which atoms do not change
    mapped: dict[int, int]  # the reactants' ids by map number
    ringed: dict[AtomRef, int]

    def ringed_on(self, side: Side) -> dict[int, AtomRef]:
        return {atom: ref for ref, atom in self.ringed.items() if ref.side == side}


class _Sequel(NamedTuple):
    link: Link
    carried: dict[Molecule, Molecule]
    relative: Molecule | None
    earlier_ids: dict[int, int]  # those that the reactants' atoms had when they were made


def stages_of(steps: Sequence[Reaction], ringed: Sequence[AtomRef] = ()) -> list[Stage]:
    stages: list[Stage] = []
    new_ids = count()
    made: list[Molecule] = []  # the products that no later step has used
    for step in steps:
        stages.append(_stage(step, ringed, new_ids, made, stages[-1] if stages else None))
        made += stages[-1].products
    return stages


def molecules_in(mixture: Chem.Mol, ids: Sequence[int]) -> list[Molecule]:
    return [Molecule(part, [ids[index] for index in atoms]) for part, atoms in molecules_of(mixture)]


def double_bonds_for(mol: Chem.Mol, arrows: Arrows, ids: Sequence[int]) -> set[frozenset[int]]:
    """The arrows are by atom index."""
    sites = [site for arrow in arrows for site in (arrow.source, arrow.target) if len(site) == 2]
    bonds = (mol.GetBondBetweenAtoms(*site) for site in sites)
    if not any(bond and bond.GetIsAromatic() for bond in bonds):
        return set()
    pairs = Molecule(kekule_form_for(mol, arrows), list(ids)).matches("*=*")
    return {frozenset((ids[a], ids[b])) for a, b in pairs}


def _stage(
    step: Reaction, ringed: Sequence[AtomRef], new_ids: Iterator[int], made: list[Molecule], last: Stage | None
) -> Stage:
    touched = step.touched if isinstance(step, Step) else set()
    shown = touched | {ref.map for ref in ringed if ref.map}
    before, written_before, index = _displayed(step.reactant_mol, shown)
    after, written_after, product_index = _displayed(step.product_mol, shown)
    arrows: Arrows = ()
    if isinstance(step, Step) and arrows_are_placed(step):
        in_order = step.paths[0].arrows() if step.paths else step.arrows
        arrows = tuple(arrow.renumbered(index) for arrow in in_order)

    ids = [next(new_ids) for _ in written_before]
    came_from = {place: index[number] for number, place in product_index.items() if number in index}
    by_arrows = _traced_by_arrows(before, arrows, after)
    came_from = by_arrows or came_from
    product_ids = [ids[came_from[i]] if i in came_from else next(new_ids) for i in range(len(written_after))]
    reactants, products = molecules_in(before, ids), molecules_in(after, product_ids)
    active = {ids[index[n]] for n in touched & index.keys()}
    active |= {product_ids[product_index[n]] for n in touched & product_index.keys()}
    spectators = _take_spectators(reactants, products, active)
    if isinstance(step, OverallReaction):
        spectators += molecules_in(step.reagent_mol, [next(new_ids) for _ in range(step.reagent_mol.GetNumAtoms())])

    if not by_arrows:
        guessed = _guessed_origins(reactants, products, new_ids)
        products = [_with_ids(product, guessed) for product in products]
        product_ids = [guessed.get(atom, atom) for atom in product_ids]

    link, carried, relative, earlier_ids = _follow(reactants, spectators, made, last)
    renamed = {molecule: _with_ids(molecule, earlier_ids) for molecule in reactants + products}
    ids, product_ids = ([earlier_ids.get(old, old) for old in side] for side in (ids, product_ids))
    written = {
        "reactants": dict(zip(written_before, ids, strict=True)),
        "products": dict(zip(written_after, product_ids, strict=True)),
    }
    return Stage(
        [renamed[molecule] for molecule in reactants],
        [renamed[molecule] for molecule in products],
        spectators,
        tuple(arrow.renumbered(dict(enumerate(ids))) for arrow in arrows),
        double_bonds_for(before, arrows, ids),
        link,
        {renamed[reactant]: product for reactant, product in carried.items()},
        relative,
        bool(by_arrows),
        {number: ids[place] for number, place in index.items()},
        {ref: written[ref.side][ref.index] for ref in ringed if ref.index in written[ref.side]},
    )


def _with_ids(molecule: Molecule, ids: dict[int, int]) -> Molecule:
    return Molecule(molecule.mol, [ids.get(old, old) for old in molecule.ids])


def _displayed(mol: Chem.Mol, shown: set[int]) -> tuple[Chem.Mol, list[int], dict[int, int]]:
    """With only the maps, and so the hydrogens, that matter; each atom's index as written; and the indices by map."""
    maps = {atom.GetIdx(): number for atom in mapped_atoms(mol) if (number := atom.GetAtomMapNum()) in shown}
    copy, origin = traced(mol, maps)
    return copy, origin, {maps[old]: index for index, old in enumerate(origin) if old in maps}


def _traced_by_arrows(before: Chem.Mol, arrows: Arrows, after: Chem.Mol) -> dict[int, int]:
    """The reactant atom that each product atom was, if the arrows give these products."""
    with suppress(ArrowError):
        (expected, ours), (recorded, theirs) = flat_spelling(push(before, arrows)), flat_spelling(after)
        if expected == recorded:
            return dict(zip(theirs, ours, strict=True))
    return {}


def _guessed_origins(reactants: list[Molecule], products: list[Molecule], new_ids: Iterator[int]) -> dict[int, int]:
    """New ids by which the largest product lies as the largest reactant does, where no arrows say how."""
    shared = shared_skeleton(max(products, key=len), max(reactants, key=len))
    return {atom: next(new_ids) for atom in shared.values()} | shared


def _take_spectators(reactants: list[Molecule], products: list[Molecule], active: set[int]) -> list[Molecule]:
    spectators = []
    for reactant in [molecule for molecule in reactants if active.isdisjoint(molecule.ids)]:
        idle = (product for product in products if active.isdisjoint(product.ids))
        twin = next((product for product in idle if product.smiles == reactant.smiles), None)
        if twin and len(reactants) > 1 and len(products) > 1:
            reactants.remove(reactant)
            products.remove(twin)
            spectators.append(reactant)
    return spectators


def _follow(reactants: list[Molecule], spectators: list[Molecule], made: list[Molecule], last: Stage | None) -> _Sequel:
    """Takes from `made` the molecules that these reactants are."""
    if not last:
        return _Sequel(Link.NONE, {}, None, {})
    carried: dict[Molecule, Molecule] = {}
    ids: dict[int, int] = {}
    for reactant in reactants:
        if same := next((product for product in reversed(made) if product.smiles == reactant.smiles), None):
            made.remove(same)
            ids.update(zip(reactant.spelling[1], same.spelling[1], strict=True))
            if same in last.products:
                carried[reactant] = same

    # A carried water must not hide that the substrate itself has changed in between.
    largest = max((len(product.plain) for product in carried.values()), default=0)
    standing_by = {molecule.smiles for molecule in spectators + last.spectators}

    def stray(molecule: Molecule) -> bool:
        return len(molecule.plain) > largest and molecule.smiles not in standing_by

    arrivals = [molecule for molecule in reactants if molecule.plain.ids[0] not in ids and stray(molecule)]
    leavers = [molecule for molecule in last.products if molecule in made and stray(molecule)]
    pairs = [(_common_core(new.plain, old.plain, whole=bool(carried)), new, old) for new in arrivals for old in leavers]
    if not any(shared for shared, _, _ in pairs):
        if not carried or (pairs and largest <= _LARGEST_TRIVIAL_MOLECULE):
            return _Sequel(Link.NONE, {}, None, ids)
        return _Sequel(Link.CARRIED, carried, None, ids)
    shared, new, old = max(pairs, key=lambda pair: len(pair[0]))
    made.remove(old)
    return _Sequel(Link.RESONANCE if _resonate(new.plain, old.plain) else Link.GAP, {}, old, ids | shared)


def _common_core(new: Molecule, old: Molecule, whole: bool) -> dict[int, int]:
    """Only if it is the whole of each, or else most."""
    size = max(len(new), len(old))
    needed = size if whole else _MOST_OF_A_MOLECULE * size
    shared = shared_skeleton(new, old) if min(len(new), len(old)) >= needed else {}
    return shared if len(shared) >= needed else {}


def _resonate(new: Molecule, old: Molecule) -> bool:
    """The same atoms and hydrogens in the same places, with the electrons drawn differently."""
    skeletons = {rdMolHash.MolHash(molecule.mol, rdMolHash.HashFunction.Mesomer) for molecule in (new, old)}
    return len(skeletons) == 1 and flat_spelling(new.mol)[0] != flat_spelling(old.mol)[0]
