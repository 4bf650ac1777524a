"""Which atoms can serve as acids and bases, and how strong they are by the plausibility checks' table."""

from typing import Literal

from rdkit import Chem

from ..molecules.acidity import base_strength, basicity
from ..molecules.smiles import smarts
from ..molecules.tables import tables_with

AcidOrBase = Literal["acid", "base"]

WATER_PKA = 16
STRONG_ACID = 1  # trifluoroacetic acid, or stronger
BASIC, STRONG_BASE = 9, 15  # an amine or carbonate; hydroxide

# How far uphill, in pKa units, a proton transfer may go.
FREE = 3  # if nothing drains the equilibrium
DRIVEN = 10  # if the next step does, as when carbonate deprotonates an amide
ACID_CATALYSED = 12  # as when acetic acid protonates a ketone

_SITES = {
    "acid": "[$([#7,#8,#16,F,Cl,Br,I;!H0;!-]),$([CH]#N),$([CX4;!H0](C=O)[$(C=O),$(C#N)])]",
    "base": (
        "[$([-;#1,#6,#7,#8,#16,F,Cl,Br,I;!$(*~[+]);!$(OC=C)]),$([#6][Li,Mg]),$([NX3+0;!$(N[C,S,P,N]=[O,S]);!$(N[+])]),"
        "$([#7X2+0;!$(*[O,+]);!$(*=[O,N])]),$([OX2+0;!$(O[!$([CX4]);!#1])]),$([OX1+0]=[C,SX3]),$([OX1]=S[OH])]"
    ),
}
_UNLISTED = {"acid": 40.0, "base": -4.0}


def sites(mol: Chem.Mol, role: AcidOrBase) -> list[int]:
    return [index for (index,) in mol.GetSubstructMatches(smarts(_SITES[role]))]


def pka_at(mol: Chem.Mol, index: int, role: AcidOrBase) -> float:
    """For a base, that of its conjugate acid."""
    acids = tables_with(()).acids
    if role == "base" and (pka := base_strength(mol, index, acids)) is not None:
        return pka
    row = acids.at(mol, index) if role == "acid" else basicity(mol, index, acids)
    return row.value if row else _UNLISTED[role]
