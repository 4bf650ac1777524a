"""Adding a spectator to both sides of a step, or taking it from both, as one operation."""

from dataclasses import replace

from rdkit import Chem

from ..describe.identity import identify
from ..errors import InvalidError
from ..molecules.smiles import mapped_atoms, plain_smiles, read_smiles, write_smiles
from ..reagents.table import reagent_named
from ..reagents.typed import read_molecule
from ..steps.arrows import parse_arrows
from ..steps.step import OverallReaction, Step, parse_reaction


def molecule_named(text: str) -> str:
    """Canonical SMILES for a SMILES or a name. The sodium that stands by is the ion, not the metal."""
    ion = reagent_named(f"{text} ion")
    return plain_smiles(read_smiles(ion.smiles if ion else read_molecule(text)))


def add_spectator(step: Step | OverallReaction, molecule: str) -> Step | OverallReaction:
    smiles = molecule_named(molecule)
    if isinstance(step, OverallReaction):
        return replace(step, reagents=".".join(filter(None, (step.reagents, smiles))))
    return replace(step, reactants=f"{step.reactants}.{smiles}", products=f"{step.products}.{smiles}")


def remove_spectator(step: Step | OverallReaction, molecule: str) -> Step | OverallReaction:
    for smiles in molecule_named(molecule).split("."):
        if isinstance(step, OverallReaction):
            step = replace(step, reagents=_without(step.reagent_mol, smiles, set()))
            continue
        reactants, products = (_without(side, smiles, step.touched) for side in (step.reactant_mol, step.product_mol))
        step = replace(step, reactants=reactants, products=products)
    return step


def without_spectators(text: str) -> str:
    if isinstance(step := parse_reaction(text), OverallReaction):
        return str(replace(step, reagents=""))
    reactants, arrows = identify(step).mechanism.split()
    return str(Step.from_arrows(reactants, parse_arrows(arrows)))


def _without(side: Chem.Mol, smiles: str, touched: set[int]) -> str:
    written = list(filter(None, write_smiles(side).split(".")))
    for i, molecule in enumerate(map(read_smiles, written)):
        stands_by = touched.isdisjoint(atom.GetAtomMapNum() for atom in mapped_atoms(molecule))
        if stands_by and plain_smiles(molecule) == smiles:
            return ".".join(written[:i] + written[i + 1 :])
    raise InvalidError(f"{smiles} is not a spectator of this step.")
