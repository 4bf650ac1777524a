"""One molecule that a search has met, with what is asked about it again and again."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from rdkit import Chem, rdBase
from rdkit.Chem import rdMolHash
from rdkit.Chem.Descriptors import NumRadicalElectrons

from ...curate.molecules.adducts import Ion, ions_of
from ...curate.molecules.likeness import species_key
from ...curate.molecules.masses import Formula, formula_of
from ...curate.molecules.smiles import read_smiles, smarts
from .workup import worked_up

_FLEETING_GROUPS = (
    "[#6+,O+]",
    "[C-;!X1]~[#7+;!X2]",  # an ylide of nitrogen
    "[N+;!$(*~[-])]=[CX3;!$(*(~[#7])(~[#7])~[#7])]",  # an iminium ion, but no guanidinium, nitrone or diazo group
    "[CX4;!R]([OH])[#7,#8,#16,F,Cl,Br,I]",  # a tetrahedral intermediate
    "[CX4]([OH])([#7,#8,#16])[#7,#8,#16]",
    "[OH][CX3;!$(*-C=O)]=[CX3;!$(C[#6,#7]=,#[#7,#8])]",  # a simple enol
    "[OH][CX3]=[NX2]",
    "O=[CX3]O[CX3;!R](=[NX2])[NX3]",  # an O-acylisourea
    "[OH]C(=O)[#7,#8,F,Cl,Br]",  # it loses CO2
    "[CX4;R]([F,Cl,Br,I])([#7,#8,#16;!R])@[#6,#7]=*",  # the adduct of an aromatic substitution
    "[#6X2;r5,r6,r7]",  # a strained alkyne or allene
    "[#6X2]([#6])#[N+][#6]",  # a nitrilium ion
    "[#6X2](=[#6])=[#7,#8]",
    "[Pd,Ni,Cu]~[#6]",
    "[B;!H0]~[CX4]",  # an alkylborane, which water and air go on to attack
    "[B-,PX5,SX5][#8]",
)
_FLEETING = f"[{','.join(f'$({group})' for group in _FLEETING_GROUPS)}]"


@dataclass(frozen=True)
class FlaskSpecies:
    smiles: str

    @cached_property
    def mol(self) -> Chem.Mol:
        return read_smiles(self.smiles)

    @cached_property
    def key(self) -> str:
        return species_key(self.smiles)

    @cached_property
    def tautomer_key(self) -> str:
        """Wherever the hydrogens on its heteroatoms are, and whatever its stereo."""
        flat = Chem.Mol(self.mol)
        Chem.RemoveStereochemistry(flat)
        with rdBase.BlockLogs():
            return rdMolHash.MolHash(flat, rdMolHash.HashFunction.HetAtomTautomer)

    @cached_property
    def formula(self) -> Formula:
        return formula_of(self.mol)

    @cached_property
    def is_fleeting(self) -> bool:
        """Of a worked-up molecule: whether it is an intermediate that nobody would find in a sample."""
        return self.mol.HasSubstructMatch(smarts(_FLEETING)) or bool(NumRadicalElectrons(self.mol))

    @cached_property
    def ions(self) -> list[Ion]:
        return ions_of(self.mol)


species = lru_cache(10_000)(FlaskSpecies)


def neutral_key(smiles: str) -> str:
    """The same for all protonation states, salts and stereoisomers of a molecule."""
    return species(worked_up(smiles)).key
