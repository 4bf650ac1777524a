"""Next steps from a project's current models."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rdkit import Chem

from ..curate.checks.valence import impossible_atom
from ..curate.errors import CurlyarrowError
from ..curate.molecules.electrons import has_unpaired_electron
from ..curate.molecules.smiles import read_smiles
from ..curate.steps.step import reactants_of
from ..curate.vocabulary import Mode
from .model import Model, Prediction
from .registry import KINDS, current_models

_CHUNK = 256


class Outcome(NamedTuple):
    reactants: str
    mode: str | None
    predictions: list[Prediction]
    error: str | None = None


class Predictor:
    def __init__(self, root: Path, model: str = KINDS[0], device: str = "auto") -> None:
        self._saved = current_models(root, model)
        self._device = device
        self._loaded: dict[str, Model] = {}

    def predict(self, mixtures: Iterable[str], top: int = 10, mode: Mode | None = None) -> Iterator[Outcome]:
        """One outcome per mixture, in order; one that cannot be read has an `error`."""
        if mode and mode not in self._saved:
            raise CurlyarrowError(f"There is no {mode} model: import {mode} steps and run `curlyarrow train`.")
        remaining = iter(mixtures)
        while chunk := list(islice(remaining, _CHUNK)):
            outcomes: dict[int, Outcome] = {}
            by_mode: dict[str, dict[int, Chem.Mol]] = {}
            for i, text in enumerate(chunk):
                try:
                    mol = _read_mixture(text)
                except CurlyarrowError as error:
                    outcomes[i] = Outcome(text, None, [], str(error))
                else:
                    by_mode.setdefault(mode or self._likely_mode(mol), {})[i] = mol
            for used, mols in by_mode.items():
                if used not in self._loaded:
                    self._loaded[used] = self._saved[used].load(self._device)
                for i, predictions in zip(mols, self._loaded[used].predict(list(mols.values()), top), strict=True):
                    outcomes[i] = Outcome(chunk[i], used, predictions)
            yield from (outcomes[i] for i in range(len(chunk)))

    def _likely_mode(self, mol: Chem.Mol) -> str:
        if Mode.RADICAL in self._saved and any(map(has_unpaired_electron, mol.GetAtoms())):
            return Mode.RADICAL
        return next(mode for mode in Mode if mode in self._saved)


def _read_mixture(text: str) -> Chem.Mol:
    mol = read_smiles(reactants_of(text))
    if found := impossible_atom(mol):
        raise CurlyarrowError(f"In '{text[:60]}', {found[1]}")
    return mol
