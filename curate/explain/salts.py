"""One spelling for each salt and metal reagent, whether it was written as ions or bonded."""

from collections import Counter
from functools import lru_cache

from rdkit import Chem

from ..molecules.smiles import perceive, plain_smiles, read_smiles, set_charge, smarts
from ..steps.engine import push
from ..steps.paths import ElectronPath

_IONIC_BOND = "[Li,Na,K,Rb,Cs,Ca,Ba;+0]-[!#6,$(C#N)]"
_LIGAND_BOND = "[Pd,Ni]-[PX4]"  # phosphines come and go, and mechanisms are drawn on the bare metal
# Dipoles and thiocarboxylates are respelled in their usual form, by pushing a pair along the atoms of the pattern.
_RARER_FORMS = ("[O-][SX3+,PX4+,SeX3+]", "[CX3-][PX4+]", "[C,N;-]-[N+]#N", "[O-][CX3]=[SX1]")
_METAL_HYDRIDE = "[Li,Na,K;H1+0X1]"

# Reagents that databases take apart, with the pieces that they come in.
_IN_PIECES = {
    "[AlH4-]": ["[Al+3]", *["[H-]"] * 4],
    "CC(C)[CH2][AlH][CH2]C(C)C": ["CC(C)[CH2][Al+][CH2]C(C)C", "[H-]"],
    "[Cl][Al]([Cl])[Cl]": ["[Al+3]", *["[Cl-]"] * 3],
    "[Cl][Ti]([Cl])([Cl])[Cl]": ["[Ti+4]", *["[Cl-]"] * 4],
    "[Cl][Zn][Cl]": ["[Zn+2]", *["[Cl-]"] * 2],
    "[Cl][Sn][Cl]": ["[Sn+2]", *["[Cl-]"] * 2],
    "[Cl][Fe]([Cl])[Cl]": ["[Fe+3]", *["[Cl-]"] * 3],
    "[Cl][Cu]": ["[Cu+]", "[Cl-]"],
    "[Cu][Br]": ["[Cu+]", "[Br-]"],
    "[Cu][I]": ["[Cu+]", "[I-]"],
    "N.O": ["[NH4+]", "[OH-]"],
    "Cl": ["[H+]", "[Cl-]"],
    "[OH3+]": ["[H+]"],
}
_HALIDES = ("[Br-]", "[Cl-]", "[I-]")


def as_ions(mixture: str) -> str:
    """Salts of the alkali metals become ions, and covalent reagents such as LiAlH4 and RMgBr are put together."""
    found = Counter(part for written in _molecules(mixture) for part in _dissociated(written))
    for whole, pieces in _IN_PIECES.items():
        while (needed := Counter(pieces)) <= found:
            found = found - needed + Counter(_dissociated(whole))
    for cation in [smiles for smiles in found.elements() if "[Mg+]" in smiles or "[Zn+]" in smiles]:
        if halide := next((halide for halide in _HALIDES if found[halide]), None):
            found = found - Counter([cation, halide]) + Counter([_with_halide(cation, halide)])
    return ".".join(sorted(found.elements()))


def _molecules(mixture: str) -> list[str]:
    return plain_smiles(read_smiles(mixture)).split(".")


@lru_cache(maxsize=4096)
def _dissociated(smiles: str) -> tuple[str, ...]:
    if "[" not in smiles and "." not in smiles:
        return (smiles,)
    mol = Chem.RWMol(read_smiles(smiles))
    if hydrides := mol.GetSubstructMatch(smarts(_METAL_HYDRIDE)):
        return f"[{mol.GetAtomWithIdx(hydrides[0]).GetSymbol()}+]", "[H-]"
    for metal, other in mol.GetSubstructMatches(smarts(_IONIC_BOND)):
        for index, change in ((metal, 1), (other, -1)):
            set_charge(mol.GetAtomWithIdx(index), mol.GetAtomWithIdx(index).GetFormalCharge() + change)
        mol.RemoveBond(metal, other)
    for metal, phosphorus in mol.GetSubstructMatches(smarts(_LIGAND_BOND)):
        donated = mol.GetAtomWithIdx(phosphorus).GetFormalCharge()
        set_charge(mol.GetAtomWithIdx(metal), mol.GetAtomWithIdx(metal).GetFormalCharge() + donated)
        set_charge(mol.GetAtomWithIdx(phosphorus), 0)
        mol.RemoveBond(metal, phosphorus)
    mol.UpdatePropertyCache(strict=False)
    usual = perceive(mol)
    for form in _RARER_FORMS:
        while atoms := usual.GetSubstructMatch(smarts(form)):
            usual = push(usual, ElectronPath(atoms, breaks_first=False).arrows())
    return tuple(_molecules(plain_smiles(usual)))


def _with_halide(cation: str, halide: str) -> str:
    mol = Chem.RWMol(read_smiles(f"{cation}.{halide}"))
    metal, anion = mol.GetSubstructMatch(smarts("[Mg,Zn;+].[-;X0]"))
    for index in (metal, anion):
        set_charge(mol.GetAtomWithIdx(index), 0)
    mol.AddBond(metal, anion, Chem.BondType.SINGLE)
    mol.UpdatePropertyCache(strict=False)
    return plain_smiles(perceive(mol))
