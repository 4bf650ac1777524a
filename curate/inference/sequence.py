"""Arrows that only work one after another, split into the steps that they draw."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from heapq import nsmallest
from itertools import pairwise
from typing import NamedTuple

from rdkit import Chem

from ..checks.maps import arrows_are_placed
from ..checks.plausibility.judge import weigh
from ..checks.species import Rules, default_rules
from ..molecules.smiles import flat_spelling, remapped, write_smiles
from ..steps.arrows import Arrow, Arrows
from ..steps.engine import ArrowError
from ..steps.moves import Move
from ..steps.paths import is_one_step
from ..steps.step import Step
from .habits import charge_cost

_LONGEST_STEP = 10  # arrows
_BEAM = 6  # ways kept of having used each number of arrows
_OUT_OF_TURN = 0.05  # the cost of each arrow passed over, against 1 for a step
_IDLE_STEP = 0.6  # and of a step that is mere resonance

Positions = tuple[int, ...]  # in the list of arrows


class _Progress(NamedTuple):
    cost: float
    moves: tuple[Move, ...]
    mol: Chem.Mol


def split_arrows(step: Step, rules: Rules | None = None) -> tuple[Step, ...] | None:
    """The fewest and most plausible steps that use every arrow once and end at the recorded products.

    Arrows that are one step already come back as that step. Each step holds the whole mixture and all its maps.
    The order written is kept if it can be. None if no order works.
    """
    if not step.arrows or not arrows_are_placed(step):
        return None
    target = _flat(step.product_mol)
    with suppress(ArrowError):
        if is_one_step(step.arrows) and _flat(step.outcome) == target:
            return (step,)
    found = None
    for groups in (_in_written_order, _in_any_order):
        rival = _best_split(step, groups, target, rules or default_rules())
        if rival and (not found or rival.cost < found.cost):
            found = rival
        if found and found.cost < len(found.moves) + _IDLE_STEP:  # there is little to improve on
            break
    return _as_steps(step, found.moves) if found else None


def _flat(mol: Chem.Mol) -> str:
    return flat_spelling(remapped(mol, {}))[0]


def _best_split(
    step: Step, groups: Callable[[Arrows, Positions], Iterator[Positions]], target: str, rules: Rules
) -> _Progress | None:
    arrows = step.indexed_arrows
    # By how many arrows are left, then by which.
    reached: list[dict[Positions, _Progress]] = [{} for _ in range(len(arrows) + 1)]
    reached[-1][tuple(range(len(arrows)))] = _Progress(0, (), step.reactant_mol)
    for level in reversed(reached[1:]):
        for left, progress in nsmallest(_BEAM, level.items(), key=lambda item: item[1].cost):
            for group in groups(arrows, left):
                if not is_one_step(chosen := tuple(arrows[position] for position in group)):
                    continue
                try:
                    move = Move.by(progress.mol, chosen)
                except ArrowError:
                    continue
                rest = tuple(position for position in left if position not in group)
                if not rest and _flat(move.products) != target:
                    continue
                cost = progress.cost + 1 + weigh(move, rules).penalty + _OUT_OF_TURN * left.index(min(group))
                cost += charge_cost(move, medium=0) + (0 if move.sigma_changes else _IDLE_STEP)
                if rest not in reached[len(rest)] or cost < reached[len(rest)][rest].cost:
                    reached[len(rest)][rest] = _Progress(cost, (*progress.moves, move), move.products)
    return reached[0].get(())


def _in_written_order(arrows: Arrows, left: Positions) -> Iterator[Positions]:
    for size in range(1, min(len(left), _LONGEST_STEP) + 1):
        yield left[:size]


def _in_any_order(arrows: Arrows, left: Positions) -> Iterator[Positions]:
    """Chains in which each arrow leaves the atom that the one before it reached."""
    chains: list[Positions] = [(position,) for position in left]
    seen = {frozenset(chain) for chain in chains}
    for chain in chains:  # it grows while it is read
        yield chain
        for position in left:
            longer = (*chain, position)
            fits = len(chain) < _LONGEST_STEP and _leads_to(arrows[chain[-1]], arrows[position])
            if fits and frozenset(longer) not in seen and len(chains) < _LONGEST_STEP * len(left):
                seen.add(frozenset(longer))
                chains.append(longer)


def _leads_to(first: Arrow, second: Arrow) -> bool:
    if first.electrons == 1:
        return set(first.source) == set(second.source) or set(first.target) == set(second.target)
    return bool((set(first.target) - set(first.source)) & (set(second.source) - set(second.target)))


def _as_steps(step: Step, moves: tuple[Move, ...]) -> tuple[Step, ...]:
    numbers = {atom.GetIdx(): number for number, atom in step.reactant_atoms.items()}
    sides = [step.reactants, *(write_smiles(move.products) for move in moves[:-1]), step.products]
    return tuple(
        replace(step, reactants=before, products=after, arrows=tuple(a.renumbered(numbers) for a in move.arrows))
        for (before, after), move in zip(pairwise(sides), moves, strict=True)
    )
