"""What every trained model offers."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from rdkit import Chem


class Prediction(NamedTuple):
    products: str  # canonical and unmapped, spectators included
    step: str  # the mapped reaction, a space, the arrows
    probability: float


class Model(Protocol):
    def predict(self, reactants: Sequence[Chem.Mol], top: int) -> list[list[Prediction]]:
        """For each mixture, the likeliest next steps, distinct by product and best first."""
