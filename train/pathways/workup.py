"""What a molecule is once it has been quenched, neutralised and washed free of salts."""

from functools import lru_cache

from rdkit import Chem, rdBase

from ...curate.errors import UnreadableError
from ...curate.molecules.smiles import perceive, plain_smiles, read_smiles, set_charge, smarts

# Water takes the metal, which comes first in each pattern, off the other atom.
_HYDROLYSED = (
    "[Li,Na,K,Cs,Mg,Zn,Al,Ti,Cu]-[#6,#7,#8,#16]",
    "[B-]-[O;$(O[CX4])]",
)
_ENOLATE = "[O-]-[CX3]=[CX3,NX2]"
_IONS = "[$([+;!H0;#7,#8,#15,#16]),$([-;#6,#7,#8,#16;!$(*~[+])])]"


@lru_cache(16384)
def worked_up(smiles: str) -> str:
    """Of one molecule. An ion that no proton can neutralise, such as a quaternary ammonium, stays as it is."""
    if "[" not in smiles:
        return smiles
    mol = Chem.RWMol(read_smiles(smiles))
    for pattern in _HYDROLYSED:
        for metal, other in mol.GetSubstructMatches(smarts(pattern)):
            _shift_charge(mol, metal, 1)
            _shift_charge(mol, other, -1)
            mol.RemoveBond(metal, other)
    mol.UpdatePropertyCache(strict=False)
    while enolate := mol.GetSubstructMatch(smarts(_ENOLATE)):  # it is protonated to the carbonyl compound
        oxygen, carbon, far = enolate
        _shift_charge(mol, oxygen, 1)
        _shift_charge(mol, far, -1)
        mol.GetBondBetweenAtoms(oxygen, carbon).SetBondType(Chem.BondType.DOUBLE)
        mol.GetBondBetweenAtoms(carbon, far).SetBondType(Chem.BondType.SINGLE)
        mol.GetBondBetweenAtoms(carbon, far).SetStereo(Chem.BondStereo.STEREONONE)
    for (index,) in mol.GetSubstructMatches(smarts(_IONS)):
        atom = mol.GetAtomWithIdx(index)
        charge = atom.GetFormalCharge()
        set_charge(atom, 0)
        atom.SetNumExplicitHs(max(0, atom.GetNumExplicitHs() - charge))
    mol.UpdatePropertyCache(strict=False)
    try:
        with rdBase.BlockLogs():
            return plain_smiles(read_smiles(max(plain_smiles(perceive(mol)).split("."), key=organic_size)))
    except (Chem.MolSanitizeException, UnreadableError):  # an aromatic ion with no neutral form
        return smiles


@lru_cache(16384)
def organic_size(smiles: str) -> int:
    """Its heavy atoms, or 0 if none is a carbon."""
    mol = Chem.MolFromSmiles(smiles, sanitize=False)
    return int(mol.GetNumHeavyAtoms()) if mol.HasSubstructMatch(smarts("[#6]")) else 0


def _shift_charge(mol: Chem.Mol, index: int, change: int) -> None:
    atom = mol.GetAtomWithIdx(index)
    set_charge(atom, atom.GetFormalCharge() + change)
