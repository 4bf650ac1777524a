"""Adding a spectator to both sides of a step, or taking it from both, as one operation."""

import tomllib
from dataclasses import replace
from functools import cache
from importlib.resources import files

from rdkit import Chem

from ..describe.identity import identify
from ..errors import InvalidError, UnreadableError
from ..molecules.smiles import mapped_atoms, plain_smiles, read_smiles, write_smiles
from ..steps.arrows import parse_arrows
from ..steps.step import OverallReaction, Step, parse_reaction


@cache
def common_molecules() -> dict[str, dict[str, str]]:
    """Canonical SMILES by name, under `cations`, `anions` and `solvents`."""
    table = tomllib.loads(files(__package__).joinpath("common.toml").read_text("utf-8"))
    return {kind: {name: plain_smiles(read_smiles(s)) for name, s in group.items()} for kind, group in table.items()}


def molecule_named(text: str) -> str:
    """Canonical SMILES for a common molecule's name, or for any SMILES."""
    names = {name.lower(): smiles for group in common_molecules().values() for name, smiles in group.items()}
    try:
        return names.get(text.strip().lower()) or plain_smiles(read_smiles(text.strip()))
    except UnreadableError as error:
        raise InvalidError(f"{error} Give a SMILES, or a name such as water, THF or sodium.") from None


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
