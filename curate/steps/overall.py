"""An overall reaction in the form in which it is stored."""

from dataclasses import replace

from rdkit import Chem

from ..molecules.smiles import mapped_atoms, molecules_of, plain_smiles
from .step import OverallReaction


def prepared(reaction: OverallReaction) -> OverallReaction:
    """Each part canonical and without maps. Where maps show that a reactant gives no atom, it becomes a reagent."""
    kept, reactants, reagents = reaction.product_atoms.keys(), list[str](), [reaction.plain_reagents]
    if _is_fully_mapped(reaction.product_mol):
        for molecule, _ in molecules_of(reaction.reactant_mol):
            gives = not kept.isdisjoint(atom.GetAtomMapNum() for atom in mapped_atoms(molecule))
            (reactants if gives else reagents).append(plain_smiles(molecule))
    if not reactants:
        reactants, reagents = [reaction.plain_reactants], reagents[:1]
    products = _sorted([reaction.plain_products])
    return replace(reaction, reactants=_sorted(reactants), products=products, reagents=_sorted(reagents))


def _is_fully_mapped(mol: Chem.Mol) -> bool:
    return len(mapped_atoms(mol)) >= mol.GetNumHeavyAtoms()


def _sorted(mixtures: list[str]) -> str:
    return ".".join(sorted(filter(None, ".".join(mixtures).split("."))))
