"""A whole mechanism for an overall reaction."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from ..metadata import MechanismPlace
from ..record import Record
from ..steps.step import Step
from .salts import as_ions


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

    def summary(self) -> str:
        """Where it comes from, and what it assumes."""
        route = self.template or "a route that the model found"
        parts = [route[0].upper() + route[1:] if route[0].isascii() else route]
        if self.added:
            parts.append(f"Added: {', '.join(self.added)}")
        if self.conditions:
            parts.append(f"Needs {self.conditions}")
        if held := dict.fromkeys(held.smiles for held in self.held_back):
            parts.append(f"Not there at the start: {', '.join(held)}")
        return ". ".join(parts) + "."

    def records(self, name: str, flask: str, origin: str, file: str, line: int = 0) -> list[Record]:
        """Its steps as one mechanism. What was added or held back stands as the overall reaction's reagents."""
        unused = Counter(held.smiles for held in self.held_back if held.enters is None)
        reactants = Counter(as_ions(flask).split(".")) - unused
        overall = f"{'.'.join(reactants.elements())}>{'.'.join([*self.added, *unused])}>{self.product}"
        about = {"origin": origin, "template": self.template or "", "conditions": self.conditions}
        stated = {field: value for field, value in about.items() if value}
        return [
            Record(str(step), file, line, metadata=stated | MechanismPlace(name, str(number), overall).fields())
            for number, step in enumerate(self.steps, 1)
        ]
