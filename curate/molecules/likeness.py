"""Whether two molecules are the same species, whatever resonance form and stereo each is written with."""

from functools import lru_cache
from typing import Literal

from rdkit import Chem, rdBase
from rdkit.Chem import rdMolHash

from .smiles import flat_spelling, plain_smiles, read_smiles, write_smiles
from .stereo import defined_centres, without_stereo_at

Likeness = Literal["same", "open", "differs"]


def _any_form(mol: Chem.Mol) -> str:
    with rdBase.BlockLogs():  # it remarks on every bare proton
        return rdMolHash.MolHash(Chem.Mol(mol), rdMolHash.HashFunction.Mesomer)


@lru_cache(maxsize=8192)
def resonance_key(smiles: str) -> str:
    """Of canonical SMILES. It keeps tetrahedral stereo, but not that of double bonds."""
    if "@" in smiles:
        return _any_form(read_smiles(smiles))
    mol = Chem.MolFromSmiles(smiles, sanitize=False)  # the hash needs no rings or aromaticity, which cost the most
    mol.UpdatePropertyCache(strict=False)
    return _any_form(mol)


def species_key(smiles: str) -> str:
    """Of canonical SMILES. Stereoisomers share it."""
    if not any(mark in smiles for mark in "@/\\"):
        return resonance_key(smiles)
    mol = read_smiles(smiles)
    Chem.RemoveStereochemistry(mol)
    return resonance_key(plain_smiles(mol))  # without the hydrogen that was written to give an imine its geometry


def stereo_agreement(found: str, wanted: str) -> Likeness:
    """For molecules with one `species_key`. `open`: no clash, but `wanted` defines a centre that `found` does not."""
    ours, theirs = read_smiles(found), read_smiles(wanted)
    if found == wanted or not (defined := defined_centres(theirs)):
        return "same"
    spell = write_smiles if flat_spelling(ours)[0] == flat_spelling(theirs)[0] else _any_form
    verdict: Likeness = "differs"
    for pairing in _skeleton(ours).GetSubstructMatches(_skeleton(theirs), uniquify=False):
        both = {index for index in defined if pairing[index] in defined_centres(ours)}
        bare_ours = without_stereo_at(ours, defined_centres(ours) - {pairing[index] for index in both})
        if spell(bare_ours) == spell(without_stereo_at(theirs, defined - both)):
            if both == defined:
                return "same"
            verdict = "open"
    return verdict


def _skeleton(mol: Chem.Mol) -> Chem.Mol:
    """What resonance leaves alone. The isotope stands in for the hydrogens, which a match would overlook."""
    copy = Chem.RWMol(mol)
    for atom in copy.GetAtoms():
        atom.SetIsotope(1 + atom.GetTotalNumHs() + 10 * atom.GetIsotope())
        atom.SetFormalCharge(0)
        atom.SetNumRadicalElectrons(0)
        atom.SetIsAromatic(False)
    for bond in copy.GetBonds():
        bond.SetBondType(Chem.BondType.SINGLE)
        bond.SetIsAromatic(False)
    return copy
