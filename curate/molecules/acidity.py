"""Acid and base strengths. All come from the one table of acids: a base is looked up as its conjugate acid."""

from typing import Literal

from rdkit import Chem

from .smiles import set_charge, smarts
from .tables import PatternTable, TableEntry, tables_with

AcidsOrBases = Literal["acids", "bases"]

_DIHYDROGEN = TableEntry("[#1][#1]", 35, "dihydrogen")
_LONE_PAIR = "[$([N,O,S,P;+0;X1,X2,X3;v2,v3]),nX2+0,$([#1,#6,#7,#8,#9,#16,#17,#35,#53;-])]"
_SALT = "[#1,#6,#7,#8]-[Li,Na,K,Mg,Al-]"
_PROTON_CARRIER = "[!H0,#1]"
_ALLYLIC_ANION = "[#7,#8;-]-[#6]=[#6,#7]"


def basicity(mol: Chem.Mol, index: int, acids: PatternTable) -> TableEntry | None:
    """The conjugate acid of the atom's lone pair."""
    if mol.GetAtomWithIdx(index).GetAtomicNum() == 1:
        return _DIHYDROGEN
    acid = Chem.Mol(mol)
    _add_hydrogen(acid.GetAtomWithIdx(index), charge=1)
    return acids.at(acid, index)


def group_basicity(mol: Chem.Mol, group: int, centre: int, acids: PatternTable) -> TableEntry | None:
    """The conjugate acid of the group that leaves `centre` with the bond's pair."""
    if mol.GetAtomWithIdx(group).GetAtomicNum() == 1:
        return _DIHYDROGEN
    acid = Chem.RWMol(mol)
    for end in (group, centre):
        _add_hydrogen(acid.GetAtomWithIdx(end), charge=0)
    acid.RemoveBond(group, centre)
    acid.UpdatePropertyCache(strict=False)
    Chem.FastFindRings(acid)
    return acids.at(acid, group)


def _add_hydrogen(atom: Chem.Atom, charge: int) -> None:
    set_charge(atom, atom.GetFormalCharge() + charge)
    atom.SetNumExplicitHs(atom.GetNumExplicitHs() + 1)
    atom.UpdatePropertyCache(strict=False)


def base_strength(mol: Chem.Mol, index: int, acids: PatternTable) -> float | None:
    """The pKa of the conjugate acid, also for a salt written with a bond, or an enolate written at oxygen."""
    if metal := _partners(mol, _SALT, index):
        rows = [group_basicity(mol, index, metal[0][1], acids)]
    elif (index,) in mol.GetSubstructMatches(smarts(_LONE_PAIR)):
        rows = [basicity(mol, index, acids)]
        rows += [basicity(_shifted(mol, *m), m[2], acids) for m in _partners(mol, _ALLYLIC_ANION, index)]
    else:
        return None
    return max((row.value for row in rows if row), default=None)


def _partners(mol: Chem.Mol, pattern: str, index: int) -> list[tuple[int, ...]]:
    return [match for match in mol.GetSubstructMatches(smarts(pattern)) if match[0] == index]


def _shifted(mol: Chem.Mol, anion: int, middle: int, far: int) -> Chem.Mol:
    form = Chem.Mol(mol)
    set_charge(form.GetAtomWithIdx(anion), 0)
    set_charge(form.GetAtomWithIdx(far), form.GetAtomWithIdx(far).GetFormalCharge() - 1)
    form.GetBondBetweenAtoms(anion, middle).SetBondType(Chem.BondType.DOUBLE)
    form.GetBondBetweenAtoms(middle, far).SetBondType(Chem.BondType.SINGLE)
    form.UpdatePropertyCache(strict=False)
    return form


def acid_strength(mol: Chem.Mol, index: int, acids: PatternTable) -> float | None:
    """The pKa of a proton on the atom, or of the atom itself if it is a bare proton."""
    atom = mol.GetAtomWithIdx(index)
    is_acid = atom.GetFormalCharge() > 0 if atom.GetAtomicNum() == 1 else atom.GetTotalNumHs(True)
    row = acids.at(mol, index) if is_acid else None
    return row.value if row else None


def pka_by_atom(mol: Chem.Mol, role: AcidsOrBases, acids: PatternTable | None = None) -> dict[int, float]:
    """For acids, the pKa of each atom that carries a proton; for bases, that of each atom's conjugate acid."""
    strength, acids = acid_strength if role == "acids" else base_strength, acids or tables_with(()).acids
    candidates = _PROTON_CARRIER if role == "acids" else f"[$({_LONE_PAIR}),$({_SALT})]"
    atoms = (index for (index,) in mol.GetSubstructMatches(smarts(candidates), maxMatches=mol.GetNumAtoms()))
    return {index: pka for index in atoms if (pka := strength(mol, index, acids)) is not None}
