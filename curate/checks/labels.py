"""Source and sink labels that come with a step, set against its arrows."""

from collections.abc import Iterator

from rdkit import Chem

from ..describe.labels import SINK_KINDS, SOURCE_KINDS, Labels, Orbital, orbitals_on_arrows
from ..errors import UnreadableError
from ..molecules.smiles import flat_spelling, mapped_atoms, read_smiles, remapped
from ..steps.step import Step
from .findings import Finding


def apply_labels(step: Step, derived: Labels, source: str | None, sink: str | None) -> tuple[Labels, list[Finding]]:
    """A given label wins if the arrows use that orbital in that role. If not, the derived one stands."""
    labels, findings = list(derived), []
    for role, (name, given) in enumerate((("source", source), ("sink", sink))):
        if not given:
            continue
        possible = [derived[role], *orbitals_on_arrows(step)[role]]
        try:
            labels[role] = next(_matching(step, given, possible, (SOURCE_KINDS, SINK_KINDS)[role]))
        except UnreadableError as error:
            findings.append(Finding("label-mismatch", f"The {name} label cannot be read. {error}"))
        except StopIteration:
            message = f"The {name} is labelled {given}, but the arrows make it {derived[role]}."
            findings.append(Finding("label-mismatch", message))
    return Labels(*labels), findings


def _matching(step: Step, given: str, possible: list[Orbital], kinds: tuple[str, ...]) -> Iterator[Orbital]:
    """A label is an orbital, a map number, or the molecule with that one atom mapped, as PMechDB's authors write it."""
    if given.isdecimal():
        return (orbital for orbital in possible if str(orbital.atoms[0]) == given)
    if "[" not in given:
        return iter({Orbital.parse(given, kinds)} & set(possible))
    mol = read_smiles(given)
    marked = _flat_molecules(mol, [atom.GetIdx() for atom in mapped_atoms(mol)])
    return (
        orbital
        for orbital in possible
        if marked and marked <= _flat_molecules(step.reactant_mol, [step.reactant_atoms[orbital.atoms[0]].GetIdx()])
    )


def _flat_molecules(mol: Chem.Mol, marked: list[int]) -> set[str]:
    return {smiles for smiles in flat_spelling(remapped(mol, dict.fromkeys(marked, 1)))[0].split(".") if ":" in smiles}
