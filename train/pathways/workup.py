"""What a molecule is once it has been quenched, neutralised and washed free of salts."""

from functools import lru_cache
from itertools import cycle, pairwise

from rdkit import Chem, rdBase

from ...curate.errors import UnreadableError
from ...curate.molecules.smiles import perceive, pin_hydrogens, plain_smiles, read_smiles, set_charge, smarts

# Water takes the metal, which comes first in each pattern, off the other atom.
_HYDROLYSED = (
    "[Li,Na,K,Cs,Mg,Zn,Al,Ti,Cu]-[#6,#7,#8,#16]",
    "[B-;!$(*[#6])]-[O;$(O[CX4])]",
)
_OPEN_BORON_ESTER = "[BX3,BX4-]-!@[O;$(O[CX4])]"  # those of pinacol and other diols last
# These are protonated at the far end, to a carbonyl compound, a nitrile or a nitro compound.
_CONJUGATED_ANIONS = ("[O-]-[CX3]=[CX3,NX2]", "[NX1-]=[CX2]=[CX3]", "[O-]-[NX3+;$(*(-[O-])-[O-])]=[CX3]")
# Cations whose charge is not on the atom with the acidic proton. Its pair moves along the pattern to the charge.
_DELOCALISED_ACIDS = (
    "[N,O;+0;!h0]-[CX3]=[NX3+;H0;!$(*~[-])]",
    "[N,O;+0;!h0]-[CX3]=[CX3]-[CX3]=[NX3+;H0;!$(*~[-])]",
    "[N,O;+0;!h0]-[CX3+,SX3+,SX4+,PX4+;!$(*~[-])]",
)
_PROTONATED_N_OXIDE = "[O;h1]-[#7+;H0;!$(*~[-])]"
# A hydroxyl group that becomes a carbonyl group, while the last atom takes its proton. The better leaving groups first.
_UNSTABLE_HYDROXYLS = (
    "[O;h1]-[CX3;!$(*-C=O)]=[CX3;!$(*-[#6,#7,#16]=,#[#7,#8])]",  # a simple enol; `h` leaves out deuterium
    "[O;h1]-[CX3]=[NX2]",
    "[O;h1]-[CX4]-[F,Cl,Br,I]",
    "[O;h1]-[CX4;!$(*-C([F,Cl])[F,Cl]);!$(*-C=O)]-!@[O,S;X2;H0]",  # beside such groups, hydrates and hemiacetals last
    "[O;h1]-[CX4;!$(*-C([F,Cl])[F,Cl]);!$(*-C=O)]-[OH]",
    "[O;h1]-[CX4]-!@[NX3;!$(*-[C,S]=O)]",
    "[O;h1]-[CX3;$(*=O)]-[#7,#8,F,Cl,Br;!-;!$([OH])]",  # it loses CO2
)
_IONS = "[$([+;!H0;#7,#8,#15,#16]),$([-;#6,#7,#8,#16;!$(*~[+])]),$([C-]-[N+](=O)[O-])]"


@lru_cache(16384)
def worked_up(smiles: str) -> str:
    """Of one molecule. An ion that no proton can neutralise, such as a quaternary ammonium, stays as it is."""
    once = _quenched(smiles)
    is_still_charged = "+" in once or "-]" in once  # taking one proton can free a neighbour to take another
    return _quenched(once) if once != smiles and is_still_charged else once


def _quenched(smiles: str) -> str:
    if "[" not in smiles and "B" not in smiles.replace("Br", ""):
        return smiles
    mol = Chem.RWMol(read_smiles(smiles))
    _hydrolyse_boron_esters(mol)
    for pattern in _HYDROLYSED:
        for metal, other in mol.GetSubstructMatches(smarts(pattern)):
            _shift_charge(mol, metal, 1)
            _shift_charge(mol, other, -1)
            mol.RemoveBond(metal, other)
    mol.UpdatePropertyCache(strict=False)
    for pattern in _CONJUGATED_ANIONS:
        while atoms := mol.GetSubstructMatch(smarts(pattern)):
            _shift_charge(mol, atoms[0], 1)
            _push_pair(mol, atoms)
    if mol.HasSubstructMatch(smarts("[N+]=c")):  # as in protonated DMAP
        Chem.KekulizeIfPossible(mol, clearAromaticFlags=True)
    for pattern in _DELOCALISED_ACIDS:
        while atoms := mol.GetSubstructMatch(smarts(pattern)):
            _take_hydrogen(mol, atoms[0])
            _push_pair(mol, atoms)
    for oxygen, _ in mol.GetSubstructMatches(smarts(_PROTONATED_N_OXIDE)):
        _take_hydrogen(mol, oxygen)
        _shift_charge(mol, oxygen, -1)
    for (index,) in mol.GetSubstructMatches(smarts(_IONS)):
        atom = mol.GetAtomWithIdx(index)
        charge = atom.GetFormalCharge()
        set_charge(atom, 0)
        atom.SetNumExplicitHs(max(0, atom.GetNumExplicitHs() - charge))
    mol.UpdatePropertyCache(strict=False)
    try:
        with rdBase.BlockLogs():
            return plain_smiles(read_smiles(max(plain_smiles(perceive(mol)).split("."), key=organic_size)))
    except Chem.MolSanitizeException, UnreadableError:  # an aromatic ion with no neutral form
        return smiles


def _hydrolyse_boron_esters(mol: Chem.RWMol) -> None:
    for boron, oxygen in mol.GetSubstructMatches(smarts(_OPEN_BORON_ESTER)):
        is_ate_complex = mol.GetAtomWithIdx(boron).GetFormalCharge() < 0
        _shift_charge(mol, oxygen, -1)
        _shift_charge(mol, boron, int(is_ate_complex))
        mol.RemoveBond(boron, oxygen)
        if not is_ate_complex:
            mol.AddBond(boron, mol.AddAtom(Chem.Atom("O")), Chem.BondType.SINGLE)
        mol.UpdatePropertyCache(strict=False)


@lru_cache(16384)
def isolated(smiles: str) -> tuple[str, ...]:
    """What is left once a molecule is worked up and has stood: an enol is a ketone, and a hemiacetal has split."""
    neutral = worked_up(smiles)
    mol = Chem.RWMol(read_smiles(neutral))
    for pattern in _UNSTABLE_HYDROXYLS:
        if atoms := mol.GetSubstructMatch(smarts(pattern)):
            _take_hydrogen(mol, atoms[0])
            _push_pair(mol, atoms)
            return tuple(part for ion in plain_smiles(perceive(mol)).split(".") for part in isolated(ion))
    return (neutral,)


@lru_cache(16384)
def organic_size(smiles: str) -> int:
    """Its heavy atoms, or 0 if none is a carbon."""
    mol = Chem.MolFromSmiles(smiles, sanitize=False)
    return int(mol.GetNumHeavyAtoms()) if mol.HasSubstructMatch(smarts("[#6]")) else 0


def _push_pair(mol: Chem.RWMol, atoms: tuple[int, ...]) -> None:
    """From the first atom, through bonds that gain and lose a pair in turn, to the last."""
    _shift_charge(mol, atoms[-1], -1)
    for pair, change in zip(pairwise(atoms), cycle((1, -1))):
        bond = mol.GetBondBetweenAtoms(*pair)
        pin_hydrogens(bond.GetEndAtom())
        pin_hydrogens(bond.GetBeginAtom())
        bond.SetStereo(Chem.BondStereo.STEREONONE)
        if order := int(bond.GetBondType()) + change:
            bond.SetBondType(Chem.BondType.values[order])
        else:
            mol.RemoveBond(*pair)
    mol.UpdatePropertyCache(strict=False)


def _take_hydrogen(mol: Chem.Mol, index: int) -> None:
    pin_hydrogens(atom := mol.GetAtomWithIdx(index))
    atom.SetNumExplicitHs(atom.GetNumExplicitHs() - 1)


def _shift_charge(mol: Chem.Mol, index: int, change: int) -> None:
    atom = mol.GetAtomWithIdx(index)
    set_charge(atom, atom.GetFormalCharge() + change)
