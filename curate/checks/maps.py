"""Atom maps that are repeated, missing or on different elements."""

from collections.abc import Iterator

from rdkit import Chem

from ..molecules.smiles import mapped_atoms
from ..steps.step import Step
from ..wording import listed
from .findings import AtomRef, Finding, Side, refs


def arrows_are_placed(step: Step) -> bool:
    """Whether every map that the arrows use is on exactly one reactant atom."""
    if step.reactants.count(":") == len(step.reactant_atoms):  # no map is repeated
        return step.touched <= step.reactant_atoms.keys()
    used = [number for atom in mapped_atoms(step.reactant_mol) if (number := atom.GetAtomMapNum()) in step.touched]
    return len(used) == len(set(used)) == len(step.touched)


def check_maps(step: Step) -> Iterator[Finding]:
    before, after = step.reactant_atoms, step.product_atoms
    sides: dict[Side, str] = {"reactants": step.reactants, "products": step.products}
    for side, unique, mol in zip(sides, (before, after), (step.reactant_mol, step.product_mol), strict=True):
        if sides[side].count(":") > len(unique):
            atoms = mapped_atoms(mol)
            numbers = [atom.GetAtomMapNum() for atom in atoms]
            if repeated := {number for number in numbers if numbers.count(number) > 1}:
                concerned = refs(side, (atom for atom in atoms if atom.GetAtomMapNum() in repeated))
                yield Finding("map-repeated", f"The {side} use {_maps(repeated)} more than once.", concerned)

    if missing := step.touched - before.keys():
        yield Finding("map-missing", f"The arrows use {_maps(missing)}, which the reactants lack.")
    elif missing := step.touched - after.keys():
        concerned = refs("reactants", (before[number] for number in missing))
        yield Finding("map-missing", f"The arrows use {_maps(missing)}, which the products lack.", concerned)
    elif unpaired := before.keys() ^ after.keys():
        yield Finding("map-unpaired", f"Only one side has {_maps(unpaired)}.", _on_both_sides(step, unpaired))

    if changed := {n for n in before.keys() & after.keys() if before[n].GetAtomicNum() != after[n].GetAtomicNum()}:
        changes = (f"map {n} changes from {before[n].GetSymbol()} to {after[n].GetSymbol()}" for n in sorted(changed))
        yield Finding(
            "map-element", f"An atom cannot change element: {listed(changes)}.", _on_both_sides(step, changed)
        )


def check_product_maps(step: Step) -> Iterator[Finding]:
    """For a step whose arrows give the recorded products: do the products' maps sit on the atoms they came from?"""

    def surroundings(atom: Chem.Atom) -> tuple[object, ...]:
        neighbours = sorted(n for other in atom.GetNeighbors() if (n := other.GetAtomMapNum()) in step.touched)
        return atom.GetFormalCharge(), atom.GetTotalNumHs(True), atom.GetTotalDegree(), atom.GetIsotope(), neighbours

    if misplaced := {
        number
        for number in step.touched
        if surroundings(step.outcome.GetAtomWithIdx(step.reactant_atoms[number].GetIdx()))
        != surroundings(step.product_atoms[number])
    }:
        message = f"The arrows give these products, but do not put {_maps(misplaced)} where the products have them."
        yield Finding("map-mismatch", message, _on_both_sides(step, misplaced))


def _maps(numbers: set[int]) -> str:
    return f"{'maps' if len(numbers) > 1 else 'map'} {listed(sorted(numbers))}"


def _on_both_sides(step: Step, numbers: set[int]) -> tuple[AtomRef, ...]:
    before, after = (
        [side[n] for n in sorted(numbers) if n in side] for side in (step.reactant_atoms, step.product_atoms)
    )
    return refs("reactants", before) + refs("products", after)
