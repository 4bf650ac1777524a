"""Stereochemistry that the arrows do not account for."""

from collections.abc import Iterator

from rdkit import Chem

from ..molecules.electrons import atom_name
from ..molecules.smiles import flat_spelling, traced
from ..molecules.stereo import defined_centres, without_stereo_at
from ..steps.step import Step
from ..steps.stereospecific import Course
from ..wording import listed
from .findings import Finding, refs


def check_stereo(step: Step, outcome: Chem.Mol) -> Iterator[Finding]:
    """For an outcome that differs from the recorded products in stereo alone."""
    course = Course(step.reactant_mol, step.indexed_arrows, outcome)
    expected, origin = traced(without_stereo_at(outcome, course.tied_atoms()), {})  # `check_faces` judges those
    recorded, _ = traced(step.product_mol, {})
    partner = dict(zip(flat_spelling(recorded)[1], flat_spelling(expected)[1], strict=True))
    touched = {step.reactant_atoms[number].GetIdx() for number in step.touched}

    def finding(code: str, message: str, centres: set[int]) -> Finding:
        atoms = [step.reactant_mol.GetAtomWithIdx(origin[centre]) for centre in sorted(centres)]
        return Finding(code, message.format(listed(map(atom_name, atoms))), refs("reactants", atoms))

    def agrees(ignoring: set[int]) -> bool:
        return bool(recorded.HasSubstructMatch(without_stereo_at(expected, ignoring), useChirality=True))

    kept, written = defined_centres(expected), {partner[index] for index in defined_centres(recorded)}
    lost = set() if agrees(set()) else kept - written
    if not agrees(lost):
        changed = {centre for centre in kept - lost if not agrees(kept - _with_double_bond(expected, centre))}
        changed = changed or kept - lost
        if remote := {centre for centre in changed if origin[centre] not in touched}:
            yield finding("stereo-changed", "The configuration changes at {}, where no arrow acts.", remote)
        else:
            retaining = {swap.centre for swap in course.swaps() if not swap.inverts}
            if inverted := {centre for centre in changed if origin[centre] in retaining}:
                message = "The new bond to {} forms where the old one was, but the products show inversion."
                yield finding("stereo-inverted", message, inverted)
            if retained := changed - inverted:
                yield finding(
                    "stereo-retained", "Backside attack inverts {}, but the products show retention.", retained
                )
    gained = written - kept if len(written) > len(kept) else set()
    unpaired = lost | {centre for centre in gained if origin[centre] in _open_centres(step, touched)}
    if unpaired:
        yield finding("stereo-unpaired", "Only one side gives the configuration at {}.", unpaired)


def _with_double_bond(mol: Chem.Mol, centre: int) -> set[int]:
    bonds = mol.GetAtomWithIdx(centre).GetBonds()
    return {centre} | {b.GetOtherAtomIdx(centre) for b in bonds if b.GetStereo() > Chem.BondStereo.STEREOANY}


def _open_centres(step: Step, touched: set[int]) -> set[int]:
    """Reactant atoms away from the arrows that could have been given a configuration."""
    mol, origin = traced(step.reactant_mol, {})
    centres: set[int] = set()
    for element in Chem.FindPotentialStereo(mol):
        if element.type == Chem.StereoType.Bond_Double:
            bond = mol.GetBondWithIdx(element.centeredOn)
            atoms = {origin[bond.GetBeginAtomIdx()], origin[bond.GetEndAtomIdx()]}
        else:
            atoms = {origin[element.centeredOn]} if element.type == Chem.StereoType.Atom_Tetrahedral else set()
        if touched.isdisjoint(atoms):
            centres |= atoms
    return centres
