"""A whole mechanism for an overall reaction."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ..steps.step import Step


class HeldBack(NamedTuple):
    """A recorded molecule that cannot have been there at the start, as water cannot beside butyllithium."""

    smiles: str
    enters: int | None  # the index of the step at which it goes in, if one needs it


@dataclass(frozen=True)
class Explanation:
    """Each step is in its whole flask. A further equivalent of a reagent joins at the step that needs it."""

    steps: tuple[Step, ...]
    added: tuple[str, ...]  # what the record left out, as SMILES
    template: str | None  # None if a search found the steps
    product: str
    workup_from: int  # the index of the first step of the work-up, or the number of steps if there is none
    held_back: tuple[HeldBack, ...] = ()
    conditions: str = ""  # `hν` for a photochemical reaction

    def steps_as_recorded(self) -> list[Step]:
        """With nothing held back, which is how a model meets a patent's flask."""
        return [
            beside(step, [held.smiles for held in self.held_back if held.enters is None or held.enters > number])
            for number, step in enumerate(self.steps)
        ]


def beside(step: Step, spectators: Iterable[str]) -> Step:
    extra = "".join(f".{smiles}" for smiles in spectators)
    return Step(step.reactants + extra, step.products + extra, step.arrows)
