"""Telling whether a molecule that one step uses is the one that another step made."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from rdkit import Chem, rdBase
from rdkit.Chem.MolStandardize import rdMolStandardize

from ..molecules.elements import CARBON, HYDROGEN
from ..molecules.likeness import species_key, stereo_agreement
from ..molecules.smiles import plain_smiles, read_smiles, smarts

_REMEMBERED = 65_536  # molecules: the same reagents turn up in mechanism after mechanism
_SMALLEST_SUBSTRATE = 3  # heavy atoms; anything less resembles too much
_CARBON_INTERMEDIATE = "[$([#6+;X3;!$(*a);!$(*[#7,#8])]),$([#6;+0;v3]),$([CX4]([O-])[F,Cl,Br,I])]"

# What reagents usually end as. Often larger than the product, they are never what the chemist was after.
_SPENT_REAGENTS = (
    "[Sn,B,Al,Li,Mg,Zn,Pd,Cr,Mn,Os]",
    "O=P(c)(c)c",
    "[O-]P=O",
    "[O-]S(=O)=O",
    "[NH+]([CX4])([CX4])[CX4]",
    "[nH+]1[cH][cH][cH][cH][cH]1",
    "[Si][NH,O][Si]",
    "O=C(O)[NH][NH]C(=O)O",
    "[CX4][NH]C(=O)[NH][CX4]",
    "O=C1CCC(=O)[NH]1",
    "Clc1cccc(c1)C(=O)[OH,O-]",
)


@lru_cache(_REMEMBERED)
def heavy_atoms(smiles: str) -> Counter[int]:
    mol = Chem.MolFromSmiles(smiles, sanitize=False)
    elements = (mol.GetAtomWithIdx(index).GetAtomicNum() for index in range(mol.GetNumAtoms()))
    return Counter(element for element in elements if element != HYDROGEN)


def size(smiles: str) -> int:
    return heavy_atoms(smiles).total()


def is_organic(smiles: str) -> bool:
    return CARBON in heavy_atoms(smiles)


def other_drawings(smiles: str, candidates: Iterable[str]) -> list[str]:
    """The candidates that are this molecule in any resonance form and with any stereo."""
    atoms = heavy_atoms(smiles)
    return [other for other in candidates if heavy_atoms(other) == atoms and species_key(other) == species_key(smiles)]


def stereo_clashes(first: str, second: str) -> bool:
    """Of two drawings of one molecule. A centre that one of them leaves open is no clash."""
    return stereo_agreement(first, second) == "differs"


def resembles(first: str, second: str) -> bool:
    """Whether one could be a slip of the pen for the other: about a quarter of their atoms differ at most."""
    a, b = heavy_atoms(first), heavy_atoms(second)
    smaller = min(a.total(), b.total())
    return smaller >= _SMALLEST_SUBSTRATE and (a - b).total() + (b - a).total() <= max(1, smaller // 4)


@lru_cache(_REMEMBERED)
def is_fleeting(smiles: str) -> bool:
    """A carbocation, carbon radical or tetrahedral intermediate, which no bottle supplies."""
    return "[" in smiles and read_smiles(smiles).HasSubstructMatch(smarts(_CARBON_INTERMEDIATE))


@lru_cache(_REMEMBERED)
def is_radical(smiles: str) -> bool:
    return "[" in smiles and any(atom.GetNumRadicalElectrons() % 2 for atom in read_smiles(smiles).GetAtoms())


@lru_cache(_REMEMBERED)
def worked_up(smiles: str) -> str:
    """Neutral where a proton can make it so."""
    if "+" not in smiles and "-" not in smiles:
        return smiles
    with rdBase.BlockLogs():
        return plain_smiles(rdMolStandardize.Uncharger().uncharge(read_smiles(smiles)))


@lru_cache(_REMEMBERED)
def is_spent_reagent(smiles: str) -> bool:
    mol = read_smiles(smiles)
    return (
        not is_organic(smiles)
        or is_radical(smiles)
        or any(mol.HasSubstructMatch(smarts(pattern)) for pattern in _SPENT_REAGENTS)
    )
