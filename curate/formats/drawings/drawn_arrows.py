"""The steps that a transition's curly arrows draw."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from rdkit import Chem

from ...inference.sequence import split_arrows
from ...inference.sides import as_steps
from ...molecules.likeness import species_key
from ...molecules.smiles import flat_spelling, mapped_atoms, molecules_of, read_smiles, remapped, write_smiles
from ...molecules.stereo_groups import grouped_molecules, groups_of
from ...steps.arrows import Arrows
from ...steps.engine import ArrowError
from ...steps.moves import Move
from ...steps.paths import is_one_step
from ...steps.step import Step, StereoGroups
from .page import linked_groups
from .snapping import Meaning, readings

_MOST_READINGS = 400  # put to the engine, at a fraction of a millisecond each
_EXACT, _MAIN_PRODUCT, _RESONANCE_FORM = range(3)  # how well the arrows give what is drawn next


def drawn_steps(sides: Step, choices: Sequence[Sequence[Meaning]], has_products: bool) -> list[Step] | None:
    """By the best reading of the arrows that gives the products, whose by-products need not be drawn."""
    index = {number: atom.GetIdx() for number, atom in sides.reactant_atoms.items()}
    mol = Chem.Mol(sides.reactant_mol)
    for atom in mapped_atoms(mol):
        atom.SetAtomMapNum(0)
    drawn = _flat_molecules(sides.product_mol)
    best: tuple[tuple[int, bool], list[Move]] | None = None
    for reading in islice(readings(choices), _MOST_READINGS):
        try:
            moves = list(_moves(mol, tuple(arrow.renumbered(index) for arrow in reading)))
        except ArrowError:
            continue
        fit = _fit(mol, moves[-1].products, drawn) if has_products else _EXACT
        if fit is None:
            continue
        rank = fit, not all(is_one_step(move.arrows) for move in moves)
        if not best or rank < best[0]:
            best = rank, moves
        if rank == (_EXACT, False):
            break
    return _as_steps(sides, best[1], has_products) if best else None


def separate_groups(arrows: Arrows) -> list[list[int]]:
    """The arrows' places, in groups that share no atom."""
    users: dict[int, list[int]] = {}
    for i, arrow in enumerate(arrows):
        for atom in arrow.source + arrow.target:
            users.setdefault(atom, []).append(i)
    return linked_groups(range(len(arrows)), users.values())


def _moves(mol: Chem.Mol, arrows: Arrows) -> Iterator[Move]:
    """Each group of arrows is a step, and they are taken in the order drawn."""
    for group in separate_groups(arrows):
        move = Move.by(mol, tuple(arrows[i] for i in group))
        mol = move.products
        yield move


def _flat_molecules(mol: Chem.Mol) -> Counter[str]:
    return Counter(_flat(mol).split("."))


def _flat(mol: Chem.Mol) -> str:
    bare = Chem.Mol(mol)
    Chem.RemoveStereochemistry(bare)
    return flat_spelling(remapped(bare, {}))[0]


def _fit(before: Chem.Mol, after: Chem.Mol, drawn: Counter[str]) -> int | None:
    """Beside the main product, a stage may hold the next step's reagents, and lack this one's by-products."""
    given, outcome = _flat_molecules(before), _flat_molecules(after)
    made, new = outcome - given, drawn - given
    if not made or not new:
        return _EXACT if made == new and not outcome - drawn else None
    if not made - drawn:
        return _EXACT
    for fit, spell in ((_MAIN_PRODUCT, str), (_RESONANCE_FORM, species_key)):
        if spell(max(made, key=_size)) in map(spell, new) or spell(max(new, key=_size)) in map(spell, made):
            return fit
    return None


def _size(smiles: str) -> int:
    return int(read_smiles(smiles).GetNumHeavyAtoms())


def _as_steps(sides: Step, moves: list[Move], has_products: bool) -> list[Step]:
    """A product that is drawn is taken as drawn, for the sake of its stereo."""
    drawn = [(_flat(part), part) for part, _ in molecules_of(sides.product_mol)] if has_products else []
    parts = []
    for part, _ in molecules_of(moves[-1].products):
        if twin := next((entry for entry in drawn if entry[0] == _flat(part)), None):
            drawn.remove(twin)
        parts.append(remapped(twin[1] if twin else part, {}))
    groups = None
    if sides.stereo_groups:
        made = (molecule for part in parts for molecule in grouped_molecules(part, groups_of(part)))
        groups = StereoGroups(sides.stereo_groups.given, tuple(made))
    steps = as_steps(moves, read_smiles(".".join(map(write_smiles, parts))))
    return [replace(own, stereo_groups=groups) for step in steps for own in split_arrows(step) or [step]]
