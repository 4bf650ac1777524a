"""Spectators that would not stand by."""

import math
from collections.abc import Iterator
from functools import lru_cache

from ..describe.labels import Labels
from ..molecules.acidity import acid_strength, base_strength, pka_by_atom
from ..molecules.electrons import atom_name
from ..molecules.smiles import read_smiles, same_molecule, smarts
from ..molecules.tables import PatternTable, starts_at
from ..steps.step import Step
from .findings import Finding, refs

_PLAINLY = 12  # pKa units, far beyond the table's own error
_STRONG_BASE = 15
_EAGER_ELECTROPHILE = "[$([CX3](=O)[Cl,Br]),$([CX4;!H0]OS(=O)(=O)C(F)(F)F),$([CX3+]([#6])[#6])]"


@lru_cache(maxsize=4096)
def _lowest_pka(spectator: str, acids: PatternTable) -> float:
    return min(pka_by_atom(read_smiles(spectator), "acids", acids).values(), default=math.inf)


@lru_cache(maxsize=4096)
def _highest_basicity(spectator: str, acids: PatternTable) -> float:
    return max(pka_by_atom(read_smiles(spectator), "bases", acids).values(), default=-math.inf)


@lru_cache(maxsize=4096)
def _is_eager_electrophile(spectator: str) -> bool:
    return bool(read_smiles(spectator).HasSubstructMatch(smarts(_EAGER_ELECTROPHILE)))


def check_competition(
    step: Step, labels: Labels, spectators: tuple[str, ...], acids: PatternTable
) -> Iterator[Finding]:
    """Only what the rough table makes plain: a base that would be quenched first, or a far stronger rival."""
    if not spectators:
        return
    mol = step.reactant_mol
    source, sink = (step.reactant_atoms[orbital.atoms[0]] for orbital in labels)
    if same_molecule(mol, source.GetIdx(), sink.GetIdx()):  # faster than any encounter with a spectator
        return
    basicity = base_strength(mol, source.GetIdx(), acids)
    if basicity is None:
        return
    quenching_pka = -math.inf  # a spectator this acidic would take the source first
    if basicity >= _STRONG_BASE:
        takes_proton = sink.GetAtomicNum() == 1
        carrier = step.reactant_atoms[labels.sink.atoms[-1]].GetIdx()
        acidity = acid_strength(mol, carrier, acids) if takes_proton else None
        quenching_pka = (basicity if acidity is None else min(basicity, acidity)) - _PLAINLY
    ordinary_sink = sink.GetAtomicNum() == 6 and not sink.GetFormalCharge() and labels.sink.kind != "empty"
    for spectator in dict.fromkeys(spectators):
        if quenching_pka >= acids.lowest and _lowest_pka(spectator, acids) <= quenching_pka:
            message = f"The spectator {spectator} is acidic enough to quench the source, {atom_name(source)}, first."
            yield Finding("spectator-competes", message, refs("reactants", [source]))
        elif _highest_basicity(spectator, acids) >= max(_STRONG_BASE, basicity + _PLAINLY):
            message = f"The spectator {spectator} is a far stronger base than the source, {atom_name(source)}."
            yield Finding("spectator-competes", message, refs("reactants", [source]))
        elif (
            ordinary_sink
            and _is_eager_electrophile(spectator)
            and not starts_at(mol, smarts(_EAGER_ELECTROPHILE), sink.GetIdx())
        ):
            message = f"The spectator {spectator} is a far stronger electrophile than the sink, {atom_name(sink)}."
            yield Finding("spectator-competes", message, refs("reactants", [sink]))
