"""The ring skeleton by which a scaffold split groups steps."""

from rdkit import Chem
from rdkit.Chem import rdMolHash

from ..molecules.smiles import read_smiles
from ..steps.step import parse_reaction
from .identity import digest, identify


def scaffold_key(text: str) -> str | None:
    """A hash of the step's largest Murcko framework, or None if it has no ring.

    Both sides count, and only connectivity, so that reverses and resonance forms get the same one.
    """
    identity = identify(parse_reaction(text))
    size, graph = max(map(_framework, identity.core_reactants + identity.core_products), default=(0, ""))
    return digest(graph) if size else None


def _framework(smiles: str) -> tuple[int, str]:
    mol = Chem.RWMol(read_smiles(smiles))
    Chem.RemoveStereochemistry(mol)
    while ends := [atom.GetIdx() for atom in mol.GetAtoms() if atom.GetDegree() < 2]:
        for index in reversed(ends):
            mol.RemoveAtom(index)
    return mol.GetNumAtoms(), rdMolHash.MolHash(mol, rdMolHash.HashFunction.ElementGraph) if mol.GetNumAtoms() else ""
