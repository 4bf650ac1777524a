"""Spectators that would not stand by."""

from collections.abc import Iterator
from functools import lru_cache

from ..describe.labels import Labels
from ..molecules.acidity import acid_strength, base_strength, pka_by_atom
from ..molecules.electrons import atom_name
from ..molecules.smiles import read_smiles, same_molecule, smarts
from ..molecules.tables import PatternTable
from ..steps.step import Step
from .findings import Finding, refs

_PLAINLY = 12  # pKa units, far beyond the table's own error
_STRONG_BASE = 15
_EAGER_ELECTROPHILE = "[$([CX3](=O)[Cl,Br]),$([CX4;!H0]OS(=O)(=O)C(F)(F)F),$([CX3+]([#6])[#6])]"


@lru_cache(maxsize=4096)
def _strengths(spectator: str, acids: PatternTable) -> tuple[float, float, bool]:
    """The pKa of its best acid and best base, and whether it is among the most reactive electrophiles."""
    mol = read_smiles(spectator)
    acid = min(pka_by_atom(mol, "acids", acids).values(), default=float("inf"))
    base = max(pka_by_atom(mol, "bases", acids).values(), default=float("-inf"))
    return acid, base, mol.HasSubstructMatch(smarts(_EAGER_ELECTROPHILE))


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
    acidity = None
    if sink.GetAtomicNum() == 1:
        acidity = acid_strength(mol, step.reactant_atoms[labels.sink.atoms[-1]].GetIdx(), acids)
    ordinary_sink = sink.GetAtomicNum() == 6 and not sink.GetFormalCharge() and labels.sink.kind != "empty"
    for spectator in dict.fromkeys(spectators):
        acid, base, eager = _strengths(spectator, acids)
        if basicity >= _STRONG_BASE and acid <= min(basicity, basicity if acidity is None else acidity) - _PLAINLY:
            message = f"The spectator {spectator} is acidic enough to quench the source, {atom_name(source)}, first."
            yield Finding("spectator-competes", message, refs("reactants", [source]))
        elif base >= max(_STRONG_BASE, basicity + _PLAINLY):
            message = f"The spectator {spectator} is a far stronger base than the source, {atom_name(source)}."
            yield Finding("spectator-competes", message, refs("reactants", [source]))
        elif eager and ordinary_sink and (sink.GetIdx(),) not in mol.GetSubstructMatches(smarts(_EAGER_ELECTROPHILE)):
            message = f"The spectator {spectator} is a far stronger electrophile than the sink, {atom_name(sink)}."
            yield Finding("spectator-competes", message, refs("reactants", [sink]))
