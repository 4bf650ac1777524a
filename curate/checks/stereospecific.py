"""Recorded products whose stereochemistry the arrows cannot give."""

from collections.abc import Iterator

from rdkit import Chem

from ..molecules.electrons import atom_name
from ..molecules.smiles import remapped, smarts
from ..molecules.stereo import without_stereo_at
from ..steps.geometry import SMALLEST_TRANS_RING, ring_cis, with_cis_bond, written_cis
from ..steps.step import Step
from ..steps.stereospecific import Course, Tie, cannot_form
from ..wording import listed
from .findings import Finding, Side, refs


def check_faces(step: Step, outcome: Chem.Mol, light: bool) -> Iterator[Finding]:
    """Syn and anti, for an outcome that agrees with the recorded products in all else."""
    course = Course(step.reactant_mol, step.indexed_arrows, outcome)
    open_outcome = without_stereo_at(outcome, course.tied_atoms())
    for tie in course.ties(light):
        if (cis := course.given(tie, rings_count=True)) is None:
            continue
        ends = [step.reactant_mol.GetAtomWithIdx(end.atom) for end in tie.ends]
        rule = _rule(tie, listed(map(atom_name, ends)), light)
        if cannot_form(course, tie, cis):
            yield Finding("stereo-elimination", f"{rule}, which the ring does not allow.", refs("reactants", ends))
        elif not any(_is_compatible(step.product_mol, mol) for mol in course.outcomes(open_outcome, [(tie, cis)])):
            message = f"{rule}, which gives another stereoisomer than the one recorded."
            yield Finding(f"stereo-{tie.kind}", message, refs("reactants", ends))
    for first, a, b, last in course.alkyne_additions():
        if not _is_compatible(step.product_mol, with_cis_bond(open_outcome, first, a, b, last)):
            ends = [step.reactant_mol.GetAtomWithIdx(index) for index in (a, b)]
            message = f"The new bonds to {listed(map(atom_name, ends))} form on one side, but are recorded as trans."
            yield Finding("stereo-addition", message, refs("reactants", ends))


def _rule(tie: Tie, ends: str, light: bool) -> str:
    if tie.kind == "electrocyclic":
        turning = "disrotatory" if tie.syn else "conrotatory"
        return f"{'In the light' if light else 'Without light'}, this step is {turning} at {ends}"
    if tie.kind == "addition":
        return f"The new bonds to {ends} form on {'one face' if tie.syn else 'opposite faces'} of the π system"
    return f"The groups on {ends} must leave {'syn' if tie.syn else 'anti'} to each other"


def _is_compatible(recorded: Chem.Mol, expected: Chem.Mol) -> bool:
    """No configuration that both give differs."""
    options = Chem.SubstructMatchParameters()
    options.useChirality = options.specifiedStereoQueryMatchesUnspecified = True  # type: ignore[assignment]
    return bool(remapped(recorded, {}).HasSubstructMatch(remapped(expected, {}), options))


def check_trans_rings(step: Step) -> Iterator[Finding]:
    """From the text, since RDKit drops the geometry of a double bond in a small ring as it reads."""
    sides: dict[Side, tuple[str, Chem.Mol]] = {
        "reactants": (step.reactants, step.reactant_mol),
        "products": (step.products, step.product_mol),
    }
    for side, (text, mol) in sides.items():
        if "/" not in text and "\\" not in text:
            continue
        written = Chem.MolFromSmiles(text, sanitize=False)
        Chem.SetBondStereoFromDirections(written)
        for bond in mol.GetSubstructMatches(smarts("*~*=;@*~*")):
            required = ring_cis(mol, *bond)
            if required is not None and written_cis(written, *bond) == (not required):
                atoms = [mol.GetAtomWithIdx(index) for index in bond[1:3]]
                message = f"A trans double bond does not fit in a ring of fewer than {SMALLEST_TRANS_RING} atoms"
                yield Finding(
                    "stereo-strained", f"{message}, as {'='.join(map(atom_name, atoms))} is drawn.", refs(side, atoms)
                )
                return
