"""Small molecules with one functional group, for overall reactions to act on."""

import random
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from rdkit import Chem
from rdkit.Chem import rdChemReactions

from ..errors import UnreadableError
from ..formats.read import read_lines
from ..molecules.elements import atomic_numbers
from ..molecules.smiles import read_smiles, remapped, smarts

# For each group: the atoms that make it up, and how to put it on a hydrocarbon.
_GROUPS = {
    "alkene": ("[CX3]=[CX3]", ["[C;!H0:1][C;!H0:2]>>[C:1]=[C:2]"]),
    "alkyne": ("C#C", ["[C;H2,H3;!R:1][C;H2,H3;!R:2]>>[C:1]#[C:2]"]),
    "alcohol": ("[CX4][OH]", ["[C;!H0:1]>>[C:1]O"]),
    "halide": ("[CX4][F,Cl,Br,I]", ["[C;!H0:1]>>[C:1]F"]),
    "aldehyde or ketone": ("[CX3]=O", ["[C;H2,H3,H4:1]>>[C:1]=O"]),
    "acid": ("C(=O)[OH]", ["[CH3:1]>>[C:1](=O)O"]),
    "ester": ("C(=O)-!@O[CX4]", ["[CH3:1]>>[C:1](=O)OC", "[CH3:1]>>[C:1](=O)OCC"]),
    "amide": ("C(=O)-!@N", ["[CH3:1]>>[C:1](=O)N", "[CH3:1]>>[C:1](=O)NC"]),
    "acyl halide": ("C(=O)[F,Cl,Br,I]", ["[CH3:1]>>[C:1](=O)F"]),
    "nitrile": ("C#N", ["[CH3:1]>>[C:1]#N"]),
}
_FUNCTIONAL = "[!#6,!X4,!+0]"
_NEOPENTYL_LIKE = "[$([#6]~[!#6]),$([#6;!X4])][CX4D4]"
_HALOGENS = atomic_numbers("F Cl Br I")
_SEEDS = ("C", "C1CCCC1", "C1CCCCC1", "C1CCCCCC1")
_MOST_SKELETONS = 250  # of one size; up to ten carbons there are fewer
_LISTED_WHOLE, _SAMPLED_SKELETONS = 10, 30  # past ten atoms, 30 skeletons give thousands of substrates


def enumerated(sizes: range, seed: int = 0) -> list[str]:
    """With this many heavy atoms, on open chains and on rings of five to seven."""
    rng, skeletons = random.Random(seed), list[str]()
    found: set[str] = set()
    for carbons in range(1, sizes.stop):
        grown = {product for skeleton in skeletons for product in _applied("[C;!H0:1]>>[C:1]C", skeleton)}
        skeletons = sorted(grown | {smiles for smiles in _SEEDS if smiles.count("C") == carbons})
        skeletons = rng.sample(skeletons, min(len(skeletons), _MOST_SKELETONS))
        for build in (build for _, builds in _GROUPS.values() for build in builds):
            if (size := carbons + _added_atoms(build)) in sizes:
                chosen = skeletons if size <= _LISTED_WHOLE else skeletons[:_SAMPLED_SKELETONS]
                found.update(product for skeleton in chosen for product in _applied(build, skeleton))
    return suitable(map(Chem.MolFromSmiles, found), sizes)


def suitable(molecules: Iterable[Chem.Mol], sizes: range) -> list[str]:
    """Those of the right size with one group, less neopentyl-like ones. A halide comes with each halogen."""
    found = set()
    for mol in map(Chem.RWMol, molecules):
        if mol.GetNumAtoms() in sizes and _has_one_group(mol) and not mol.HasSubstructMatch(smarts(_NEOPENTYL_LIKE)):
            Chem.RemoveStereochemistry(mol)
            found.add(Chem.MolToSmiles(mol))
            if halogen := mol.GetSubstructMatch(smarts("[F,Cl,Br,I]")):
                for element in _HALOGENS:
                    mol.GetAtomWithIdx(halogen[0]).SetAtomicNum(element)
                    found.add(Chem.MolToSmiles(mol))
    return sorted(found)


def _has_one_group(mol: Chem.Mol) -> bool:
    functional = {index for (index,) in mol.GetSubstructMatches(smarts(_FUNCTIONAL))}
    groups = (match for pattern, _ in _GROUPS.values() for match in mol.GetSubstructMatches(smarts(pattern)))
    plain = len(Chem.GetMolFrags(mol)) == 1 and not mol.HasSubstructMatch(smarts("[!+0,#6&v1,#6&v2,#6&v3]"))
    return plain and any(functional <= set(group) for group in groups)


@cache
def reaction(text: str) -> rdChemReactions.ChemicalReaction:
    return rdChemReactions.ReactionFromSmarts(text)


def _added_atoms(build: str) -> int:
    rule = reaction(build)
    return int(rule.GetProductTemplate(0).GetNumAtoms() - rule.GetReactantTemplate(0).GetNumAtoms())


def _applied(build: str, smiles: str) -> Iterator[str]:
    for (product,) in reaction(build).RunReactants((Chem.MolFromSmiles(smiles),)):
        yield Chem.MolToSmiles(product)


def read_substrates(path: Path) -> Iterator[Chem.Mol]:
    """One SMILES a line. What follows it, as in GDB's files, is passed over, and so is a header."""
    for line, text in read_lines(path):
        smiles = re.split(r'[\s,;"]', text)[0]
        if smiles and smiles.lower() != "smiles" and not smiles.startswith("#"):
            try:
                yield remapped(read_smiles(smiles), {})
            except UnreadableError as error:
                raise UnreadableError(f"{path}:{line}: {error}") from None
