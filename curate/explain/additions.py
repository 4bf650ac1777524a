"""Keeping what was added later out of the steps that come before it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ..errors import InvalidError
from ..molecules.smiles import molecules_of, plain_smiles
from ..spectators.edit import remove_spectator
from ..steps.step import Step
from .explanation import Explanation, HeldBack
from .salts import as_ions


def with_later_additions(explanation: Explanation, flask: str, additions: Sequence[str]) -> Explanation:
    """Of a mechanism for all of them together. An addition goes in just before it, or one after it, first reacts."""
    stages = [as_ions(stage).split(".") for stage in (flask, *additions)]
    reacting = list(map(_reacting_molecules, explanation.steps))
    steps, held = list(explanation.steps), {each.smiles: each for each in explanation.held_back}
    enters = len(steps)
    for number in reversed(range(1, len(stages))):
        earlier = {molecule for stage in stages[:number] for molecule in stage}
        new = [molecule for molecule in stages[number] if molecule not in earlier]
        enters = next((index for index in range(enters) if not reacting[index].isdisjoint(new)), enters)
        if not enters:
            break
        for molecule in new:
            steps[:enters] = [_without(step, molecule) for step in steps[:enters]]
            held.setdefault(molecule, HeldBack(molecule, enters if enters < len(steps) else None))
    return replace(explanation, steps=tuple(steps), held_back=tuple(held.values()))


def _reacting_molecules(step: Step) -> set[str]:
    touched = {step.reactant_atoms[number].GetIdx() for number in step.touched}
    return {plain_smiles(mol) for mol, atoms in molecules_of(step.reactant_mol) if not touched.isdisjoint(atoms)}


def _without(step: Step, molecule: str) -> Step:
    with suppress(InvalidError):  # the mechanism holds it back already
        bare = remove_spectator(step, molecule)
        assert isinstance(bare, Step)
        return bare
    return step
